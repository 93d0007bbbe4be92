"""The JSON Schema of the native format. `webassay tasks --schema` prints it."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from green_service.extensions import warning_on_failure
from green_service.grading.checks import CHECKS
from green_service.grading.checks.logic import Combination
from green_service.records.policy import Policy
from green_service.tasks.formats.calls import parameters, setup_kinds
from green_service.tasks.formats.native import TaskEntry

Schema = dict[str, Any]


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _one_or_many(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": "array", "items": item}]}


def task_schema() -> Schema:
    """Returns the JSON Schema of a task file, with every installed check and set-up step."""
    definitions: Schema = {}
    fields = _schema_of(TaskEntry, definitions)
    fields["properties"] |= {key: _one_or_many(_reference(key)) for key in ("setup", "checks")}
    fields["properties"]["id"] = {"type": ["string", "integer"]}
    variables = {"type": "object"}
    cases = {"anyOf": [{"type": "array", "items": variables}, {"type": "string"}]}
    fields["properties"] |= {"vars": variables, "cases": cases}
    policy = _schema_of(Policy, definitions)
    policy["properties"]["check"] = _reference("checks")
    policy["required"].remove("id")
    fields["properties"]["policies"]["items"] = policy
    task = {"allOf": [_reference("fields")], "required": fields.pop("required")}
    checks = {}
    for kind in CHECKS:
        with warning_on_failure():
            checks[kind] = CHECKS.load(kind)
    definitions |= {
        "fields": fields,
        "setup": _calls(setup_kinds(), definitions),
        "checks": _calls(checks, definitions),
    }
    file = {
        "type": "object",
        "properties": {
            "$schema": {},
            "vars": variables,
            "defaults": _reference("fields"),
            "tasks": {"type": "array", "items": task},
        },
        "patternProperties": {"^x-": {}},
        "required": ["tasks"],
        "additionalProperties": False,
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "webassay task file",
        "anyOf": [file, _one_or_many(task)],
        "$defs": dict(sorted(definitions.items())),
    }


def _schema_of(model: type[BaseModel], definitions: Schema) -> Schema:
    schema = model.model_json_schema(by_alias=False)
    definitions |= schema.pop("$defs", {})
    return schema


def _calls(kinds: Mapping[str, type[BaseModel]], definitions: Schema) -> Schema:
    """Returns the schema of a call: one key, whose value is its fields or only the first of them."""
    values = {}
    bare = []
    for kind, model in sorted(kinds.items()):
        fields = _schema_of(model, definitions)
        names = parameters(model)
        del fields["properties"]["kind"]
        for name, field in model.model_fields.items():
            if field.serialization_alias:  # A Python name cannot be `json`.
                fields["properties"][field.serialization_alias] = fields["properties"].pop(name)
        about = {"description": fields.pop("description", "")}
        if issubclass(model, Combination):
            values[kind] = about | _one_or_many(_reference("checks"))
        elif names and set(fields.get("required", [])) <= {names[0]}:
            values[kind] = about | {
                "anyOf": [fields, fields["properties"][names[0]], {"type": "number"}]
            }
        else:
            values[kind] = about | fields
        if not names:
            bare.append(kind)
    call = {
        "type": "object",
        "properties": values,
        "additionalProperties": False,
        "minProperties": 1,
        "maxProperties": 1,
    }
    return {"anyOf": [call, {"enum": bare}]}
