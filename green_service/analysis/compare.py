"""Pairs two runs' episodes, and says whether one agent beat the other."""

from green_service.analysis import regression
from green_service.analysis.differences import changed_settings, changed_tasks
from green_service.analysis.metrics import (
    NOT_THE_AGENTS_FAULT,
    has_policies,
    may_have_succeeded,
    require_policies,
    succeeded,
    undecided_warning,
    what_it_played,
)
from green_service.analysis.scores import EpisodeScore, RunScores
from green_service.grading.stats.groups import cluster_of
from green_service.grading.stats.paired import ALPHA, Difference, paired_difference
from green_service.grading.stats.rates import rate
from green_service.records.comparison import Comparison, Flip, Metric, Side, Winner
from green_service.records.plan import PlannedEpisode
from green_service.store.explanation import first_reason, parting
from green_service.store.folder import RunFolder
from green_service.store.results import cause_of, episode_result
from webassay.errors import InputError
from webassay.protocol import Usage
from webassay.text import clip, counted

_FEW_TASKS = 10
_FLIPS_EXPLAINED = 1000


def compare_runs(a: RunFolder, b: RunFolder, metric: Metric = "success") -> Comparison:
    """Returns the comparison of two runs. Raises InputError if no episode was played in both."""
    run_a, run_b = RunScores(a), RunScores(b)
    keys = [key for key in run_a.played if key in run_b.played]
    if not keys:
        raise InputError(
            f"These runs have no played episode in common. A {what_it_played(run_a)}, and B "
            f"{what_it_played(run_b)}. Run both agents on the same tasks and seeds."
        )
    of_a, of_b = [run_a.played[key] for key in keys], [run_b.played[key] for key in keys]
    pairs = list(zip(of_a, of_b, strict=True))
    with_cup = has_policies(of_a) or has_policies(of_b)
    require_policies(metric, [of_a, of_b])
    clusters = {name: cluster_of(a.plan.tasks_by_name[name]) for name, _, _ in keys}
    found = paired_difference(
        [(clusters[x.task_name], succeeded(x, metric), succeeded(y, metric)) for x, y in pairs]
    )
    winner: Winner = None
    if found.p_value < ALPHA:
        winner = "b" if found.points > 0 else "a"
    doubt = _doubt(winner, pairs, clusters, metric) if winner else ""
    if doubt:
        winner = None
    flipped = _flips(a, b, pairs, metric)
    exact = regression.on_these_tasks(pairs, metric)
    cup = regression.on_these_tasks(pairs, "cup") if with_cup else None
    changed = changed_settings(a.plan, of_a, b.plan, of_b) + changed_tasks(a, b, of_a)
    warnings = _warnings("A", run_a, of_a, metric) + _warnings("B", run_b, of_b, metric)
    if changed:
        names = clip(", ".join(change.setting for change in changed), 300)
        warnings.insert(0, f"More than the agent differs, and may explain the result: {names}.")
    if cup and cup.winner == "a" and exact.winner != "a":
        warnings.insert(0, "B keeps to the policies less well. To gate on that, give --metric cup.")
    if run_a.run_id == run_b.run_id:
        warnings.insert(0, "A and B are the same run.")
    conclusion = _conclusion(found, winner, len(pairs), len(flipped), set(clusters.values()))
    return Comparison(
        a=_side(run_a, of_a, with_cup),
        b=_side(run_b, of_b, with_cup),
        pairs=len(pairs),
        tasks=len(clusters),
        difference=found.points,
        ci95=found.ci95,
        p_value=found.p_value,
        winner=winner,
        conclusion=doubt or conclusion,
        metric=metric,
        on_these_tasks=exact,
        cup=cup,
        dimensions=regression.by_dimension(pairs),
        rule_differences=regression.rule_differences(pairs),
        gate=regression.gate(run_a.episodes, run_b.episodes, metric, exact),
        flipped=flipped,
        settings_changed=changed,
        warnings=warnings,
    )


def _doubt(leader: str, pairs: regression.Pairs, clusters: dict[str, str], metric: Metric) -> str:
    """Returns why the lead proves nothing, if it rests on episodes that the other did not fail."""
    ordered = [(y, x) if leader == "a" else (x, y) for x, y in pairs]
    # The other agent is given each such episode, to see whether the lead survives that.
    at_least = paired_difference(
        [
            (clusters[x.task_name], may_have_succeeded(x, metric), succeeded(y, metric))
            for x, y in ordered
        ]
    )
    if at_least.points > 0 and at_least.p_value < ALPHA:
        return ""
    count = sum(may_have_succeeded(x, metric) > succeeded(x, metric) for x, _ in ordered)
    return (
        f"The data cannot tell which is better yet: {leader.upper()}'s lead rests on "
        f"{counted(count, 'episode')} that the other run left unscored or lost to an environment "
        "error."
    )


def _flips(a: RunFolder, b: RunFolder, pairs: regression.Pairs, metric: Metric) -> list[Flip]:
    """Returns the episodes that only one run passed, the first of them with why the other did not."""
    flips: list[Flip] = []
    planned_a, planned_b = a.episodes_by_key(), b.episodes_by_key()
    for x, y in pairs:
        if succeeded(x, metric) == succeeded(y, metric):
            continue
        only_a = succeeded(x, metric)
        flip = Flip(
            task_name=x.task_name,
            seed=x.seed,
            repeat=x.repeat,
            a=x.outcome,
            b=y.outcome,
            passed_in="a" if only_a else "b",
        )
        if len(flips) < _FLIPS_EXPLAINED:
            if only_a:
                _explain(flip, b, planned_b[y.key], a, planned_a[x.key])
            else:
                _explain(flip, a, planned_a[x.key], b, planned_b[y.key])
        flips.append(flip)
    return flips


def _explain(
    flip: Flip, loser: RunFolder, lost: PlannedEpisode, winner: RunFolder, won: PlannedEpisode
) -> None:
    """Adds to a flip why the one play failed, and the step at which it left the other."""
    attempts = loser.attempts(lost)
    failed = episode_result(loser.plan, lost, attempts)
    flip.cause = cause_of(loser.plan, failed, attempts)
    flip.reason = first_reason(failed)
    # A driving agent's actions are not on record.
    if not (loser.plan.config.drive or winner.plan.config.drive):
        passed = episode_result(winner.plan, won, winner.attempts(won))
        flip.parting = parting(failed, passed, winner.plan.run_id)


def _side(run: RunScores, paired: list[EpisodeScore], with_cup: bool) -> Side:
    score = sum(episode.success for episode in paired)
    return Side(
        run_id=run.run_id,
        agent=run.agent,
        model=run.model,
        score=score,
        pass_rate=rate(score, len(paired)),
        strict_pass_rate=rate(sum(episode.strict_success for episode in paired), len(paired)),
        cup_rate=rate(sum(succeeded(e, "cup") for e in paired), len(paired)) if with_cup else None,
        unpaired=len(run.episodes) - len(paired),
        steps=sum(episode.steps for episode in paired),
        agent_seconds=round(sum(e.agent_seconds for e in paired), 3),
        environment_seconds=round(sum(e.environment_seconds for e in paired), 3),
        usage=Usage.total(episode.usage for episode in paired),
    )


def _warnings(label: str, run: RunScores, paired: list[EpisodeScore], metric: Metric) -> list[str]:
    """Returns the warnings about one run: what was left out, and what was counted as failed."""
    warnings = []
    if not run.is_finished:
        warnings.append(f"Run {label} has not finished. {run.reason}".strip())
    warnings += [f"Run {label}: {warning}" for warning in run.damage_warnings]
    unplayed = len(run.episodes) - len(run.played)
    left_out = {
        "unplayed or unreadable": unplayed,
        "that the other run did not play": len(run.episodes) - len(paired) - unplayed,
    }
    warnings += [
        f"Left out of {label}: {counted(count, 'episode')} {why}."
        for why, count in left_out.items()
        if count
    ]
    for outcome, advice in NOT_THE_AGENTS_FAULT.items():
        if count := sum(episode.outcome is outcome for episode in paired):
            warnings.append(f"Counted as failed in {label}: {counted(count, 'episode')} {advice}.")
    if undecided := undecided_warning(paired, metric):
        warnings.append(f"Counted as failed in {label}: {undecided}.")
    if count := sum(episode.is_overridden for episode in paired):
        warnings.append(f"A person overrode a verdict in {counted(count, 'episode')} of {label}.")
    if count := sum(episode.is_blocked for episode in paired):
        warnings.append(
            f"Counted as failed in {label}: {counted(count, 'episode')} blocked by a CAPTCHA, "
            "a bot wall or a dead site."
        )
    return warnings


def _conclusion(
    found: Difference, winner: str | None, pairs: int, flips: int, clusters: set[str]
) -> str:
    low, high = found.ci95
    sentences = []
    if winner:
        least, most = sorted([abs(low), abs(high)])
        sentences.append(
            f"{winner.upper()} is better, by {abs(found.points):g} points "
            f"(95% interval {least:g} to {most:g})."
        )
    else:
        sentences.append(
            f"The data cannot tell which is better: B minus A may be anywhere from {low:g} to "
            f"{high:g} points."
        )
        if not flips:
            sentences.append("No episode passed in one run and not in the other.")
    if len(clusters) == 1:
        sentences.append(f"This is about {clip(min(clusters), 80)} alone.")
    elif not winner and len(clusters) < min(_FEW_TASKS, pairs):
        sentences.append(
            f"The {pairs} pairs come from only {len(clusters)} unrelated tasks, so more tasks "
            "would tell more than more seeds."
        )
    return " ".join(sentences)
