"""Reads the task files of hud-python (HUD), another agent harness.

It takes single tasks and task sets: those with version 0.2's `setup` and `evaluate`, those with
the later tools, and scenarios.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from green_service.records.task import Task
from green_service.tasks.entries import Fields, first_has, read_entries
from green_service.tasks.formats import calls, native

_GYMS = ("hud-browser", "qa")


class _HudMetadata(BaseModel):
    partial: bool = False
    display_width: int = 1280
    display_height: int = 720


class _HudTask(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)

    prompt: str
    system_prompt: str = ""
    metadata: _HudMetadata = _HudMetadata()
    sensitive_data: dict[str, str | dict[str, str]] = {}


def recognises(document: Any) -> bool:
    """Returns whether a parsed file is in one of HUD's forms."""
    return first_has(document, "prompt", "scenario") and not first_has(document, "goal")


def read(document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
    """Returns the tasks of a file in one of HUD's forms."""

    def build(name: str, fields: Fields) -> Task:
        task = native.build(name, _translated(fields), path, environ)
        task.literal = True
        return task

    return read_entries(document, path, "id", build)


def _translated(fields: Fields) -> Fields:
    if "scenario" in fields:
        fields = fields | _from_scenario(fields["scenario"], fields.get("args"))
    if fields.get("gym", "qa") not in _GYMS:
        raise ValueError(f"gym: only {' and '.join(_GYMS)} tasks run in a browser")
    task = _HudTask.model_validate(fields)
    setup = next((key for key in ("setup", "setup_tool") if key in fields), "setup")
    evaluate = next((key for key in ("evaluate", "evaluate_tool") if key in fields), "evaluate")
    return {
        "goal": f"{task.system_prompt}\n\n{task.prompt}",
        "setup": [step.model_dump() for step in calls.read_setup(fields.get(setup), setup)],
        "checks": calls.read_checks(fields.get(evaluate), evaluate),
        "partial_credit": task.metadata.partial,
        "viewport": {"width": task.metadata.display_width, "height": task.metadata.display_height},
        "secrets": _secrets(task.sensitive_data),
    }


def _from_scenario(scenario: Any, args: Any) -> Fields:
    if not str(scenario).endswith("sheet-from-file") or not isinstance(args, dict):
        raise ValueError("scenario: only sheet-from-file, with its args, can be run here")
    if args.get("file_bytes"):
        setup = ["sheets_from_bytes", args["file_bytes"]]
    else:
        setup = ["sheets_from_xlsx", args.get("file_url")]
    return {
        "prompt": args.get("prompt"),
        "setup": setup,
        "evaluate": ["sheets_cell_values", args.get("expected_cells")],
    }


def _secrets(sensitive_data: dict[str, str | dict[str, str]]) -> Fields:
    """Returns HUD's secrets in the native form. One with no domain is for the task's own site."""
    secrets: Fields = {
        key: value for key, value in sensitive_data.items() if isinstance(value, str)
    }
    for domain, values in sensitive_data.items():
        if isinstance(values, str):
            continue
        host = domain.rpartition("://")[2].partition("/")[0].partition(":")[0].lower()
        bare = host.removeprefix("*.")
        for placeholder, value in values.items():
            secret = {"placeholder": placeholder, "value": value, "hosts": [bare, f"*.{bare}"]}
            secrets[placeholder] = [*secrets.get(placeholder, []), secret]
    return secrets
