"""The base of all checks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from green_service.records.episode import EpisodeRecord, MissingProbe
from green_service.records.task import Spec
from green_service.records.verdict import Verdict
from webassay.text import clip

Text = Annotated[str, Field(pattern=r"\S")]
Texts = Annotated[
    list[Text],
    Field(min_length=1),
    BeforeValidator(
        lambda v: v if isinstance(v, list) else [v], json_schema_input_type=str | list[str]
    ),
]
"""One text, or a list of them."""


class Check(BaseModel, ABC):
    """A subclass with a new `kind`, in any module of `grading/checks/`, is a new check.

    In a task file, a bare value is its first field, and HUD's arguments are its fields in order.
    """

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    kinds: ClassVar[dict[str, type["Check"]]] = {}

    kind: str

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if isinstance(kind := cls.model_fields["kind"].default, str):
            Check.kinds[kind] = cls

    @abstractmethod
    def grade(self, episode: EpisodeRecord) -> Verdict:
        """Its `score` is the share that was met, which counts where partial credit is on."""

    def probes(self) -> list[str]:
        """What the worker must record for `grade`. See `browser/probes.py` for the names."""
        return []

    def answers(self) -> list[str]:
        """What the agent is meant to find out. The audit looks for these in what it is told."""
        return []

    def without_actions(self, verdict: Verdict) -> Verdict:
        """What is left of its verdict when the record holds samples in place of actions."""
        return verdict

    def verdict(self, episode: EpisodeRecord) -> Verdict:
        try:
            verdict = self.grade(episode)
            verdict = self.without_actions(verdict) if episode.was_driven else verdict
        except MissingProbe as missing:
            verdict = Verdict.unknown(str(missing))
        return verdict.model_copy(update={"kind": self.kind, "reason": clip(verdict.reason, 1000)})

    def spec(self) -> Spec:
        return self.model_dump(mode="json")


NO_ACTIONS = Verdict.unknown("the agent drove the browser, so its actions are not on record")


class OnActions(Check):
    def without_actions(self, verdict: Verdict) -> Verdict:
        return NO_ACTIONS


class OnEveryStep(Check):
    """It passes if no step shows something. Samples can show that, but not its absence."""

    def without_actions(self, verdict: Verdict) -> Verdict:
        return NO_ACTIONS if verdict.passed else verdict


def all_found(wanted: Sequence[str], missing: Sequence[str], where: str) -> Verdict:
    """A verdict on a list, scored by the share of it that was found."""
    said = (
        f"lacks {', '.join(map(repr, missing))}"
        if missing
        else f"has {', '.join(map(repr, wanted))}"
    )
    return Verdict(
        passed=not missing, score=1 - len(missing) / len(wanted), reason=f"{where} {said}"
    )
