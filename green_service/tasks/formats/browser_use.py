"""Reads browser-use's task files: a task, and the criteria by which a model judges it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from green_service.grading.check import as_list
from green_service.records.config import MaxSteps
from green_service.records.task import Task
from green_service.tasks.entries import Fields, entries, first_has, read_entries
from green_service.tasks.formats import native


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    task: str = Field(pattern=r"\S")
    judge_context: Annotated[list[str | dict[str, Any]], BeforeValidator(as_list)] = []
    max_steps: MaxSteps = 15


def recognises(document: Any) -> bool:
    """Returns whether a parsed file is one of browser-use's."""
    # With any field of another format, `task` is more likely a slip for `goal`.
    if not first_has(document, "task"):
        return False
    return set(entries(document)[0]) <= {"name", *_Entry.model_fields}


def read(document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
    """Returns the file's tasks. A file of one task gives it its own name, as browser-use does."""

    def build(name: str, fields: Fields) -> Task:
        entry = _Entry.model_validate(fields)
        translated = {
            "goal": entry.task,
            "rubrics": [_as_sentence(criterion) for criterion in entry.judge_context],
            "judge": "rubrics" if entry.judge_context else "trajectory",
            "max_steps": entry.max_steps,
        }
        is_alone = len(entries(document)) == 1
        return native.build(path.stem if is_alone else name, translated, path, environ)

    return read_entries(document, path, "id", build)


def _as_sentence(criterion: str | dict[str, Any]) -> str:
    """YAML reads a line such as `The answer must be: yes` as an object."""
    if isinstance(criterion, str):
        return criterion
    return "; ".join(f"{start}: {rest}" for start, rest in criterion.items())
