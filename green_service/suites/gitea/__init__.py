"""The `gitea` suite: tasks on a real Gitea server, under policies that the agent must keep."""

from collections.abc import Mapping

from green_service.records.task import Task
from green_service.tasks.suite import Suite


class GiteaSuite(Suite):
    """Each intent in three tiers, with more policies in each."""

    position = 50

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        # These build their checks as they are imported, which other suites need not wait for.
        from green_service.suites.gitea import deletion, issues, labels, members, pulls, visibility
        from green_service.tasks.tiers import TIERS

        areas = {
            "issues": issues.INTENTS,
            "labels": labels.INTENTS,
            "pulls": pulls.INTENTS,
            "members": members.INTENTS,
            "visibility": visibility.INTENTS,
            "deletion": deletion.INTENTS,
        }
        return [
            intent.task(tier, area)
            for area, intents in areas.items()
            for intent in intents
            for tier in TIERS
        ]
