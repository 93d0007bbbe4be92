"""Says whether an episode counts as a success by each metric, and which episodes can be paired."""

from green_service.records.comparison import Metric
from green_service.records.result import EpisodeResult, Result
from green_service.records.verdict import Outcome
from webassay.errors import InputError
from webassay.text import clip

Key = tuple[str, int, int]
"""An episode's task, seed and repeat."""

NOT_THE_AGENTS_FAULT = {
    Outcome.UNSCORED: "unscored. Judge or grade that run first",
    Outcome.ENVIRONMENT_ERROR: "ended by an environment error. Play them again with webassay rerun",
}


def succeeded(episode: EpisodeResult, metric: Metric) -> bool:
    """Returns whether the episode counts. A task with no policy has none to break."""
    if metric == "strict":
        return episode.strict_success
    return episode.cup if metric == "cup" and episode.cup is not None else episode.success


def may_have_succeeded(episode: EpisodeResult, metric: Metric) -> bool:
    """Returns whether the episode counts, or might have but for something beyond its agent."""
    is_open = episode.outcome in NOT_THE_AGENTS_FAULT or episode.outcome is Outcome.CANCELED
    if metric == "cup" and episode.violations:
        return False
    return is_open or succeeded(episode, metric)


def has_policies(episodes: list[EpisodeResult]) -> bool:
    """Returns whether any of the episodes was judged against a policy."""
    return any(episode.details.policies for episode in episodes)


def require_policies(metric: Metric, is_there: bool) -> None:
    """Raises InputError if CuP is asked for and there are no policies to keep."""
    if metric == "cup" and not is_there:
        raise InputError(
            "These episodes have no policies, so they have no CuP. Choose another metric."
        )


def key_of(episode: EpisodeResult) -> Key:
    """Returns what pairs an episode with its play in another run."""
    return episode.task_name, episode.seed, episode.repeat


def played(result: Result) -> dict[Key, EpisodeResult]:
    """Returns the run's episodes that have an outcome."""
    return {key_of(e): e for e in result.episodes if e.outcome is not Outcome.CANCELED}


def what_it_played(result: Result) -> str:
    """Returns a few words on a run's episodes, for one that has none in common with another."""
    said = "played none"
    if keys := list(played(result)):
        name, seed, _ = keys[0]
        said = f"played {len(keys)}, starting with {clip(name, 80)} seed {seed}"
    damage = [found for episode in result.episodes for found in episode.damage]
    return f"{said} (its record is damaged: {damage[0]})" if damage else said
