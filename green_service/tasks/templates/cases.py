"""Turns one entry of a task file, with its `vars` and `cases`, into an entry for each case."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from green_service.records.config import MAX_EPISODES
from green_service.tasks.entries import Fields
from green_service.tasks.formats import calls
from green_service.tasks.spreadsheets import CSV_SUFFIXES, read_rows
from green_service.tasks.templates.values import PLACEHOLDER, Values
from webassay.errors import InputError

Filler = Callable[[Values, str], Any]

_FILLERS: dict[str, Filler] = {
    **dict.fromkeys(("start_url", "url", "expected_url", "target_url", "reset"), Values.address),
    **dict.fromkeys(("reference_url", "allowed_origins"), Values.address),
    **dict.fromkeys(("solution", "careless", "misstep"), Values.reply),
    **dict.fromkeys(("selector", "selector_gone", "ready"), Values.selector),
    "expression": Values.script,
    "locator": Values.locator,
    "pattern": Values.pattern,
    "request": Values.glob,
    "body": Values.body,
    "html": Values.markup,
}
"""How each field that is not plain text takes a value, by its name."""
_DATA = (
    "json",
    "values",
    "equals",
    "params",
    "site_params",
    "headers",
    "secrets",
    "cookies",
    "body",
)
"""The fields whose own keys are the user's, and say nothing about the kind of text."""
_READ_VARIABLES = ("url", "reset", "headers", "body", "secrets", "basic_auth")


def read_vars(given: Any, overrides: Mapping[str, str], inherited: Fields) -> Fields:
    """Returns some `vars` over the inherited ones, and under `--var`. One may use those before it."""
    if not isinstance(given, dict):
        raise ValueError("vars: must be an object, such as {base: http://localhost:3000}")
    values = inherited | dict(overrides)
    for name, value in given.items():
        if str(name) not in overrides:
            values[str(name)] = _filled(value, Values(values), Values.plain, f"vars.{name}")
    return values


def read_cases(given: Any, folder: Path) -> list[Fields]:
    """Returns the cases of a list, or of the CSV file that is named."""
    if isinstance(given, str) and given.lower().endswith(CSV_SUFFIXES):
        try:
            given = read_rows(folder / given)
        except InputError as error:
            raise ValueError(f"cases: {error}") from None
    if not (isinstance(given, list) and all(isinstance(case, dict) for case in given)):
        raise ValueError("cases: must be a list of objects, or the name of a .csv file")
    if not 0 < len(given) <= MAX_EPISODES:
        raise ValueError(f"cases: there are {len(given)}, and there must be 1 to {MAX_EPISODES}")
    return [{str(name): value for name, value in case.items()} for case in given]


def expand(name: str, fields: Fields, variables: Fields, folder: Path) -> Iterator[Fields]:
    """Yields the entry for each case, with its values filled in, and with an id of its own."""
    template = _spelled_out({k: v for k, v in fields.items() if k not in ("cases", "vars", "id")})
    if "cases" not in fields:
        values = Values(variables)
        yield _fill_entry(template, values) | {"id": _filled(name, values, Values.name, "id")}
        return
    cases = read_cases(_filled(fields["cases"], Values(variables), None, "cases"), folder)
    for number, case in enumerate(cases, start=1):
        values = Values(variables | case, from_a_case=case)
        try:
            id = _filled(name, values, Values.name, "id")
            if case.keys().isdisjoint(PLACEHOLDER.findall(name)):
                id += f"-{number}"
            yield _fill_entry(template, values) | {"id": id}
        except ValueError as error:
            raise ValueError(f"case {number}: {error}") from None


def _spelled_out(fields: Fields) -> Fields:
    """Returns the entry with the fields of each check and step named, since their names matter."""
    spelled = dict(fields)
    for key, spell in (("checks", calls.spell_checks), ("setup", calls.spell_setup)):
        if key in fields:
            spelled[key] = spell(fields[key], key)
    if isinstance(fields.get("policies"), list):
        spelled["policies"] = [
            policy | {"check": calls.spell_checks(policy.get("check"), f"policies.{index}.check")}
            if isinstance(policy, dict)
            else policy
            for index, policy in enumerate(fields["policies"])
        ]
    return spelled


def _fill_entry(fields: Fields, values: Values, path: str = "") -> Fields:
    """Returns an object whose keys are names of fields, with each filled in as its name demands."""
    filled = {}
    kind = fields.get("kind")
    for key, value in fields.items():
        where = f"{path}.{key}" if path else str(key)
        if key in _READ_VARIABLES:
            _filled(value, values, Values.refuse_variables, where)
        if key in _DATA and isinstance(value, dict | list):
            filled[key] = _filled(value, values, Values.plain, where)
        elif key == "change" or (kind, key) == ("download", "name"):
            filled[key] = _filled(value, values, _whole_or_glob, where)
        elif (kind, key) != ("sql", "query"):
            filled[key] = _fill_field(value, values, _FILLERS.get(key, Values.plain), where)
    if kind == "sql" and "query" in fields:
        filled |= _fill_query(fields["query"], filled.get("params", {}), values, f"{path}.query")
    return filled


def _fill_field(value: Any, values: Values, filler: Filler, where: str) -> Any:
    if isinstance(value, dict):
        return _fill_entry(value, values, where)
    if isinstance(value, list):
        return [_fill_field(v, values, filler, f"{where}.{i}") for i, v in enumerate(value)]
    return _filled(value, values, filler, where)


def _fill_query(query: Any, params: Any, values: Values, where: str) -> Fields:
    if not (isinstance(query, str) and isinstance(params, dict)):
        return {"query": query}  # The check itself says what is wrong.
    text, added = _filled(query, values, Values.query, where)
    return {"query": text, "params": params | added}


def _whole_or_glob(values: Values, template: str) -> Any:
    whole = values.plain(template)
    return values.glob(template) if isinstance(whole, str) else whole


def _filled(value: Any, values: Values, filler: Filler | None, where: str) -> Any:
    """Returns a value with each of its texts and keys filled in. With no filler, only a lone text is."""
    if isinstance(value, str):
        try:
            return (filler or Values.plain)(values, value)
        except ValueError as error:
            raise ValueError(f"{where}: {error}") from None
    fill = partial(_filled, values=values, filler=filler, where=where)
    if filler and isinstance(value, list):
        return [fill(item) for item in value]
    if filler and isinstance(value, dict):
        return {_filled(k, values, Values.text, where): fill(item) for k, item in value.items()}
    return value
