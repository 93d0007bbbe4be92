"""Reads WebArena's `test.raw.json`, or one of its configs, as tasks on ordinary pages."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from green_service.records.task import IMPOSSIBLE, Task
from green_service.suites.webarena.checks.answers import NO_ANSWER
from green_service.suites.webarena.checks.locators import MEMBER_ROLE
from green_service.suites.webarena.evaluation import Evaluation
from green_service.suites.webarena.files import OBSTACLE
from green_service.tasks.entries import Fields, read_entries
from green_service.tasks.formats import native

_SITE = re.compile(r"__([A-Z]+(?:_[A-Z]+)*)__")
_NEEDS_THE_SUITE = "needs-suite"


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    sites: list[str] = Field(min_length=1)
    intent: str
    intent_template_id: str | None = None
    start_url: str | None = None
    storage_state: str | None = None
    eval: Evaluation


def read(document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
    """Returns the file's tasks. One that cannot be played as it is loads, and fails the preflight."""

    def address_of(found: re.Match[str]) -> str:
        address = environ.get(f"WA_{found[1]}") or environ.get(found[1])
        if not address:
            return found[0]
        return json.dumps(native.whole_address(address, f"WA_{found[1]}").rstrip("/"))[1:-1]

    def build(name: str, fields: Fields) -> Task:
        written = _SITE.sub(address_of, json.dumps(fields))
        entry = _Entry.model_validate_json(written)
        translated = _translated(entry)
        obstacle = None
        if _needs_the_suite(entry):
            translated["tags"].append(_NEEDS_THE_SUITE)
            obstacle = (
                "they need several tabs, or WebArena's own Python. Play them from the suite "
                f"`webarena`, or leave out what `webassay tasks FILE --tag {_NEEDS_THE_SUITE}` lists."
            )
        elif unset := _SITE.search(f"{entry.start_url} {entry.eval.model_dump_json()}"):
            obstacle = f"set WA_{unset[1]} to the address of their site."
        if obstacle:
            translated |= {"start_url": None, "checks": []}
        task = native.build(name, translated, path, environ)
        task.site = "+".join(entry.sites)
        task.literal = True
        if obstacle:
            task.setup[OBSTACLE] = obstacle
        return task

    return read_entries(document, path, "task_id", build)


def _translated(entry: _Entry) -> Fields:
    checks, reference = entry.eval.as_checks()
    for check in checks:
        if check["kind"] == "string_match":
            check["anywhere"] = True
    return {
        "goal": entry.intent,
        "start_url": entry.start_url,
        # WebArena reads this path from the folder in which it is run.
        "storage_state": entry.storage_state and str(Path(entry.storage_state).absolute()),
        "checks": checks,
        "judge": "answer" if reference else None,
        "reference_answer": reference,
        "intent": entry.intent_template_id,
        "max_steps": 30,
        "shared": True,
        "tags": [IMPOSSIBLE] if entry.eval.answers.fuzzy_match == NO_ANSWER else [],
    }


def _needs_the_suite(entry: _Entry) -> bool:
    targets = entry.eval.program_html or []
    texts = [str(target.get(key, "")) for target in targets for key in ("url", "locator")]
    calls_a_helper = any(t.startswith("func:") and not MEMBER_ROLE.fullmatch(t) for t in texts)
    has_preparation = any("prep_actions" in target for target in targets)
    return calls_a_helper or has_preparation or "|AND|" in (entry.start_url or "")
