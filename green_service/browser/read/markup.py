"""BrowserGym's indented and pruned HTML, written straight from the parser's events.

Its own goes through Beautiful Soup twice, and prunes in time that grows with the square of the
page. A test holds the two to the same text.
"""

import re
from collections.abc import Mapping
from html import escape

from lxml import etree

_VOID = frozenset(
    [
        "area",
        "base",
        "basefont",
        "bgsound",
        "br",
        "col",
        "command",
        "embed",
        "frame",
        "hr",
        "image",
        "img",
        "input",
        "isindex",
        "keygen",
        "link",
        "menuitem",
        "meta",
        "nextid",
        "param",
        "source",
        "spacer",
        "track",
        "wbr",
    ]
)
_VERBATIM = ("pre", "textarea")
_UNESCAPED = ("script", "style")
_DROPPED = ("style", "link", "script", "br")
_MERE_WRAPPERS = ("div", "span", "i", "p")
_WORD_LISTS = {
    *((tag, "rel") for tag in ("a", "link", "area")),
    *((tag, "rev") for tag in ("a", "link")),
    *((tag, "headers") for tag in ("td", "th")),
    ("form", "accept-charset"),
    ("iframe", "sandbox"),
    ("output", "for"),
}
_CHARSET = re.compile(r"((?:^|;)\s*charset=)[^;]*")


def indented(html: str) -> str:
    return _printed(html, _Printer())


def pruned(html: str) -> str:
    """Without scripts, styles, comments, and the wrappers that have nothing but an id."""
    return _printed(re.sub("<!--.*?-->", "", html.replace("\n", " ")), _Pruner())


def _printed(html: str, printer: "_Printer") -> str:
    parser = etree.HTMLParser(target=printer, recover=True)
    parser.feed(html or " ")
    return str(parser.close())


class _Printer:
    def __init__(self) -> None:
        self._out: list[str] = []
        self._open: list[str] = []
        self._text: list[str] = []
        self._verbatim_depth: int | None = None
        self._is_empty = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._flush()
        is_first_verbatim = tag in _VERBATIM and self._verbatim_depth is None
        self._write(f"<{tag}{_attributes(tag, attributes)}>", newline=not is_first_verbatim)
        if is_first_verbatim:
            self._verbatim_depth = len(self._open)
        self._open.append(tag)
        self._is_empty = True

    def end(self, tag: str) -> None:
        self._flush()
        self._open.pop()
        if self._is_empty and tag in _VOID:
            self._out[-1] = "/>".join(self._out[-1].rsplit(">", 1))
        elif self._verbatim_depth == len(self._open):
            self._out.append(f"</{tag}>\n")
            self._verbatim_depth = None
        else:
            self._write(f"</{tag}>")
        self._is_empty = False

    def data(self, text: str) -> None:
        self._text.append(text)

    def comment(self, text: str) -> None:
        self._flush()
        self._write(f"<!--{text}-->")

    def close(self) -> str:
        self._flush()
        return "".join(self._out)

    def _flush(self) -> None:
        if self._text:
            text, self._text, self._is_empty = "".join(self._text), [], False
            text = (
                text if self._open and self._open[-1] in _UNESCAPED else escape(text, quote=False)
            )
            if text := text.strip() if self._verbatim_depth is None else text:
                self._write(text)

    def _write(self, piece: str, *, newline: bool = True) -> None:
        if self._verbatim_depth is None:
            piece = " " * len(self._open) + piece + "\n" * newline
        self._out.append(piece)


class _Pruner(_Printer):
    def __init__(self) -> None:
        super().__init__()
        self._kept: list[bool] = []
        self._dropped_depth = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._flush()
        self._dropped_depth += bool(self._dropped_depth) or tag in _DROPPED
        is_wrapper = tag in ("html", "body") or (
            tag in _MERE_WRAPPERS and list(attributes) == ["bid"]
        )
        self._kept.append(not (self._dropped_depth or is_wrapper))
        if self._kept[-1]:
            super().start(tag, attributes)

    def end(self, tag: str) -> None:
        self._flush()
        self._dropped_depth -= bool(self._dropped_depth)
        if self._kept.pop():
            super().end(tag)

    def data(self, text: str) -> None:
        if not self._dropped_depth:
            super().data(text)


def _attributes(tag: str, attributes: Mapping[str, str]) -> str:
    written = ""
    for name, value in sorted(attributes.items()):
        if name in ("class", "accesskey", "dropzone") or (tag, name) in _WORD_LISTS:
            value = " ".join(value.split())
        elif tag == "meta" and name == "charset":
            value = "utf-8"
        elif (
            tag == "meta"
            and name == "content"
            and attributes.get("http-equiv", "").lower() == "content-type"
        ):
            value = _CHARSET.sub(r"\1utf-8", value)
        value = escape(value, quote=False)
        quote = "'" if '"' in value and "'" not in value else '"'
        written += f" {name}={quote}{value.replace(quote, '&quot;')}{quote}"
    return written
