"""Makes webassay's tasks from the applications' task lists."""

import hashlib
from pathlib import Path

from green_service.suites.webarena_infinity.applications import Application, Kind, ListedTask
from green_service.suites.webarena_infinity.checks import InfinityNeedsAction, InfinityVerifier
from green_service.suites.webarena_infinity.pages import pack_pages
from green_service.suites.webarena_infinity.release import RELEASE
from green_service.suites.webarena_infinity.site import SITE
from green_service.suites.webarena_infinity.source import Source, unwritable
from green_service.tasks.building import build_task
from green_service.tasks.suite import SuiteTask

_KINDS: tuple[Kind, ...] = ("real", "function")
_MAX_STEPS = 50
_VIEWPORT = {"width": 1440, "height": 900}
"""With the step limit, the default of the benchmark's own runner."""


def list_tasks(suite: str, source: Source) -> list[SuiteTask]:
    """Returns every task, in a fixed but mixed order, so that the first few are a fair sample."""
    tasks = []
    for application in source.applications():
        try:
            pages = pack_pages(application, source.cache)
        except OSError as error:
            raise unwritable(source.cache, error) from None
        for kind in _KINDS:
            for listed in application.tasks(kind):
                tasks.append(_build(suite, application, pages, kind, listed))
    return sorted(tasks, key=lambda task: hashlib.sha256(task.name.encode()).digest())


def _build(
    suite: str, application: Application, pages: Path, kind: Kind, listed: ListedTask
) -> SuiteTask:
    pinned = RELEASE.applications.get(application.name)
    is_published = kind == "real" and pinned and pinned.is_published
    verifier = {
        "application": application.name,
        "verifier": listed.verify,
        "sha256": application.file_hash(listed.verify),
    }
    task = build_task(
        f"{suite}.{application.name}.{listed.id}",
        goal=listed.instruction,
        local_site=SITE,
        site_params={"pages": str(pages), "only_own_scripts": pinned is not None},
        allowed_origins=[],
        clock=f"{pinned.other_days.get(listed.id, pinned.day)}T12:00" if pinned else None,
        random_seed=0,
        viewport=_VIEWPORT,
        max_steps=_MAX_STEPS,
        checks=[InfinityVerifier.model_validate(verifier)],
        split="published" if is_published else kind,
        tags=[listed.difficulty] if listed.difficulty else [],
    )
    task.site = application.name
    task.strict_checks = [InfinityNeedsAction.model_validate(verifier).spec()]
    return task
