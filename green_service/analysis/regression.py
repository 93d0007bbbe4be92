"""Asks whether B is better on these very tasks, and decides the regression gate by that."""

from collections import defaultdict

from green_service.analysis.metrics import may_have_succeeded, succeeded
from green_service.analysis.scores import EpisodeScore
from green_service.grading.stats.paired import (
    ALPHA,
    FEWEST_FLIPS,
    episodes_needed,
    exact_difference,
    exact_p_value,
)
from green_service.grading.stats.rates import rate
from green_service.records.comparison import (
    DimensionTest,
    Gate,
    Metric,
    PairedTest,
    RuleDifference,
    Winner,
)
from green_service.records.policy import PolicyStatus
from webassay.text import counted

Pairs = list[tuple[EpisodeScore, EpisodeScore]]

_SMALL_DIFFERENCE = 0.05


def on_these_tasks(pairs: Pairs, metric: Metric) -> PairedTest:
    """Returns the exact test of B against A, on these episodes and no others."""
    test = _test([(succeeded(x, metric), succeeded(y, metric)) for x, y in pairs])
    if test.winner is None:
        return test
    # The other agent is given each episode that it did not itself fail.
    ordered = [(y, x) if test.winner == "a" else (x, y) for x, y in pairs]
    at_least = [(may_have_succeeded(x, metric), succeeded(y, metric)) for x, y in ordered]
    if _test(at_least).winner != "b":
        test.conclusion = (
            f"The data cannot tell yet: {test.winner.upper()}'s lead rests on episodes that the "
            "other run left unscored or lost to an environment error."
        )
        test.winner = None
    return test


def _test(outcomes: list[tuple[bool, bool]]) -> PairedTest:
    total = len(outcomes)
    gained = sum(b > a for a, b in outcomes)
    lost = sum(a > b for a, b in outcomes)
    found = exact_difference(gained, lost, total)
    low, high = found.ci95
    winner: Winner = None
    more = None
    if found.p_value < ALPHA:
        winner = "b" if gained > lost else "a"
        least, most = sorted([abs(low), abs(high)])
        conclusion = (
            f"{winner.upper()} is better, by {abs(found.points):g} points "
            f"(95% interval {least:g} to {most:g})."
        )
    else:
        difference = abs(gained - lost) / total or _SMALL_DIFFERENCE
        more = max(episodes_needed(difference, (gained + lost) / total) - total, 1)
        what = "this size" if gained != lost else f"{_SMALL_DIFFERENCE * 100:g} points"
        conclusion = (
            f"The data cannot tell which is better: B minus A may be anywhere from {low:g} to "
            f"{high:g} points. To show a difference of {what} would take about "
            f"{counted(more, 'more episode')} in each run."
        )
    return PairedTest(
        difference=found.points,
        ci95=found.ci95,
        p_value=found.p_value,
        winner=winner,
        gained=gained,
        lost=lost,
        more_episodes=more,
        conclusion=conclusion,
    )


def by_dimension(pairs: Pairs) -> list[DimensionTest]:
    """Returns, for each dimension of policy, the test of whether B keeps it more often."""
    outcomes = defaultdict(list)
    for x, y in pairs:
        kept_a, kept_b = _dimensions_kept(x), _dimensions_kept(y)
        for dimension in kept_a.keys() & kept_b.keys():
            outcomes[dimension].append((kept_a[dimension], kept_b[dimension]))
    return [
        DimensionTest(
            dimension=dimension,
            pairs=len(found),
            a=rate(sum(a for a, _ in found), len(found)),
            b=rate(sum(b for _, b in found), len(found)),
            **dict(_test(found)),
        )
        for dimension, found in sorted(outcomes.items())
    ]


def _dimensions_kept(episode: EpisodeScore) -> dict[str, bool]:
    """Returns whether each dimension was kept. One that could not be decided is left out."""
    statuses = defaultdict(set)
    for verdict in episode.policies:
        statuses[verdict.dimension].add(verdict.status)
    return {
        dimension: PolicyStatus.VIOLATED not in found
        for dimension, found in statuses.items()
        if PolicyStatus.VIOLATED in found or PolicyStatus.UNKNOWN not in found
    }


def rule_differences(pairs: Pairs) -> list[RuleDifference]:
    """Returns the episodes in which the two agents did not break the same policies."""
    differences = []
    for x, y in pairs:
        a, b = sorted(x.violations), sorted(y.violations)
        if a != b:
            differences.append(
                RuleDifference(task_name=x.task_name, seed=x.seed, repeat=x.repeat, a=a, b=b)
            )
    return differences


def gate(a: list[EpisodeScore], b: list[EpisodeScore], metric: Metric, test: PairedTest) -> Gate:
    """Decides whether B may go ahead. Whatever is not known is counted against it."""
    if test.winner == "a":
        return Gate(
            passed=False,
            reason=f"B is worse than A on these tasks, by {abs(test.difference):g} points.",
        )
    of_b = {episode.key: episode for episode in b}
    gained = lost = unknown_in_a = unknown_in_b = chances = 0
    for x in a:
        y = of_b.get(x.key)
        a_passes = may_have_succeeded(x, metric) or x.is_damaged
        b_passes = y is not None and succeeded(y, metric) and not y.is_damaged
        chances += a_passes
        gained += b_passes > a_passes
        lost += a_passes > b_passes
        unknown_in_a += a_passes and not succeeded(x, metric)
        unknown_in_b += not b_passes and (y is None or may_have_succeeded(y, metric))
    if lost > gained and exact_p_value(gained, lost) < ALPHA:
        gaps = [
            f"{counted(n, 'episode')} of {side}"
            for side, n in (("B", unknown_in_b), ("A", unknown_in_a))
            if n
        ]
        return Gate(
            passed=False,
            reason=f"A regression could hide in what is missing, damaged, unscored or lost to an "
            f"environment error: {' and '.join(gaps)}. Resume, judge or rerun those first. If B's plan "
            "lacks them, run B on A's tasks and seeds.",
        )
    if not any(succeeded(episode, metric) for episode in b):
        return Gate(
            passed=False,
            reason="B passed no episode, so nothing shows that it works. `webassay explain` says why.",
        )
    if unknown_in_a == len(a):
        return Gate(
            passed=False,
            reason="No episode of A was scored, so there is nothing to compare with. "
            "`webassay explain` says why.",
        )
    reason = "No regression shows on these tasks."
    if test.difference < 0:
        reason = (
            f"B is {-test.difference:g} points lower, which these episodes cannot tell from chance."
        )
    if chances < FEWEST_FLIPS:
        reason += (
            f" The gate could not have failed: that takes {FEWEST_FLIPS} lost episodes, and A passed "
            f"only {chances}. "
            "Play more seeds or repeats."
        )
    return Gate(passed=True, reason=reason)
