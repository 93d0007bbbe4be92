"""Writes BrowserGym's indented and pruned HTML straight from the parser's events.

BrowserGym goes through Beautiful Soup twice, and prunes in time that grows with the square of the
page. A test holds the two to the same text.
"""

import re
from collections.abc import Mapping, Set
from html import escape

from lxml import etree

_VOID = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"),
    *("track", "wbr"),
    # These are obsolete, but Beautiful Soup knows them.
    *("basefont", "bgsound", "command", "frame", "image", "isindex", "keygen", "menuitem"),
    *("nextid", "param", "spacer"),
}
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
"""The attributes of these tags are lists of words, whose spacing is tidied."""
_CHARSET = re.compile(r"((?:^|;)\s*charset=)[^;]*")


def indented(html: str) -> str:
    """Returns the HTML with one tag or text on each line, as Beautiful Soup's `prettify` does."""
    return _printed(html, _Printer())


def pruned(html: str) -> str:
    """Returns the HTML indented, less scripts, styles, comments and wrappers with only an id."""
    return _printed(re.sub("<!--.*?-->", "", html.replace("\n", " ")), Pruner())


def _printed(html: str, printer: "_Printer") -> str:
    parser = etree.HTMLParser(target=printer, recover=True)
    parser.feed(html or " ")
    return str(parser.close())


class _Printer:
    """Writes indented HTML. lxml's parser calls the public methods as it reads."""

    def __init__(self) -> None:
        self._out: list[str] = []
        self._open: list[str] = []
        self._text: list[str] = []
        self._verbatim_depth: int | None = None
        """The depth of the outermost open element whose spacing must be kept."""
        self._is_empty = False
        """Whether nothing has been written since the last start tag."""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._flush()
        is_first_verbatim = tag in _VERBATIM and self._verbatim_depth is None
        self._write(f"<{tag}{_attributes(tag, attributes)}>", end="" if is_first_verbatim else "\n")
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
        """Writes the text that has gathered since the last tag."""
        if not self._text:
            return
        text = "".join(self._text)
        self._text.clear()
        self._is_empty = False
        if not (self._open and self._open[-1] in _UNESCAPED):
            text = escape(text, quote=False)
        if self._verbatim_depth is None:
            text = text.strip()
        if text:
            self._write(text)

    def _write(self, piece: str, end: str = "\n") -> None:
        if self._verbatim_depth is None:
            piece = " " * len(self._open) + piece + end
        self._out.append(piece)


class Pruner(_Printer):
    """Writes indented HTML, and leaves out what `pruned` does not keep.

    The elements with the `operable` ids are kept, though they may look like mere wrappers.
    """

    def __init__(self, operable: Set[str] = frozenset()) -> None:
        super().__init__()
        self._operable = operable
        self._kept: list[bool] = []
        self._dropped_depth = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._flush()
        if self._dropped_depth or tag in _DROPPED:
            self._dropped_depth += 1
        has_only_an_id = list(attributes) == ["bid"] and attributes["bid"] not in self._operable
        is_wrapper = tag in ("html", "body") or (tag in _MERE_WRAPPERS and has_only_an_id)
        self._kept.append(not (self._dropped_depth or is_wrapper))
        if self._kept[-1]:
            super().start(tag, attributes)

    def end(self, tag: str) -> None:
        self._flush()
        if self._dropped_depth:
            self._dropped_depth -= 1
        if self._kept.pop():
            super().end(tag)

    def data(self, text: str) -> None:
        if not self._dropped_depth:
            super().data(text)


def _attributes(tag: str, attributes: Mapping[str, str]) -> str:
    """Returns a tag's attributes as Beautiful Soup writes them."""
    is_content_type = tag == "meta" and attributes.get("http-equiv", "").lower() == "content-type"
    written = ""
    for name, value in sorted(attributes.items()):
        if name in ("class", "accesskey", "dropzone") or (tag, name) in _WORD_LISTS:
            value = " ".join(value.split())
        elif tag == "meta" and name == "charset":
            value = "utf-8"
        elif name == "content" and is_content_type:
            value = _CHARSET.sub(r"\1utf-8", value)
        value = escape(value, quote=False)
        quote = "'" if '"' in value and "'" not in value else '"'
        written += f" {name}={quote}{value.replace(quote, '&quot;')}{quote}"
    return written
