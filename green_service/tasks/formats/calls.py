"""Reads set-up steps and checks, in each form in which files write a call to one."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from green_service.grading.checks import check_kinds
from green_service.grading.checks.logic import Combination
from green_service.records.setup import SetupStep
from green_service.records.task import Spec
from webassay.errors import did_you_mean, explain

T = TypeVar("T")


class SiteStep(BaseModel):
    """Serves a bundled site, and opens it."""

    model_config = ConfigDict(extra="forbid")


class LoadHtmlContent(SiteStep):
    """Opens a page with this HTML."""

    kind: Literal["load_html_content"] = "load_html_content"
    html: str


class SheetsFromXlsx(SiteStep):
    """Opens a workbook, from a path or an address, as a spreadsheet."""

    kind: Literal["sheets_from_xlsx"] = "sheets_from_xlsx"
    file: str = Field(validation_alias=AliasChoices("file", "file_url", "url", "path"))
    name: str = Field("Worksheet", validation_alias=AliasChoices("name", "sheet_name"))


class SheetsFromBytes(SiteStep):
    """Opens a workbook, given in base64, as a spreadsheet."""

    kind: Literal["sheets_from_bytes"] = "sheets_from_bytes"
    base64: str = Field(validation_alias=AliasChoices("base64", "file_bytes"))
    name: str = Field("Worksheet", validation_alias=AliasChoices("name", "sheet_name"))


SETUP_KINDS: dict[str, type[BaseModel]] = {
    step.model_fields["kind"].default: step
    for step in (*get_args(SetupStep), LoadHtmlContent, SheetsFromXlsx, SheetsFromBytes)
}
ALIASES: dict[str, tuple[str, dict[str, Any]]] = {
    "navigate_to_url": ("goto", {}),
    # HUD's examples use this one to see that text was typed.
    "contains_text": ("page_contains", {"in_fields": True}),
}


def read_setup(given: Any, field: str) -> list[Any]:
    return _each(given, field, lambda call: _built(*_parts(call), SETUP_KINDS))


def read_checks(given: Any, field: str) -> list[Spec]:
    return _each(given, field, _check)


def _each(given: Any, field: str, read: Callable[[Any], T]) -> list[T]:
    """A list that starts with a name is one call with its arguments, since JSON has no tuples."""
    if given in (None, [], {}):
        return []
    several = isinstance(given, list) and not isinstance(given[0], str)
    # Unless it is a list of calls that starts with a bare name.
    several |= isinstance(given, list) and given[0] in ("clear_cookies", "infeasible")
    results = []
    for index, call in enumerate(given if several else [given]):
        try:
            results.append(read(call))
        except ValueError as error:
            raise ValueError(f"{field}.{index}: {explain(error)}") from None
    return results


def _check(call: Any) -> Spec:
    name, arguments = _parts(call)
    kinds = check_kinds()
    if name in kinds and issubclass(kinds[name], Combination):
        inner = arguments[0] if len(arguments) == 1 else arguments
        inner = inner.get("checks", inner) if isinstance(inner, dict) else inner
        arguments = [{"checks": read_checks(inner, name)}]
    return _built(name, arguments, kinds).model_dump(mode="json")


def _parts(call: Any) -> tuple[str, list[Any]]:
    match call:
        case str(name):
            return name, []
        case [str(name), *arguments]:
            return name, arguments
        case {"kind": str(name), **fields}:
            return name, [fields]
        case {"function": str(name)}:
            arguments = call.get("args")
            return name, [] if arguments is None else arguments if isinstance(
                arguments, list
            ) else [arguments]
        case {"name": "setup" | "evaluate", "arguments": dict(inner)}:
            return _parts(inner)
        case {"name": str(name)}:
            return name, [call.get("arguments") or {}]
        case dict() if len(call) == 1:
            [(name, argument)] = call.items()
            return str(name), [] if argument is None else [argument]
    raise ValueError("write each as a name and its value, such as 'url_contains: /thanks'")


def _built(name: str, arguments: list[Any], kinds: Mapping[str, type[BaseModel]]) -> BaseModel:
    kind, preset = ALIASES.get(name, (name, {}))
    if kind not in kinds:
        hint = did_you_mean(name, kinds) or f" Use one of: {', '.join(kinds)}."
        raise ValueError(f"nothing is named {name[:80]!r}.{hint}")
    return kinds[kind].model_validate(preset | _by_name(arguments, kinds[kind]))


@cache
def parameters(model: type[BaseModel]) -> list[str]:
    return [name for name in model.model_fields if name != "kind"]


def _by_name(arguments: list[Any], model: type[BaseModel]) -> dict[str, Any]:
    names = parameters(model)
    first = get_origin(model.model_fields[names[0]].annotation) if names else None
    match arguments:
        case [dict(fields)] if first is not dict or _names_a_field(fields, model):
            return fields
        case [str(kind), dict(details)] if first is dict:  # an action's type, then the rest
            return {names[0]: {"type": kind} | details}
        case [_, _, *_] if first is list or (len(names) == 1 and first is dict):
            return {names[0]: arguments}  # a list that the function/args form has spread out
    if len(arguments) > len(names):
        raise ValueError(f"it takes {', '.join(names) or 'no arguments'}, and has {len(arguments)}")
    return dict(zip(names, arguments, strict=False))


def _names_a_field(fields: dict[str, Any], model: type[BaseModel]) -> bool:
    """Otherwise the object is itself the first field's value, as a map of cells is."""
    name = parameters(model)[0]
    spellings = getattr(model.model_fields[name].validation_alias, "choices", [name])
    return any(isinstance(fields.get(spelling), dict | list) for spelling in spellings)
