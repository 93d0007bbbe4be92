"""Reads one call, such as `fill('7', "Oslo")`, as data.

Python's own parser is not used: models put raw line breaks inside quotes, and it refuses those.
This one takes literals only, in one pass.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from webassay.errors import NoAction

_MAX_DEPTH = 4
_HEAD = re.compile(r"([A-Za-z_]\w*+)\(", re.ASCII)
_SPACE = re.compile(r"\s*+")
_KEYWORD = re.compile(r"([A-Za-z_]\w*+)\s*+=\s*+", re.ASCII)
_NUMBER = re.compile(r"[-+]?(?:\d{1,30}(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d{1,3})?", re.ASCII)
_CONSTANT = re.compile(r"True|False|None|true|false|null")
_STRING = re.compile(
    "|".join(
        rf"{quotes}((?:[^\\{quotes[0]}]++|\\.|(?!{quotes}){quotes[0]})*+){quotes}"
        for quotes in ('"""', "'''", '"', "'")
    ),
    re.DOTALL,
)
# An apostrophe looks like a closing quote, so these end only where the argument can end.
_CURLY_STRING = re.compile(
    r"[\u201c\u201d](.*?)[\u201c\u201d](?=\s*+[,)\]])|[\u2018\u2019](.*?)[\u2018\u2019](?=\s*+[,)\]])",
    re.DOTALL,
)
_UI_TARS_CONTENT = re.compile(r"'((?:[^\\]|\\.){0,2000}?)'(?=\s*+(?:\)|,\s*+\w++=))", re.DOTALL)
"""UI-TARS often leaves an apostrophe in `content='...'` unescaped, and its makers' parser allows it."""
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-f]|10)[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "\\": "\\", "'": "'", '"': '"'}


class Shape(Enum):
    """A way of writing a call that shows whose vocabulary it is in."""

    TYPED = auto()
    """An object whose `type` names the action: one of HUD's CLA actions, or one of OpenAI's."""
    TOOL_USE = auto()
    """Anthropic's `tool_use` block."""


@dataclass(frozen=True)
class Call:
    """A function's name and literal arguments. `str` writes it as an agent would."""

    name: str
    args: list[Any] = field(default_factory=list)
    kwargs: dict[str, Any] = field(default_factory=dict)
    shape: Shape | None = None

    def __str__(self) -> str:
        written = [*map(repr, self.args), *(f"{k}={v!r}" for k, v in self.kwargs.items())]
        return f"{self.name}({', '.join(written)})"


def read_call(text: str, start: int = 0) -> tuple[Call, int]:
    """Returns the call that begins at `start`, and the position after it. Raises NoAction."""
    head = _HEAD.match(text, start)
    if not head:
        raise NoAction("An action is a call, such as click('12').")
    reader = _ArgumentReader(text, head.end())
    args, kwargs = reader.items(")", depth=0)
    return Call(head[1], args, kwargs), reader.position


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, match[0])


def _text_of(string: re.Match[str]) -> str:
    return _ESCAPE.sub(_unescape, string[string.lastindex or 0])


@dataclass
class _ArgumentReader:
    """Moves through a call's text, and reads its arguments."""

    text: str
    position: int

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Moves past the pattern if it comes next, and returns its match."""
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def skip(self, mark: str) -> bool:
        """Moves past white space, and past the mark if it comes next. Returns whether it did."""
        self.take(_SPACE)
        found = self.text.startswith(mark, self.position)
        if found:
            self.position += len(mark)
        return found

    def error(self, expected: str) -> NoAction:
        found = self.text[self.position : self.position + 20]
        described = repr(found) if found else "the end"
        return NoAction(f"Expected {expected}, but found {described}.")

    def items(self, closer: str, depth: int) -> tuple[list[Any], dict[str, Any]]:
        """Reads values up to `closer`. Only the call itself, at depth 0, may hold keywords."""
        args: list[Any] = []
        kwargs: dict[str, Any] = {}
        while not self.skip(closer):
            if depth == 0 and (keyword := self.take(_KEYWORD)):
                if keyword[1] in kwargs:
                    raise NoAction(f"The argument {keyword[1][:60]!r} is given twice.")
                content = self.take(_UI_TARS_CONTENT) if keyword[1] == "content" else None
                kwargs[keyword[1]] = _text_of(content) if content else self.value(depth)
            else:
                args.append(self.value(depth))
            if not self.skip(",") and not self.text.startswith(closer, self.position):
                raise self.error(f"',' or '{closer}'")
        return args, kwargs

    def value(self, depth: int) -> Any:
        if string := self.take(_STRING) or self.take(_CURLY_STRING):
            return _text_of(string)
        if number := self.take(_NUMBER):
            return int(number[0]) if number[0].lstrip("+-").isdigit() else float(number[0])
        if constant := self.take(_CONSTANT):
            return {"true": True, "false": False}.get(constant[0].lower())
        if depth < _MAX_DEPTH and self.skip("["):
            return self.items("]", depth + 1)[0]
        if depth < _MAX_DEPTH and self.skip("("):
            return self.items(")", depth + 1)[0]
        raise self.error("a quoted string, a number or a list")
