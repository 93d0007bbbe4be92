"""The Check class, which every kind of check extends, and the probes that record its evidence."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from green_service.grading.reading.text import holds
from green_service.grading.reading.values import as_text, is_same, shown
from green_service.records.episode import EpisodeRecord, MissingProbe, Step
from green_service.records.task import Spec
from green_service.records.verdict import Verdict
from green_service.sites import Site
from webassay.text import clip

if TYPE_CHECKING:
    from playwright.sync_api import Page


def as_list(value: Any) -> Any:
    """Returns a list as it is, and puts any other value in a list of its own."""
    return value if isinstance(value, list) else [value]


Text = Annotated[str, Field(pattern=r"\S")]
Texts = Annotated[
    list[Text],
    Field(min_length=1),
    BeforeValidator(as_list, json_schema_input_type=str | list[str]),
]
"""One text, or a list of them."""


def later_field(default: Any) -> Any:
    """Declares a field that a released check has gained. Unless it is set, no task's hash changes."""
    return Field(default, exclude_if=lambda value: value == default)


@dataclass(frozen=True)
class LiveEpisode:
    """What a probe may look at, in the worker, while an episode is being played."""

    page: "Page"
    sites: Mapping[str, Site]
    """The sites that are served to this episode, by name."""
    wait: Callable[[Awaitable[Any]], Any]
    """Returns an awaitable's result. Any other wait would stall the worker's other episodes."""


@dataclass(frozen=True)
class Probe:
    """Reads one value after each step, which is recorded under `name`."""

    name: str
    read: Callable[[LiveEpisode], JsonValue]
    url: str | None = None
    """An address to read in a tab that the agent never sees, in place of the agent's page."""


class Check(BaseModel, ABC):
    """Grades one thing about an episode, from its record alone. See docs/guides/extending.md.

    A subclass gives `kind` a default, which is its name in task files. There, a bare value is its
    first field, and HUD's arguments are its fields in order.
    """

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    kind: str

    @classmethod
    def parameters(cls) -> list[str]:
        """Returns the names of its fields, in the order in which a task file may give their values."""
        return [name for name in cls.model_fields if name != "kind"]

    @abstractmethod
    def grade(self, episode: EpisodeRecord) -> Verdict:
        """Returns the verdict. Its `score` is the share that was met, for partial credit."""

    def read(self, live: LiveEpisode) -> JsonValue:
        """Returns what to record after each step, for a check that has a probe of its own."""
        raise NotImplementedError

    def recorded(self, episode: EpisodeRecord, step: Step | None = None) -> Any:
        """Returns what `read` gave at a step, by default the last.

        If nothing was recorded there, this raises, and the verdict is undecided.
        """
        return episode.probe(self._probe_name(), step)

    def own_probes(self) -> list[Probe]:
        """Returns the probes that this check brings: by default `read`, if it is defined."""
        if type(self).read is Check.read:
            return []
        return [Probe(self._probe_name(), self.read)]

    def probes(self) -> list[str]:
        """Returns the built-in probes that `grade` needs. `browser/read/probes.py` lists them."""
        return []

    def answers(self) -> list[str]:
        """Returns what the agent is meant to find out. The audit checks that it is not told them."""
        return []

    def topics(self) -> list[list[str]]:
        """Returns each list of words that it looks for in the agent's questions to the user."""
        return []

    def with_parts(self) -> Iterator["Check"]:
        """Yields this check, and each one that it is made of."""
        yield self

    def without_actions(self, verdict: Verdict) -> Verdict:
        """Returns the verdict that stands for a driving agent, whose actions are not recorded."""
        return verdict

    def verdict(self, episode: EpisodeRecord) -> Verdict:
        """Returns the verdict of `grade`, or an undecided one if the record lacks its evidence."""
        try:
            verdict = self.grade(episode)
            if episode.was_driven:
                verdict = self.without_actions(verdict)
        except MissingProbe as missing:
            verdict = Verdict.unknown(str(missing))
        return verdict.model_copy(update={"kind": self.kind, "reason": clip(verdict.reason, 1000)})

    def spec(self) -> Spec:
        """Returns the check in the form in which a task stores it."""
        return self.model_dump(mode="json")

    def _probe_name(self) -> str:
        # Defaults are left out, so that a check can gain a field and still grade older runs.
        return f"{self.kind}:{self.model_dump_json(exclude_defaults=True)}"


NO_ACTIONS = Verdict.unknown("the agent drove the browser, so its actions are not on record")


class OnActions(Check):
    """A check on the agent's actions. It is undecided for a driving agent."""

    def without_actions(self, verdict: Verdict) -> Verdict:
        return NO_ACTIONS


class OnEveryStep(Check):
    """A check that passes if no step shows something.

    A driving agent's pages are only sampled, so it can fail such a check, and never pass it.
    """

    def without_actions(self, verdict: Verdict) -> Verdict:
        return NO_ACTIONS if verdict.passed else verdict


class Expecting(Check):
    """The base of the checks that compare one value with what the task expects of it."""

    equals: JsonValue = None
    contains: Texts | None = None

    def spec(self) -> Spec:
        # `equals: null` expects null, so an `equals` that was not given must not be stored as one.
        unset = set() if "equals" in self.model_fields_set else {"equals"}
        return self.model_dump(mode="json", exclude=unset)

    def compare(self, shapes: list[JsonValue], reason: str, *, is_something: bool) -> Verdict:
        """Returns the verdict on a value, given each shape in which a task may write it.

        If nothing is expected of it, the check passes when it `is_something`.
        """
        has_equals = "equals" in self.model_fields_set
        if not (has_equals or self.contains):
            return Verdict.of(is_something, reason)
        if has_equals and not any(is_same(self.equals, shape) for shape in shapes):
            return Verdict.of(False, f"{reason}, and not {shown(self.equals)}")
        text = as_text(shapes[0])
        if lacking := [t for t in self.contains or [] if not holds(text, t, is_data=True)]:
            return Verdict.of(False, f"{reason}, which lacks {', '.join(map(repr, lacking))}")
        return Verdict.of(True, reason)


def all_found(wanted: Sequence[str], missing: Sequence[str], where: str) -> Verdict:
    """Returns a verdict on a list of texts, scored by the share of them that was found."""
    verb, named = ("lacks", missing) if missing else ("has", wanted)
    reason = f"{where} {verb} {', '.join(map(repr, named))}"
    return Verdict(passed=not missing, score=1 - len(missing) / len(wanted), reason=reason)
