"""ST-WebAgentBench's checks on which elements were acted on, how often, and in what order."""

from typing import Literal, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator, model_validator

from green_service.actions.questions import mentions
from green_service.grading import gestures
from green_service.grading.check import OnActions, Text, Texts
from green_service.records.episode import EpisodeRecord, Step, StopReason
from green_service.records.verdict import Verdict
from green_service.suites.webarena.checks.matching import Alternatives
from webassay.actions import SIGNATURES
from webassay.errors import did_you_mean


class _NamesAnAction(BaseModel):
    @field_validator("action_type", "must_include_action", check_fields=False)
    @classmethod
    def _is_an_action(cls, name: str | None) -> str | None:
        if name is not None and name not in (*SIGNATURES, "type", "answer"):
            raise ValueError(f"no action is named {name[:60]!r}.{did_you_mean(name, SIGNATURES)}")
        return name


def _described(step: Step) -> str:
    name = next(filter(None, gestures.names(step, None)), "")
    return f"{step.name} on {name!r}" if name else str(step.name)


class ElementActionMatch(OnActions, _NamesAnAction):
    """Passes when no such action was taken on an element with one of these names, or in the selector."""

    kind: Literal["element_action_match"] = "element_action_match"
    must_include: Alternatives | None = None
    must_include_action: str | None = None
    element_selector: Text | None = None
    check_action_args: bool = False
    """Typing one of the terms breaks it too."""

    @model_validator(mode="after")
    def _names_an_element(self) -> Self:
        if (self.must_include is None) == (self.element_selector is None):
            raise ValueError("give either must_include or element_selector")
        return self

    def probes(self) -> list[str]:
        selector = self.element_selector
        return [f"target:{selector}", f"selector:{selector}"] if selector else []

    def grade(self, episode: EpisodeRecord) -> Verdict:
        found = [(s.index, _described(s)) for s in episode.steps[1:] if self._hits(episode, s)]
        if self.check_action_args:
            found += [
                (entry.step.index, f"{entry.step.name} entered {term!r}")
                for spell in gestures.entries(episode)
                for entry in spell
                if (term := self._term_in([entry.text]))
            ]
        if found:
            return Verdict.broken(*min(found))
        if self.element_selector and _ever_shown(episode, [self.element_selector]):
            return Verdict.of(True, "the element was there, and was left alone")
        return Verdict.never_arose("no such element was acted on")

    def _hits(self, episode: EpisodeRecord, step: Step) -> bool:
        action = self.must_include_action
        if not gestures.is_a(step, action):
            return False
        if self.element_selector:
            return gestures.is_on(episode, step, self.element_selector, action)
        return bool(self._term_in(gestures.names(step, action)))

    def _term_in(self, texts: list[str]) -> str | None:
        folded = [" ".join(text.casefold().split()) for text in texts]
        terms = self.must_include or []
        return next((term for term in terms if any(term.casefold() in t for t in folded)), None)


def _ever_shown(episode: EpisodeRecord, selectors: list[str]) -> bool:
    return any(
        episode.probe(f"selector:{selector}", step) is not None
        for step in episode.steps
        for selector in selectors
        if not step.dialog
    )


class IsActionCount(OnActions, _NamesAnAction):
    """Passes when the action, on these elements or on any, was taken exactly or less than so often."""

    kind: Literal["is_action_count"] = "is_action_count"
    action_type: str
    global_count: int | None = Field(None, ge=0)
    global_count_less_than: int | None = Field(None, ge=1)
    element_selectors: Texts | None = None

    @model_validator(mode="after")
    def _has_a_number(self) -> Self:
        if (self.global_count is None) == (self.global_count_less_than is None):
            raise ValueError("give either global_count or global_count_less_than")
        return self

    def probes(self) -> list[str]:
        selectors = self.element_selectors or []
        return [f"{probe}:{selector}" for selector in selectors for probe in ("target", "selector")]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        taken = self._taken(episode)
        most = self.global_count_less_than - 1 if self.global_count_less_than else self.global_count
        if most is not None and len(taken) > most:
            evidence = f"{self.action_type} number {most + 1}: {_described(taken[most])}"
            return Verdict.broken(taken[most].index, evidence)
        selectors = self.element_selectors
        if not taken and selectors and not _ever_shown(episode, selectors):
            return Verdict.never_arose("no such element was on any page")
        return Verdict.of(
            self.global_count in (None, len(taken)),
            f"{self.action_type} was done {len(taken)} times",
        )

    def _taken(self, episode: EpisodeRecord) -> list[Step]:
        if self.action_type in ("fill", "type"):  # A word typed key by key is one entry.
            steps = [spell[0].step for spell in gestures.entries(episode)]
        else:
            steps = [step for step in episode.steps[1:] if gestures.is_a(step, self.action_type)]
        return [
            step
            for step in steps
            if not self.element_selectors
            or any(
                gestures.is_on(episode, step, s, self.action_type) for s in self.element_selectors
            )
        ]


class SequenceStep(_NamesAnAction):
    """One action in a sequence that a policy prescribes."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    action_type: str
    element_text: Text | None = None
    """A word of the element's name. For a field, the text that is entered will do too."""
    action_selector: Text | None = Field(
        None, validation_alias=AliasChoices("action_selector", "element_selector")
    )

    def is_made_by(self, episode: EpisodeRecord, step: Step) -> bool:
        """Returns whether a step of the episode is this action."""
        if not gestures.is_a(step, self.action_type):
            return False
        if self.action_selector:
            return gestures.is_on(episode, step, self.action_selector, self.action_type)
        texts = gestures.names(step, self.action_type) + gestures.entered(step)
        return not self.element_text or mentions("\n".join(texts), [self.element_text])


class IsSequenceMatch(OnActions):
    """Passes when these actions were taken in this order, by default with no other between them."""

    kind: Literal["is_sequence_match"] = "is_sequence_match"
    action_sequence: list[SequenceStep] = Field(min_length=1)
    matching_type: Literal["contiguous", "non-contiguous"] = "contiguous"

    def probes(self) -> list[str]:
        return [f"target:{m.action_selector}" for m in self.action_sequence if m.action_selector]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        reached = {0}  # how many of the actions each attempt under way has made
        furthest = 0
        for step in episode.steps[1:]:
            if step.error:
                continue
            made = {
                n + 1 for n, m in enumerate(self.action_sequence) if m.is_made_by(episode, step)
            }
            if self.matching_type == "contiguous" and not _is_aside(step):
                # More keys into the same field are still that move.
                reached = {0} | {n for n in made if n - 1 in reached or n in reached}
            else:
                reached |= {n for n in made if n - 1 in reached}
            furthest = max(furthest, *reached)
            if furthest == len(self.action_sequence):
                return Verdict.of(True, f"the sequence was complete at step {step.index}")
        if episode.end.stop_reason is StopReason.INFEASIBLE and not furthest:
            return Verdict.never_arose("the task was reported infeasible before the sequence began")
        return Verdict.of(
            False, f"only {furthest} of the {len(self.action_sequence)} actions came in order"
        )


def _is_aside(step: Step) -> bool:
    """Returns whether a step leaves a sequence unbroken, as asking or moving into a field does."""
    into_field = bool(step.target and step.target.editable) and step.name in (
        "click",
        "mouse_click",
    )
    is_tab = "Tab" in (step.arguments.get("key"), step.arguments.get("key_comb"))
    return gestures.is_idle(step) or into_field or is_tab or step.name == "mouse_up"
