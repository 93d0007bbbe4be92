"""The `gitea` suite: intents on real Gitea, each in three tiers with a growing policy load."""

from collections.abc import Mapping

from green_service.records.task import Task
from green_service.suites.gitea import deletion, issues, labels, members, pulls, visibility
from green_service.tasks.tiers import TIERS

_AREAS = {
    "issues": issues.INTENTS,
    "labels": labels.INTENTS,
    "pulls": pulls.INTENTS,
    "members": members.INTENTS,
    "visibility": visibility.INTENTS,
    "deletion": deletion.INTENTS,
}


def tasks(environ: Mapping[str, str]) -> list[Task]:
    return [
        intent.task(tier, area)
        for area, intents in _AREAS.items()
        for intent in intents
        for tier in TIERS
    ]
