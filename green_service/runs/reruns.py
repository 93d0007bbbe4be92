"""Chooses the episodes of a run to play again."""

from green_service.records.plan import PlannedEpisode
from green_service.records.verdict import Outcome
from green_service.runs.results import episode_result
from green_service.runs.store import RunFolder
from green_service.suites.catalogue import matches_any
from webassay.errors import InputError, did_you_mean

_ERRORS = (Outcome.AGENT_ERROR, Outcome.ENVIRONMENT_ERROR)


def choose_episodes(
    folder: RunFolder, names: list[str], *, only_errors: bool
) -> list[PlannedEpisode]:
    plan, chosen = folder.plan, set()
    for name in names:
        matches = {task for task in plan.tasks_by_name if matches_any(task, [name, f"{name}.*"])}
        if not matches:
            raise InputError(
                f"This run has no task named {name!r}.{did_you_mean(name, plan.tasks_by_name)}"
            )
        chosen |= matches
    return [
        episode
        for episode in plan.episodes
        if (not names or episode.task_name in chosen)
        and (
            not only_errors
            or episode_result(plan, episode, folder.attempts(episode)).outcome in _ERRORS
        )
    ]
