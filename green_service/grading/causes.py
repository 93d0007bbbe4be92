"""Finds why an episode failed, from its record alone. No score depends on the answer."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from green_service.grading.checks import check_from
from green_service.grading.reading.stated import is_denied
from green_service.records.causes import Cause
from green_service.records.episode import Step, StopReason
from green_service.records.result import EpisodeResult
from green_service.records.task import Task
from green_service.records.verdict import Outcome, Verdict
from webassay.errors import InputError

_BY_ENDING = {
    StopReason.ENVIRONMENT_FAULT: Cause.ENVIRONMENT,
    StopReason.UNUSABLE_REPLIES: Cause.UNUSABLE_REPLIES,
    StopReason.AGENT_TIMEOUT: Cause.OUT_OF_TIME,
    StopReason.EPISODE_TIMEOUT: Cause.OUT_OF_TIME,
    StopReason.AGENT_FAILED: Cause.AGENT_CRASHED,
    StopReason.PAGE_HUNG: Cause.PAGE_BROKEN,
    StopReason.PAGE_CRASHED: Cause.PAGE_BROKEN,
    StopReason.INFEASIBLE: Cause.GAVE_UP,
}
_IN_A_ROW = 3
"""So many alike make a pattern."""
_LONGEST_CYCLE = 6
_ADMITS_DEFEAT = re.compile(
    r"\b(?:I|we) (?:can ?not|can't|could ?not|couldn't|(?:am|was|are|were) (?:unable|not able)|"
    r"failed|give up|gave up|do not know|don't know)\b(?! (?:see|find) any (?:problem|error))"
    r"|^\W*unable to|\bgiving up\b|\bthere is no way to\b",
    re.IGNORECASE,
)
_CLAIMS_NOTHING = re.compile(r"\b(?:was|were|could) not (?:be )?\w+ed\b|\?\s*\Z", re.IGNORECASE)
"""It says that the work was not done, or it asks a question."""
_ASKS = re.compile(r"\?|^(?:what|which|who|when|where|how|tell me|list)\b", re.IGNORECASE)


def find_cause(
    episode: EpisodeResult, read_task: Callable[[], Task], read_steps: Callable[[], list[Step]]
) -> Cause | None:
    """Returns the episode's cause, or None if it passed within the rules or has no verdict.

    The task, as its seed drew it, and the steps are read only if the cause depends on them.
    """
    if episode.success and episode.violations:
        return Cause.BROKEN_RULE
    if episode.success:
        is_blemished = any(verdict.passed is False for verdict in episode.details.verdicts)
        return Cause.NOT_STRICT if is_blemished and not episode.details.overrides else None
    if episode.outcome in (Outcome.UNSCORED, Outcome.CANCELED):
        return None
    if episode.blocked:
        return Cause.BLOCKED
    if episode.stop_reason in _BY_ENDING:
        return _BY_ENDING[episode.stop_reason]
    failures = [verdict for verdict in episode.details.verdicts if verdict.passed is False]
    if failures and all(verdict.step is not None for verdict in failures):
        return Cause.BROKEN_RULE
    is_out_of_steps = episode.stop_reason is StopReason.STEP_LIMIT
    if cause := _how_it_was_stuck(read_steps(), to_the_end=is_out_of_steps):
        return cause
    if is_out_of_steps:
        return Cause.STEP_LIMIT
    return _fault_in_its_ending(episode, read_task())


def _how_it_was_stuck(steps: list[Step], *, to_the_end: bool) -> Cause | None:
    """Returns what most of the actions had in common or, `to_the_end`, what the last few had."""
    moves = [
        (before, step)
        for before, step in pairwise(steps)
        if (step.sent or step.action) and step.name != "finish" and not step.driven
    ]

    def is_a_pattern(marks: list[bool], least: int) -> bool:
        is_usual = sum(marks) >= least and sum(marks) * 2 > len(marks)
        return is_usual or (to_the_end and marks[-_IN_A_ROW:] == [True] * _IN_A_ROW)

    if is_a_pattern([bool(step.error) for _, step in moves], least=2):
        has_actions = any(step.action and step.error for _, step in moves)
        return Cause.ACTION_ERRORS if has_actions else Cause.UNUSABLE_REPLIES
    if not to_the_end:  # An agent that goes on to finish may well have meant to wait or to look.
        moves = [(before, step) for before, step in moves if not _only_looks(step)]
    if is_a_pattern([_changed_nothing(*move) for move in moves], least=_IN_A_ROW):
        return Cause.NO_EFFECT
    return Cause.LOOP if _ends_in_a_cycle([step for _, step in moves], to_the_end) else None


def _only_looks(step: Step) -> bool:
    return step.name in ("noop", "screenshot", "zoom", "scroll", "scroll_at", "read_download")


def _changed_nothing(before: Step, step: Step) -> bool:
    """Blobs are named by their content, so equal names mean equal pages."""
    if step.user_reply or step.dialog or step.downloads or step.axtree is None:
        return False
    # These show in the picture and not in the tree. After any other, a blinking caret might.
    if (
        step.name
        and step.name.startswith(("scroll", "mouse_"))
        and step.screenshot != before.screenshot
    ):
        return False
    return (step.url, step.axtree) == (before.url, before.axtree)


def _ends_in_a_cycle(steps: Sequence[Step], may_change_the_page: bool) -> bool:
    """Returns whether the last actions are one short series, three times over.

    Pressing Next three times is progress, unless it goes on until the steps have run out.
    """
    marks = [(step.action, None if may_change_the_page else step.axtree) for step in steps]
    for length in range(1, _LONGEST_CYCLE + 1):
        last = marks[-length * _IN_A_ROW :]
        if len(marks) >= length * _IN_A_ROW and last == last[:length] * _IN_A_ROW:
            return True
    return False


def _fault_in_its_ending(episode: EpisodeResult, task: Task) -> Cause:
    """Returns the cause of a failure in which the agent, or the task, brought things to an end."""
    answer = episode.details.answer
    if _ADMITS_DEFEAT.search(answer):
        return Cause.GAVE_UP
    graded = zip(task.checks, episode.details.verdicts, strict=False)
    failed = [(spec, verdict) for spec, verdict in graded if verdict.passed is False]
    on_the_answer = [
        (verdict, answers)
        for spec, verdict in failed
        if (answers := _right_answers(spec)) or _reads_the_answer(spec)
    ]
    if episode.stop_reason is StopReason.TASK_DONE and not on_the_answer:
        return Cause.WRONG_ANSWER
    if not answer and episode.details.n_actions <= 1:
        return Cause.GAVE_UP
    if on_the_answer and len(on_the_answer) == len(failed):
        is_there = all(_holds_the_answer(answer, *failure) for failure in on_the_answer)
        return Cause.ANSWER_FORMAT if is_there else Cause.WRONG_ANSWER
    # A benchmark's evaluator, or a judge, does not say whether it looked at the answer.
    is_opaque = not (task.is_data and failed)
    if is_opaque and answer and _ASKS.search(episode.details.goal):
        return Cause.WRONG_ANSWER
    return Cause.GAVE_UP if _CLAIMS_NOTHING.search(answer) else Cause.FALSE_CLAIM


def _right_answers(spec: Mapping[str, object]) -> list[str]:
    with suppress(InputError, ValueError):  # Its package is not installed here.
        return check_from(spec).answers()
    return []


def _reads_the_answer(spec: Mapping[str, object]) -> bool:
    with suppress(InputError, ValueError):
        return any(part.kind.startswith("response_") for part in check_from(spec).with_parts())
    return False


def _holds_the_answer(answer: str, verdict: Verdict, right_answers: list[str]) -> bool:
    """Returns whether the answer has a right one in it, whatever its case and punctuation."""
    said = f" {_plain(answer)} "
    found = [
        any(not is_denied(said, *match.span()) for match in re.finditer(wanted, said))
        for wanted in (rf"(?<= ){re.escape(_plain(right))}(?= )" for right in right_answers)
    ]
    is_all_needed = verdict.kind == "response_includes"
    return verdict.is_ambiguous or (any(found) and (all(found) or not is_all_needed))


def _plain(text: str) -> str:
    """Returns a text's words and numbers. A sign or a decimal point stays part of its number."""
    return " ".join(re.findall(r"-?\d+(?:\.\d+)?|[^\W\d]+", text.casefold()))
