"""Reads WebVoyager's task files: JSON Lines of questions on live sites, which a model judges."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from green_service.records.task import Task
from green_service.tasks.entries import Fields, first_has, read_entries
from green_service.tasks.formats import native


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    ques: str = Field(pattern=r"\S")
    web: str
    web_name: str = ""
    answer: str | None = Field(None, alias="Final answer")
    """Only its file of GAIA's questions has these."""


def recognises(document: Any) -> bool:
    """Returns whether a parsed file is one of WebVoyager's."""
    return first_has(document, "ques") and not first_has(document, "goal")


def read(document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
    """Returns the file's tasks, each translated into the native format."""

    def build(name: str, fields: Fields) -> Task:
        entry = _Entry.model_validate(fields)
        translated = {
            "goal": entry.ques,
            "start_url": entry.web,
            "judge": "answer" if entry.answer else "trajectory",
            "reference_answer": entry.answer,
            "tags": [entry.web_name] if entry.web_name else [],
        }
        return native.build(name, translated, path, environ)

    return read_entries(document, path, "id", build)
