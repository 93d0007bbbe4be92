"""Reads a call that is written as nested tags, as Qwen's later models write it.

<function=click><parameter=bid>12</parameter></function>
"""

import re
from contextlib import suppress
from typing import Any

from webassay.calls import Call
from webassay.errors import NoAction
from webassay.text import load_json

_HEAD = re.compile(r"<function=(\w{1,100})>")
_PARAMETER = re.compile(r"\s*+<parameter=(\w{1,100})>\n?(.*?)\n?</parameter>", re.DOTALL)
_END = re.compile(r"\s*+</function>")
_ALWAYS_TEXT = ("text", "value", "reason", "key", "key_comb", "url", "name")
"""The tags give no types, and a text such as `1.50` must not be read as a number."""


def read_nested_tags(text: str, start: int) -> tuple[Call, int]:
    """Returns the call that begins at `start`, and the position after it. Raises NoAction."""
    head = _HEAD.match(text, start)
    if not head:
        raise NoAction("A function's tag is written <function=click>.")
    arguments: dict[str, Any] = {}
    position = head.end()
    while parameter := _PARAMETER.match(text, position):
        name, written = parameter.groups()
        if name in arguments:
            raise NoAction(f"The argument {name!r} is given twice.")
        arguments[name] = _value_of(name, written)
        position = parameter.end()
    end = _END.match(text, position)
    if not end:
        raise NoAction("Expected <parameter=name>value</parameter>, or </function>.")
    return Call(head[1], kwargs=arguments), end.end()


def _value_of(name: str, written: str) -> Any:
    is_one_option = name == "options" and not written.startswith("[")
    if name in _ALWAYS_TEXT or is_one_option:
        return written
    with suppress(ValueError):  # It is a bare word then, such as left_click.
        return load_json(written)
    return written.strip()
