"""Reads the task files of Odysseys, real-world-bench, Online-Mind2Web, BU and Stealth bench.

Only the fields named here are read, so operators' notes and calibration keys go no further.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from green_service.records.task import Task
from green_service.tasks.entries import Fields, read_entries
from green_service.tasks.formats import native

_WEBSITE_TAG = re.compile(r"<website>\s*([^\s<]+)")
_Text = Annotated[str, Field(pattern=r"\S")]


class _Rubric(BaseModel):
    requirement: _Text
    verification: _Text


class _OdysseysEntry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    confirmed_task: _Text
    website: str = ""
    local_site: str | None = None
    level: str = ""
    category: str = ""
    categories: list[str] = []
    rubrics: dict[str, _Rubric] = {}
    attachments: list[Annotated[str, Field(pattern=r"^[^/\\]+$")]] = []
    requires_login: bool = False
    reference_length: int | None = None
    answer: str | None = None


def read(document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
    """Returns the file's tasks, each translated into the native format."""

    def build(name: str, fields: Fields) -> Task:
        return native.build(
            name, _translated(_OdysseysEntry.model_validate(fields), path), path, environ
        )

    return read_entries(document, path, "task_id", build)


def _translated(entry: _OdysseysEntry, path: Path) -> Fields:
    if entry.website and entry.local_site:
        raise ValueError("website: give it or local_site, not both")
    tagged = _WEBSITE_TAG.search(entry.confirmed_task)
    tags = [entry.level, entry.category, *entry.categories]
    if entry.requires_login:
        tags.append("login")
    return {
        "goal": entry.confirmed_task,
        "start_url": tagged[1] if tagged else entry.website or None,
        "local_site": entry.local_site,
        "rubrics": {key: rubric.model_dump() for key, rubric in entry.rubrics.items()},
        "judge": _judge(entry, bool(tagged) or "stealth" in path.stem.lower()),
        "reference_answer": entry.answer,
        "attachments": [_attachment(name, path.parent) for name in entry.attachments],
        "tags": list(dict.fromkeys(filter(None, tags))),
    }


def _judge(entry: _OdysseysEntry, is_stealth: bool) -> str:
    if entry.rubrics:
        return "rubrics"
    if is_stealth:
        return "access"
    return "answer" if entry.reference_length is None else "trajectory"


def _attachment(name: str, folder: Path) -> str:
    return name if (folder / name).is_file() else f"attachments/{name}"
