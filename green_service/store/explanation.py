"""Counts why a run's episodes failed: the causes, the errors and the failing checks."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeVar

from green_service.records.causes import (
    CauseCount,
    CheckCount,
    ErrorCount,
    Example,
    Explanation,
    Parting,
)
from green_service.records.plan import PlannedEpisode, RunState
from green_service.records.result import EpisodeResult, Result
from green_service.records.verdict import Outcome
from green_service.store.attempts import final_attempt
from green_service.store.damage import damage_warnings
from green_service.store.folder import RunFolder
from webassay.text import clip, counted

EXAMPLES = 5
_MOST_ROWS = 10
_PARTICULARS = re.compile(r"'[^']*'|\"[^\"]*\"|\d+")

Key = TypeVar("Key", bound=Hashable)
PassingPlays = dict[tuple[str, int], tuple[str, EpisodeResult]]
"""By task and seed: a run's id, and an episode of it that passed within the rules."""


@dataclass(frozen=True)
class _Finding:
    planned: PlannedEpisode
    episode: EpisodeResult
    text: str = ""


def explain(folder: RunFolder, result: Result, others: Sequence[Result] = ()) -> Explanation:
    """Returns why the run's episodes failed. Passing plays are looked for in `others` too."""
    passing = _passing_plays([result, *others])
    causes, errors, checks = defaultdict(list), defaultdict(list), defaultdict(list)
    for planned, episode in zip(folder.plan.episodes, result.episodes, strict=True):
        if episode.details.cause is None:
            continue
        causes[episode.details.cause].append(_Finding(planned, episode))
        for kind, error in _errors_in(folder, planned, episode).items():
            errors[kind].append(_Finding(planned, episode, error))
        for check, reason in _failed_checks(episode).items():
            checks[check].append(_Finding(planned, episode, reason))

    def examples(findings: list[_Finding]) -> list[Example]:
        return [_example(finding, passing) for finding in _varied(findings)]

    return Explanation(
        run_id=result.run_id,
        episodes=len(result.episodes),
        explained=sum(map(len, causes.values())),
        causes=[
            CauseCount(cause=cause, episodes=len(found), examples=examples(found))
            for cause, found in _commonest_first(causes)
        ],
        errors=[
            ErrorCount(error=found[0].text, episodes=len(found), examples=examples(found))
            for _, found in _commonest_first(errors)[:_MOST_ROWS]
        ],
        checks=[
            CheckCount(
                check=check, reason=found[0].text, episodes=len(found), examples=examples(found)
            )
            for check, found in _commonest_first(checks)[:_MOST_ROWS]
        ],
        warnings=_warnings(result),
    )


def parting(failed: EpisodeResult, passed: EpisodeResult, passing_run: str) -> Parting | None:
    """Returns where two plays part, or None if they took the same actions."""
    pairs = zip_longest(failed.details.action_history, passed.details.action_history)
    for step, (action, passing_action) in enumerate(pairs, start=1):
        if action != passing_action:
            return Parting(
                step=step,
                action="(no action)" if action == "" else clip(action or "", 200),
                passing_action=clip(passing_action or "", 200),
                passing_run=passing_run,
                passing_repeat=passed.repeat,
            )
    return None


def first_reason(failed: EpisodeResult) -> str:
    """Returns the error that ended an episode, or else what its first failed check or policy said."""
    if failed.error:
        return _first_line(failed.error)
    return next(iter(_failed_checks(failed).values()), "")


def _passing_plays(results: Sequence[Result]) -> PassingPlays:
    plays: PassingPlays = {}
    for result in results:
        for episode in result.episodes:
            # A driving agent's actions are not on record.
            if episode.success and not episode.violations and not result.drive:
                plays.setdefault((episode.task_name, episode.seed), (result.run_id, episode))
    return plays


def _example(finding: _Finding, passing: PassingPlays) -> Example:
    example = Example(**finding.planned.model_dump())
    if found := passing.get((example.task_name, example.seed)):
        run_id, passed = found
        example.parting = parting(finding.episode, passed, run_id)
    return example


def _varied(findings: list[_Finding]) -> list[_Finding]:
    """Returns a few of the findings, from as many different tasks as there are."""
    by_task = defaultdict(list)
    for finding in findings:
        by_task[finding.planned.task_name].append(finding)
    rounds = zip_longest(*(found[:EXAMPLES] for found in by_task.values()))
    return [finding for each in rounds for finding in each if finding][:EXAMPLES]


def _commonest_first(groups: dict[Key, list[_Finding]]) -> list[tuple[Key, list[_Finding]]]:
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def _errors_in(
    folder: RunFolder, planned: PlannedEpisode, episode: EpisodeResult
) -> dict[str, str]:
    """Returns an episode's errors, by what is left of each without its numbers and names."""
    attempt = final_attempt(folder.attempts(planned))
    steps = attempt.steps() if attempt else []
    errors: dict[str, str] = {}
    for error in [*(step.error for step in steps), episode.error]:
        if error:
            first_line = _first_line(error)
            errors.setdefault(_PARTICULARS.sub("", first_line), first_line)
    return errors


def _first_line(error: str) -> str:
    return clip(error.splitlines()[0], 200)


def _failed_checks(episode: EpisodeResult) -> dict[str, str]:
    """Returns what each failed check and each broken policy said, by its name."""
    details = episode.details
    verdicts = [*details.verdicts, *(judgement.verdict for judgement in details.judgements)]
    failed = {
        v.kind: v.reason for v in verdicts if v.passed is False and not episode.strict_success
    }
    failed |= {f"policy {broken.policy}": broken.evidence for broken in episode.violations or []}
    return {name: clip(reason, 200) for name, reason in failed.items()}


def _warnings(result: Result) -> list[str]:
    warnings = []
    if result.state is not RunState.FINISHED:
        unplayed = counted(result.outcomes[Outcome.CANCELED], "unplayed episode")
        warnings.append(f"The run has not finished, and has {unplayed}. {result.reason}".strip())
    if unscored := result.outcomes[Outcome.UNSCORED]:
        warnings.append(
            f"No cause is given for {counted(unscored, 'unscored episode')}. Judge or grade the run."
        )
    return warnings + damage_warnings(result)
