"""Checks that combine other checks. One that rests on an undecided part is undecided too."""

from collections.abc import Iterator
from functools import cached_property
from statistics import fmean
from typing import Literal, Self

from pydantic import Field, model_validator

from green_service.grading.check import Check, Probe
from green_service.grading.checks import check_from
from green_service.grading.checks.code import Python
from green_service.grading.checks.effects import Script
from green_service.records.episode import EpisodeRecord
from green_service.records.task import Spec
from green_service.records.verdict import Verdict, all_pass


class Combination(Check):
    """The base of the checks that are made of others."""

    checks: list[Spec] = Field(min_length=1)

    @cached_property
    def parts(self) -> list[Check]:
        return [check_from(spec) for spec in self.checks]

    def probes(self) -> list[str]:
        return [probe for part in self.parts for probe in part.probes()]

    def own_probes(self) -> list[Probe]:
        return [probe for part in self.parts for probe in part.own_probes()]

    def answers(self) -> list[str]:
        return [answer for part in self.parts for answer in part.answers()]

    def with_parts(self) -> Iterator[Check]:
        yield self
        for part in self.parts:
            yield from part.with_parts()

    def verdicts(self, episode: EpisodeRecord) -> tuple[list[Verdict], str]:
        """Returns each part's verdict, and all their reasons in one text."""
        verdicts = [part.verdict(episode) for part in self.parts]
        return verdicts, "; ".join(verdict.reason for verdict in verdicts)

    def none_held(self, episode: EpisodeRecord, reason: str) -> Verdict:
        """Returns the pass for parts that all failed, unless a script among them never worked."""
        for check in self.with_parts():
            if isinstance(check, Script) and check.always_threw(episode):
                return Verdict.unknown(
                    "the script may be mistyped, since it never gave a value (use ?. for what may be "
                    f"absent): {check.verdict(episode).reason}"
                )
        return Verdict.of(True, reason)


class OverSteps(Combination):
    """The base of the checks that put others to every step."""

    @model_validator(mode="after")
    def _holds_no_function(self) -> Self:
        if any(isinstance(check, Python) for check in self.with_parts()):
            raise ValueError("a python check runs once, and can look at episode.steps by itself")
        return self


class All(Combination):
    """Passes when every one does."""

    kind: Literal["all"] = "all"

    def grade(self, episode: EpisodeRecord) -> Verdict:
        verdicts, reason = self.verdicts(episode)
        return Verdict(
            step=min((v.step for v in verdicts if v.step is not None), default=None),
            dormant=all(verdict.dormant for verdict in verdicts),
            passed=all_pass(verdicts),
            score=fmean(v.score for v in verdicts),
            reason=reason,
        )


class AnyOf(Combination):
    """Passes when at least one does."""

    kind: Literal["any"] = "any"

    def grade(self, episode: EpisodeRecord) -> Verdict:
        verdicts, reason = self.verdicts(episode)
        answers = {verdict.passed for verdict in verdicts}
        is_undecided = None in answers and True not in answers
        passed = None if is_undecided else True in answers
        return Verdict(passed=passed, score=max(v.score for v in verdicts), reason=reason)


class Not(AnyOf):
    """Passes when none does."""

    kind: Literal["not"] = "not"  # type: ignore[assignment]

    def answers(self) -> list[str]:
        return []

    def grade(self, episode: EpisodeRecord) -> Verdict:
        inner = super().grade(episode)
        if inner.passed is None:
            return inner
        if inner.passed:
            return Verdict.of(False, inner.reason)
        return self.none_held(episode, inner.reason)
