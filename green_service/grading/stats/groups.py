"""Groups a run's episodes by their tasks, for rates and intervals."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from green_service.grading.stats.rates import clustered_interval
from green_service.records.result import EpisodeResult, Interval
from green_service.records.task import Task

Played = list[tuple[Task, EpisodeResult]]
"""Episodes, each with its task."""


def cluster_of(task: Task) -> str:
    """Returns the name that a task shares with related ones, whose outcomes tend to go together."""
    return task.intent or task.name


def grouped(played: Played, names_of: Callable[[Task], Iterable[str | None]]) -> dict[str, Played]:
    """Returns the episodes under each name that their task has. Empty names are left out."""
    groups: dict[str, Played] = defaultdict(list)
    for task, episode in played:
        for name in filter(None, names_of(task)):
            groups[name].append((task, episode))
    return groups


def pass_rate_interval(played: Played) -> Interval:
    """Returns the 95% interval of the pass rate, widened for episodes that are related."""
    return clustered_interval([(cluster_of(task), episode.success) for task, episode in played])
