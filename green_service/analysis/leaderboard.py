"""Ranks any number of runs on the episodes that all of them played."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations

from green_service.analysis.differences import changed_plans
from green_service.analysis.metrics import (
    NOT_THE_AGENTS_FAULT,
    has_policies,
    may_have_succeeded,
    require_policies,
    succeeded,
    undecided_warning,
    what_it_played,
)
from green_service.analysis.scores import EpisodeScore, Key, RunScores
from green_service.grading.stats.groups import cluster_of
from green_service.grading.stats.paired import exact_p_value, significant_by_holm
from green_service.grading.stats.rates import clustered_interval, rate
from green_service.records.comparison import Metric
from green_service.records.leaderboard import Leaderboard, Row, TaskRow
from green_service.store.folder import RunFolder
from webassay.errors import InputError
from webassay.protocol import Usage
from webassay.text import clip, counted

MAX_RUNS = 100


@dataclass
class _Entry:
    """One run, with its plays of the common episodes."""

    run: RunScores
    episodes: list[EpisodeScore]

    def score(self, metric: Metric) -> int:
        return sum(succeeded(episode, metric) for episode in self.episodes)


def rank_runs(folders: Sequence[RunFolder], metric: Metric = "success") -> Leaderboard:
    """Returns the runs' leaderboard. Raises InputError if they have no episode in common."""
    check_runs(folders)
    runs = [RunScores(folder) for folder in folders]
    keys = _common_keys(runs)
    entries = [_Entry(run, [run.played[key] for key in keys]) for run in runs]
    with_cup = any(has_policies(entry.episodes) for entry in entries)
    require_policies(metric, [entry.episodes for entry in entries])
    entries.sort(key=lambda entry: -entry.score(metric))
    beaten_by = _beaten_by(entries, metric)
    # No run stands above one with a higher score, though fewer runs may be shown to beat it.
    ranks = accumulate((len(better) + 1 for better in beaten_by), max)
    return Leaderboard(
        metric=metric,
        episodes=len(keys),
        rows=[_row(*each, with_cup) for each in zip(entries, ranks, beaten_by, strict=True)],
        tasks=_task_rows(entries, metric),
        warnings=_setting_warnings(entries)
        + [w for e in entries for w in _run_warnings(e, metric)],
    )


def check_runs(folders: Sequence[RunFolder]) -> None:
    """Raises InputError if there are too many runs, or one is there twice."""
    if not 1 <= len(folders) <= MAX_RUNS:
        raise InputError(f"A leaderboard takes 1 to {MAX_RUNS} runs, and that is {len(folders)}.")
    [(path, count)] = Counter(folder.path.resolve() for folder in folders).most_common(1)
    if count > 1:
        raise InputError(f"The run {path.name} is named twice. Name each run once.")


def _common_keys(runs: list[RunScores]) -> list[Key]:
    keys = list(runs[0].played)
    for run in runs:
        keys = [key for key in keys if key in run.played]
        if not keys:
            others = "" if run is runs[0] else ", and none that the runs before it all played"
            raise InputError(
                f"These runs have no played episode in common. {run.run_id} "
                f"{what_it_played(run)}{others}. Leave it out, or run every agent on the same "
                "tasks and seeds."
            )
    return keys


def _beaten_by(entries: list[_Entry], metric: Metric) -> list[list[str]]:
    """Returns, for each of the sorted entries, the ids of the runs that are shown to be better.

    In each test, the lower run is given the episodes that its agent did not itself fail.
    """
    wins = [{n for n, e in enumerate(entry.episodes) if succeeded(e, metric)} for entry in entries]
    chances = [
        {n for n, e in enumerate(entry.episodes) if may_have_succeeded(e, metric)}
        for entry in entries
    ]
    matches = list(combinations(range(len(entries)), 2))
    p_values = []
    for upper, lower in matches:
        ahead, behind = len(wins[upper] - chances[lower]), len(chances[lower] - wins[upper])
        p_values.append(exact_p_value(ahead, behind) if ahead > behind else 1.0)
    beaten_by: list[list[str]] = [[] for _ in entries]
    for (upper, lower), is_shown in zip(matches, significant_by_holm(p_values), strict=True):
        if is_shown:
            beaten_by[lower].append(entries[upper].run.run_id)
    return beaten_by


def _row(entry: _Entry, rank: int, beaten_by: list[str], with_cup: bool) -> Row:
    episodes = entry.episodes
    total = len(episodes)
    tasks = entry.run.folder.plan.tasks_by_name

    def interval(metric: Metric) -> tuple[float, float]:
        return clustered_interval(
            [(cluster_of(tasks[e.task_name]), succeeded(e, metric)) for e in episodes]
        )

    usage = Usage.total(episode.usage for episode in episodes)
    return Row(
        run_id=entry.run.run_id,
        agent=entry.run.agent,
        model=entry.run.model,
        rank=rank,
        beaten_by=beaten_by,
        score=entry.score("success"),
        pass_rate=rate(entry.score("success"), total),
        pass_rate_ci95=interval("success"),
        strict_pass_rate=rate(entry.score("strict"), total),
        strict_pass_rate_ci95=interval("strict"),
        cup_rate=rate(entry.score("cup"), total) if with_cup else None,
        cup_rate_ci95=interval("cup") if with_cup else None,
        usage=usage,
        cost_usd=usage.cost_usd,
        seconds=round(sum(e.agent_seconds + e.environment_seconds for e in episodes), 3),
        steps=sum(episode.steps for episode in episodes),
    )


def _task_rows(entries: list[_Entry], metric: Metric) -> list[TaskRow]:
    plays = Counter(episode.task_name for episode in entries[0].episodes)
    passes = [
        Counter(e.task_name for e in entry.episodes if succeeded(e, metric)) for entry in entries
    ]
    return [
        TaskRow(task_name=name, episodes=count, passed=[each[name] for each in passes])
        for name, count in plays.items()
    ]


def _setting_warnings(entries: list[_Entry]) -> list[str]:
    first, *others = entries
    changed = [
        change.setting
        for other in others
        for change in changed_plans(
            first.run.folder.plan, first.episodes, other.run.folder.plan, other.episodes
        )
    ]
    if not changed:
        return []
    names = clip(", ".join(dict.fromkeys(changed)), 300)
    return [f"More than the agent differs, and may explain the order: {names}."]


def _run_warnings(entry: _Entry, metric: Metric) -> list[str]:
    run = entry.run
    warnings = list(run.damage_warnings)
    if not run.is_finished:
        warnings.insert(
            0, f"It has not finished, so what it has not played counts for no run. {run.reason}"
        )
    if left_out := len(run.played) - len(entry.episodes):
        warnings.append(f"Left out: {counted(left_out, 'episode')} that not every run played.")
    for outcome, advice in NOT_THE_AGENTS_FAULT.items():
        if count := sum(episode.outcome is outcome for episode in entry.episodes):
            warnings.append(f"Counted as failed: {counted(count, 'episode')} {advice}.")
    if undecided := undecided_warning(entry.episodes, metric):
        warnings.append(f"Counted as failed: {undecided}.")
    return [f"{run.run_id}: {warning}".strip() for warning in warnings]
