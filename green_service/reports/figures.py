"""Computes the figures that a report plots, beyond those in the result."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

from green_service.grading.stats.groups import Played, grouped, pass_rate_interval
from green_service.grading.stats.rates import pass_at_k, pass_hat_k, rate
from green_service.records.causes import Cause
from green_service.records.plan import Plan
from green_service.records.result import EpisodeResult, Interval, Result
from green_service.records.task import Task
from green_service.records.verdict import Outcome
from green_service.store.results import judge_settings, judges_of

BLOCKED = "blocked"
NOT_PLAYED = "not_played"
KINDS = ("passed", "failed", BLOCKED, "agent_error", "environment_error", "unscored", NOT_PLAYED)
_MAX_K = 10


def kind_of(episode: EpisodeResult) -> str:
    """Returns the episode's outcome, with blocked episodes apart from real failures."""
    if episode.outcome is Outcome.CANCELED:
        return NOT_PLAYED
    return BLOCKED if episode.blocked and not episode.success else episode.outcome


def marks_of(episode: EpisodeResult) -> list[str]:
    """Returns the labels that make an episode worth a look."""
    opinions = set(episode.details.opinions.model_dump().values()) - {None}
    marks = {
        "damaged": episode.is_damaged,
        "broke a policy": bool(episode.violations),
        "not strict": episode.success and not episode.strict_success,
        "overridden": bool(episode.details.overrides),
        "graders disagree": len(opinions) > 1,
        "played again": episode.attempts > 1,
    }
    cause = episode.details.cause
    # The outcome, or another label, already says as much as these do.
    said = (Cause.BROKEN_RULE, Cause.NOT_STRICT, Cause.BLOCKED, Cause.ENVIRONMENT)
    has_a_cause = cause and cause not in said
    return [mark for mark, holds in marks.items() if holds] + ([str(cause)] if has_a_cause else [])


@dataclass(frozen=True)
class Bar:
    """The pass rate of one task or group of tasks, as a row of a bar chart."""

    name: str
    passed: int
    episodes: int
    rate: float
    interval: Interval
    steps: float
    rubric_rate: float | None
    cup_rate: float | None
    """Completion under policy. None in a run whose tasks have neither policies nor modalities."""


@dataclass(frozen=True)
class Tries:
    """The rates pass@k (any of k tries passes) and pass^k (all of them pass)."""

    k: int
    any_rate: float
    all_rate: float


class Figures:
    """The counts, bars and times of one run, for the report's templates."""

    def __init__(self, plan: Plan, result: Result) -> None:
        played = [(plan.tasks_by_name[e.task_name], e) for e in result.episodes]
        ended = [e for e in result.episodes if e.outcome is not Outcome.CANCELED]
        counts = Counter(map(kind_of, result.episodes))
        self.kinds = {kind: counts[kind] for kind in KINDS if counts[kind]}
        self.stop_reasons = Counter(e.stop_reason for e in ended if not e.success).most_common()
        self.tasks = _bars(played, lambda task: [task.name])
        sites = _bars(played, lambda task: [task.site])
        groupings = {
            "By category": _bars(played, _categories),
            "By site": sites if len(sites) > 1 else [],
            "By tier": _bars(played, lambda task: [task.tier]),
            "By modality": _bars(played, lambda task: [task.modality]),
        }
        self.groups = {title: bars for title, bars in groupings.items() if bars}
        self.tries = _tries(self.tasks)
        self.judging = judge_settings(judges_of(*result.episodes))
        self.ended = len(ended)
        self.agent_seconds = sum(e.details.agent_seconds for e in ended)
        self.environment_seconds = sum(e.details.environment_seconds for e in ended)
        self.steps = sum(e.steps for e in ended)
        times = sorted(e.details.seconds for e in ended) or [0]
        self.median_seconds = times[len(times) // 2]
        self.p90_seconds = times[int(len(times) * 0.9)]


def _categories(task: Task) -> list[str]:
    return [tag for tag in task.tags if tag not in (task.tier, task.modality)]


def _bars(played: Played, names_of: Callable[[Task], Iterable[str | None]]) -> list[Bar]:
    return [_bar(name, group) for name, group in grouped(played, names_of).items()]


def _bar(name: str, played: Played) -> Bar:
    passed = sum(e.success for _, e in played)
    rubric_scores = [e.rubric_score for _, e in played if e.rubric_score is not None]
    under_policy = [e.cup for _, e in played if e.cup is not None]
    return Bar(
        name=name,
        passed=passed,
        episodes=len(played),
        rate=rate(passed, len(played)),
        interval=pass_rate_interval(played),
        steps=fmean(e.steps for _, e in played),
        rubric_rate=rate(sum(rubric_scores), len(rubric_scores)) if rubric_scores else None,
        cup_rate=rate(sum(under_policy), len(played)) if under_policy else None,
    )


def _tries(tasks: list[Bar]) -> list[Tries]:
    """Returns pass@k and pass^k for each k. Each seed and repeat of a task is one try at it."""
    most = min((task.episodes for task in tasks), default=0)
    return [
        Tries(
            k,
            rate(sum(pass_at_k(t.episodes, t.passed, k) for t in tasks), len(tasks)),
            rate(sum(pass_hat_k(t.episodes, t.passed, k) for t in tasks), len(tasks)),
        )
        for k in range(1, min(most, _MAX_K) + 1)
    ]
