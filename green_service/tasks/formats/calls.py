"""Reads set-up steps and checks, in each form in which files write a call to one."""

import logging
from collections.abc import Callable, Collection
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from green_service.grading.check import Check, as_list
from green_service.grading.checks import CHECKS, check_from
from green_service.grading.checks.back_end import BackEndCheck
from green_service.grading.checks.logic import Combination
from green_service.grading.checks.page import UrlContains
from green_service.records.setup import Goto, PageSetup, SetupStep, SiteStep
from green_service.records.task import Spec
from green_service.sites import site_url
from green_service.tasks.suite import installed_suites
from webassay.errors import InputError, did_you_mean, explain

T = TypeVar("T")
logger = logging.getLogger(__name__)


class LoadHtmlContent(SiteStep):
    """Opens a page with this HTML."""

    kind: Literal["load_html_content"] = "load_html_content"
    html: str

    def serve(self, setup: PageSetup, folder: Path) -> Goto:
        pages: Any = setup.sites.setdefault("html", {}).setdefault("pages", {})
        path = f"/{len(pages)}" if pages else "/"
        pages[path] = self.html
        return Goto(url=site_url("html") + path)


ALIASES: dict[str, tuple[str, dict[str, Any]]] = {
    "navigate_to_url": ("goto", {}),
    # HUD's examples use this one to see that text was typed.
    "contains_text": ("page_contains", {"in_fields": True}),
}


@cache
def setup_kinds() -> dict[str, type[BaseModel]]:
    """Returns each kind of set-up step, by name: the core's, and those that suites add."""
    added = [step for suite in installed_suites() for step in suite.setup_steps]
    kinds: dict[str, type[BaseModel]] = {}
    for step in (*get_args(SetupStep), LoadHtmlContent, *added):
        kind = step.model_fields["kind"].default
        if kinds.setdefault(kind, step) is not step:
            logger.warning("Ignored a second set-up step named %r, in %s.", kind, step.__module__)
    return kinds


def read_setup(given: Any, field: str) -> list[Any]:
    """Returns the set-up steps that a field holds. Raises ValueError, which names the step."""
    return _read_each(given, field, _read_step)


def read_checks(given: Any, field: str) -> list[Spec]:
    """Returns the checks that a field holds. Raises ValueError, which names the check."""
    return _read_each(given, field, _read_check)


def spell_setup(given: Any, field: str) -> list[dict[str, Any]]:
    """Returns each set-up step as its `kind` and its fields by name, still unchecked."""
    return _read_each(given, field, _spell_step)


def spell_checks(given: Any, field: str) -> list[dict[str, Any]]:
    """Returns each check as its `kind` and its fields by name, still unchecked."""
    return _read_each(given, field, partial(_spell_check, read_inner=spell_checks))


def _read_each(given: Any, field: str, read: Callable[[Any], T]) -> list[T]:
    if given in (None, [], {}):
        return []
    results = []
    for index, call in enumerate(given if _is_list_of_calls(given) else [given]):
        try:
            results.append(read(call))
        except ValueError as error:
            raise ValueError(f"{field}.{index}: {explain(error)}") from None
    return results


def _is_list_of_calls(given: Any) -> bool:
    """A list that starts with a name is one call with its arguments, since JSON has no tuples.

    That cannot be so when the name takes no arguments.
    """
    if not isinstance(given, list):
        return False
    return not isinstance(given[0], str) or given[0] in ("clear_cookies", "infeasible")


def _spell_step(call: Any) -> dict[str, Any]:
    name, arguments = _parts(call)
    kind, preset = _resolve(name, setup_kinds())
    return {"kind": kind} | preset | _by_name(arguments, setup_kinds()[kind])


def _read_step(call: Any) -> BaseModel:
    fields = _spell_step(call)
    return setup_kinds()[fields["kind"]].model_validate(fields)


def _spell_check(call: Any, read_inner: Callable[[Any, str], list[Any]]) -> dict[str, Any]:
    name, arguments = _parts(call.spec() if isinstance(call, Check) else call)
    kind, preset = _resolve(name, list(CHECKS))
    try:
        model = CHECKS.load(kind)
    except InputError as problem:
        raise ValueError(str(problem)) from None
    if issubclass(model, Combination):
        inner = arguments[0] if len(arguments) == 1 else arguments
        if isinstance(inner, dict):
            inner = inner.get("checks", inner)
        arguments = [{"checks": read_inner(inner, name)}]
    return preset | _by_name(arguments, model) | {"kind": kind}


def _read_check(call: Any) -> Spec:
    fields = _spell_check(call, read_checks)
    try:
        check = check_from(fields)
    except ValidationError as error:
        _refuse_unknown_field(error, CHECKS.load(fields["kind"]))
        raise
    spec = check.spec()
    if not isinstance(check, BackEndCheck):
        addresses = ["text"] if isinstance(check, UrlContains) else ["url", "request"]
        for field in addresses:
            refuse_variables(spec.get(field), field)
    return spec


def _refuse_unknown_field(error: ValidationError, model: type[BaseModel]) -> None:
    for problem in error.errors():
        if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
            name = str(problem["loc"][0])
            hint = did_you_mean(name, parameters(model))
            if " " in name:
                hint = " Inside {...}, put quotes round a text that holds a comma."
            raise ValueError(f"{name[:80]}: there is no such field.{hint}") from None


def refuse_variables(address: object, field: str) -> None:
    """Raises ValueError for `${NAME}` in an address that is never filled in from the environment."""
    if isinstance(address, str) and "${" in address:
        raise ValueError(
            f"{field}: ${{...}} is not filled in here. Write {{{{name}}}}, define it under vars, "
            "and set it with --var name=VALUE"
        )


def _parts(call: Any) -> tuple[str, list[Any]]:
    """Returns a call's name and arguments, however it is written."""
    match call:
        case str(name):
            return name, []
        case [str(name), *arguments]:
            return name, arguments
        case {"kind": str(name), **fields}:
            return name, [fields]
        case {"function": str(name)}:
            arguments = call.get("args")
            return name, [] if arguments is None else as_list(arguments)
        case {"name": "setup" | "evaluate", "arguments": dict(inner)}:
            return _parts(inner)
        case {"name": str(name)}:
            return name, [call.get("arguments") or {}]
        case dict() if len(call) == 1:
            [(name, argument)] = call.items()
            return str(name), [] if argument is None else [argument]
    raise ValueError("write each as a name and its value, such as 'url_contains: /thanks'")


def _resolve(name: str, kinds: Collection[str]) -> tuple[str, dict[str, Any]]:
    """Returns the kind that a name stands for, and the fields that an alias presets."""
    kind, preset = ALIASES.get(name, (name, {}))
    if kind not in kinds:
        hint = did_you_mean(name, kinds) or f" Use one of: {', '.join(kinds)}."
        raise ValueError(f"nothing is named {name[:80]!r}.{hint}")
    return kind, preset


@cache
def parameters(model: type[BaseModel]) -> list[str]:
    """Returns the names of a step's or a check's fields, in the order of its arguments."""
    if issubclass(model, Check):
        return model.parameters()
    return [name for name in model.model_fields if name != "kind"]


def _by_name(arguments: list[Any], model: type[BaseModel]) -> dict[str, Any]:
    """Returns a call's arguments as the model's fields."""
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
    """Returns whether the object holds the first field, and is not itself that field's value."""
    name = parameters(model)[0]
    spellings = getattr(model.model_fields[name].validation_alias, "choices", [name])
    return any(isinstance(fields.get(spelling), dict | list) for spelling in spellings)
