"""Describes the actions as tools, for MCP and for a model's function calling."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from webassay.actions import MODIFIERS, SIGNATURES, Signature

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_NUMBER: Schema = {"type": "number"}
_WHOLE: Schema = {"type": "integer"}
_TEXT_OR_TEXTS: Schema = {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]}
_SCHEMAS: dict[str, Schema] = {
    **dict.fromkeys(
        ["bid", "from_bid", "to_bid"], _TEXT | {"description": "The 12 of [12] in the tree."}
    ),
    **dict.fromkeys(["text", "reason", "value", "key", "key_comb", "url", "name"], _TEXT),
    **dict.fromkeys(["options", "file"], _TEXT_OR_TEXTS),
    **dict.fromkeys(["index", "part"], _WHOLE),
    "enable_autocomplete_menu": {"type": "boolean"},
    "button": _TEXT | {"enum": ["left", "middle", "right"]},
    "modifiers": {"type": "array", "items": _TEXT | {"enum": list(MODIFIERS)}},
    "path": {"type": "array", "items": {"type": "array", "items": _NUMBER}},
}
"""The schema of each parameter that is not a number."""


@dataclass(frozen=True)
class Tool:
    """An action as every tool protocol describes one."""

    name: str
    description: str
    parameters: Schema
    """The JSON Schema of its arguments."""


def tools_for(names: Iterable[str]) -> list[Tool]:
    """Returns a tool for each of the named actions."""
    return [_tool(SIGNATURES[name]) for name in names if name in SIGNATURES]


def _tool(action: Signature) -> Tool:
    parameters = {
        "type": "object",
        "properties": {name: _SCHEMAS.get(name, _NUMBER) for name in action.parameters},
        "required": list(action.required),
    }
    return Tool(action.name, action.help, parameters)
