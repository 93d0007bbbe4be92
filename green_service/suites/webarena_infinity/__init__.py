"""The WebArena-Infinity suite: 13 applications that run in the page.

See docs/reference/suites/webarena-infinity.md.
"""

import asyncio
from collections.abc import Mapping, Sequence

from green_service.tasks.suite import Suite, SuiteTask


class InfinitySuite(Suite):
    """Plays the benchmark's tasks, from its pinned commit or from a checkout."""

    is_listed = False

    def tasks(self, environ: Mapping[str, str]) -> list[SuiteTask]:
        from green_service.suites.webarena_infinity.listing import list_tasks
        from green_service.suites.webarena_infinity.source import Source

        return list_tasks(self.name, Source(environ))

    def default_tasks(self, tasks: list[SuiteTask], sites: Sequence[str]) -> list[SuiteTask]:
        """Returns the published tasks, or else the real tasks of the applications asked for."""
        published = [task for task in tasks if task.split == "published"]
        if published and not sites:
            return published
        return [task for task in tasks if "real" in self.splits_of(task)]

    def splits_of(self, task: SuiteTask) -> set[str]:
        return {"published", "real"} if task.split == "published" else super().splits_of(task)

    async def preflight(self, tasks: list[SuiteTask], environ: Mapping[str, str]) -> list[str]:
        """Makes sure that a resumed run still has its pages and its verifiers."""
        on_offer = {task.name: task.checks for task in await asyncio.to_thread(self.tasks, environ)}
        changed = [task.name for task in tasks if on_offer.get(task.name) != task.checks]
        if not changed:
            return []
        return [
            f"The verifier of {changed[0]} has changed or gone since the run was planned. Set "
            "WEBASSAY_WEBARENA_INFINITY to the checkout that was used then, or start a new run."
        ]
