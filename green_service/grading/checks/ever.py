"""The check that something held at some moment of an episode."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, Self

from pydantic import model_validator

from green_service.grading.check import NO_ACTIONS, Check
from green_service.grading.checks.logic import All, AnyOf, Combination, OverSteps
from green_service.grading.checks.page import Glimpse, OnPage, OnSelector
from green_service.records.episode import EpisodeRecord, MissingProbe, Step
from green_service.records.verdict import Verdict, all_pass

_ONLY_PLAYWRIGHT_READS = re.compile(
    r"""^(?!xpath=)[\w-]+=|^["']| >> |:visible\b"""
    r"|:(?:has-text|text(?:-is|-matches)?|nth-match|near|above|below|left-of|right-of)\("
)


class Ever(OverSteps):
    """Passes when each of the checks held at some time after the set-up, even if it no longer does.

    A check on the page's text, elements or address also sees what came and went between two steps.
    """

    kind: Literal["ever"] = "ever"

    @model_validator(mode="after")
    def _can_watch_its_selectors(self) -> Self:
        for check in self.with_parts():
            if isinstance(check, OnSelector) and _ONLY_PLAYWRIGHT_READS.search(check.selector):
                raise ValueError(
                    f"{check.selector!r} is Playwright's own kind of selector, which cannot be "
                    "watched between steps. Use CSS, XPath or page_contains"
                )
        return self

    @property
    def watched(self) -> list[Check]:
        """The checks for which the pages are watched between the steps."""
        return [watched for part in self.parts for watched in _watched_in(part)]

    def probes(self) -> list[str]:
        return super().probes() + (["glimpses"] if self.watched else [])

    def without_actions(self, verdict: Verdict) -> Verdict:
        """A driving agent's pages are only sampled, so what is not watched may have been missed."""
        is_all_watched = all(map(_can_be_watched, self.parts))
        return verdict if verdict.passed or is_all_watched else NO_ACTIONS

    def grade(self, episode: EpisodeRecord) -> Verdict:
        verdicts = [_at_any_time(part, episode) for part in self.parts]
        return Verdict(
            passed=all_pass(verdicts),
            score=sum(verdict.score for verdict in verdicts) / len(verdicts),
            reason="; ".join(verdict.reason for verdict in verdicts),
        )


def is_met_in(check: Check, glimpse: Glimpse) -> bool:
    """Returns whether what a page showed between two steps meets a check that is watched."""
    if isinstance(check, Combination):
        met = [is_met_in(part, glimpse) for part in check.parts]
        return all(met) if isinstance(check, All) else any(met)
    return isinstance(check, OnPage) and check.is_met_in(glimpse)


def _can_be_watched(check: Check) -> bool:
    return all(
        isinstance(part, OnPage) or type(part) in (All, AnyOf) for part in check.with_parts()
    )


def _watched_in(check: Check) -> Iterator[Check]:
    if _can_be_watched(check):
        yield check
    elif type(check) is AnyOf:
        for part in check.parts:
            yield from _watched_in(part)


def _at_any_time(check: Check, episode: EpisodeRecord) -> Verdict:
    undecided = None
    last = "the agent took no step"
    for step in episode.steps[1:]:
        verdict = check.verdict(replace(episode, steps=episode.steps[: step.index + 1]))
        if verdict.passed:
            return Verdict.of(True, f"at step {step.index}, {verdict.reason}")
        try:
            if _was_glimpsed(check, episode, step):
                return Verdict.of(True, f"{check.kind} held for a moment, up to step {step.index}")
        except MissingProbe as missing:
            verdict = Verdict.unknown(str(missing))
        if verdict.passed is None:
            undecided = verdict
        last = f"at the end, {verdict.reason}"
    return undecided or Verdict.of(False, f"it never held: {last}")


def _was_glimpsed(check: Check, episode: EpisodeRecord, step: Step) -> bool:
    return any(
        is_met_in(watched, glimpse)
        for watched in _watched_in(check)
        for glimpse in episode.probe("glimpses", step)
    )
