"""Reads a page for the baseline: the accessibility tree's rows, with the HTML to fill gaps."""

import re
from dataclasses import dataclass
from html import unescape

from webassay.calls import read_call
from webassay.protocol import Observation

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ROW = re.compile(rf"\s*+(?:\[(\w+)\] )?([\w-]+) ({_QUOTED})(?: value=({_QUOTED}))?(.*)")
_TAG = re.compile(r'<\w+([^<>]*? bid="(\w+)"[^<>]*+)>([^<>]*+)')


@dataclass(frozen=True)
class PageElement:
    """One row of the accessibility tree."""

    bid: str
    role: str
    name: str
    value: str
    label: str
    """Its name or, failing that, the text just before it."""
    checked: bool
    read_only: bool


class Page:
    """The enabled elements of an observation's page."""

    def __init__(self, observation: Observation) -> None:
        tags = _TAG.findall(observation.pruned_html)
        read_only = {bid for attributes, bid, _ in tags if " readonly" in attributes}
        self.html_texts = {bid: " ".join(unescape(text).split()) for _, bid, text in tags}
        self.elements: list[PageElement] = []
        text_before = ""
        for line in observation.axtree_txt.split("\n"):
            row = _ROW.fullmatch(line)
            if not row:
                continue
            bid, role, name, value, states = row.groups("")
            if role == "RootWebArea" or "disabled=True" in states:
                continue
            name = _unquote(name)
            element = PageElement(
                bid=bid,
                role=role,
                name=name,
                value=_unquote(value),
                label=name or text_before,
                checked="checked='true'" in states,
                read_only=bid in read_only,
            )
            self.elements.append(element)
            if role == "StaticText":
                text_before = name

    def having_role(self, *roles: str) -> list[PageElement]:
        """Returns the elements that have an id and one of these roles."""
        return [element for element in self.elements if element.bid and element.role in roles]

    @property
    def fields(self) -> list[PageElement]:
        return self.having_role("textbox", "searchbox", "spinbutton")

    @property
    def controls(self) -> list[PageElement]:
        return self.having_role("button", "link", "tab", "menuitem")

    @property
    def text(self) -> str:
        names = (element.name for element in self.elements if element.role != "option")
        return " ".join(filter(None, names))


def _unquote(literal: str) -> str:
    """Returns the value of a quoted string, by reading it as a call's argument."""
    if not literal:
        return ""
    call, _ = read_call(f"text({literal})")
    return str(call.args[0])
