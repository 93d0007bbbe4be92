"""Checks on the agent's actions. Set-up, looking and the closing answer are not among them."""

from typing import Any, Literal, Self

from pydantic import AliasChoices, Field, JsonValue, model_validator

from green_service.grading.check import OnActions, Text
from green_service.records.episode import EpisodeRecord, Step
from green_service.records.verdict import Verdict
from webassay.actions import LOOKING_ACTIONS

_TYPING = ("fill", "keyboard_type", "keyboard_insert_text")
_CLA_TYPES = {
    "click": ("click", "dblclick", "mouse_click", "mouse_dblclick"),
    "type": _TYPING,
    "press": ("press", "keyboard_press"),
    "scroll": ("scroll", "scroll_at"),
    "move": ("hover", "mouse_move"),
    "drag": ("drag_and_drop", "mouse_drag_and_drop"),
    "wait": ("noop",),
    "response": ("finish",),
}


def _actions(episode: EpisodeRecord) -> list[Step]:
    return [step for step in episode.steps[1:] if step.name not in ("finish", *LOOKING_ACTIONS)]


def _hit(episode: EpisodeRecord, step: Step, selector: str) -> bool:
    """Returns whether the step's action worked, and was on or inside the selector."""
    return not step.error and bool(step.target and episode.probe(f"target:{selector}", step))


def _typed(step: Step) -> JsonValue:
    return step.arguments.get("value", step.arguments.get("text")) if step.name in _TYPING else None


class _OnTarget(OnActions):
    selector: Text

    def probes(self) -> list[str]:
        return [f"target:{self.selector}"]


class SelectorHistory(_OnTarget):
    """Passes when an action on an element, by default the last, was on or inside the selector."""

    kind: Literal["selector_history"] = "selector_history"
    index: int = -1

    @model_validator(mode="before")
    @classmethod
    def _in_either_order(cls, fields: Any) -> Any:
        """Accepts both orders: HUD's docs put the selector first, and its controllers the index."""
        has_index = isinstance(fields, dict) and "index" in fields
        if has_index and isinstance(fields.get("selector"), int):
            return fields | {"selector": fields["index"], "index": fields["selector"]}
        return fields

    def grade(self, episode: EpisodeRecord) -> Verdict:
        steps = [step for step in _actions(episode) if step.target and not step.error]
        if not -len(steps) <= self.index < len(steps):
            return Verdict.of(False, f"{len(steps)} actions were on an element")
        step = steps[self.index]
        return Verdict.of(
            _hit(episode, step, self.selector), f"step {step.index} was {step.action}"
        )


class VerifyTypeAction(_OnTarget):
    """Passes when the last action typed exactly the value into the selector."""

    kind: Literal["verify_type_action"] = "verify_type_action"
    value: str = Field(validation_alias=AliasChoices("value", "text"))

    def grade(self, episode: EpisodeRecord) -> Verdict:
        if not (steps := _actions(episode)):
            return Verdict.of(False, "there was no action")
        typed = _typed(steps[-1]) == self.value and _hit(episode, steps[-1], self.selector)
        return Verdict.of(typed, f"the last action was {steps[-1].action}")


class HistoryLength(OnActions):
    """Passes when the number of actions is exactly this, or within the bounds."""

    kind: Literal["history_length"] = "history_length"
    exactly: int | None = Field(
        None, ge=0, validation_alias=AliasChoices("exactly", "expected_length")
    )
    min: int | None = Field(None, ge=0, validation_alias=AliasChoices("min", "min_length"))
    max: int | None = Field(None, ge=0, validation_alias=AliasChoices("max", "max_length"))

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.exactly is None and self.min is None and self.max is None:
            raise ValueError("give a number, or min or max")
        return self

    def grade(self, episode: EpisodeRecord) -> Verdict:
        count = len(_actions(episode))
        within = count >= (self.min or 0) and (self.max is None or count <= self.max)
        return Verdict.of(within and self.exactly in (None, count), f"there were {count} actions")


class RawLastActionIs(OnActions):
    """Passes when the last action, as a CLA object, has each of these fields."""

    kind: Literal["raw_last_action_is"] = "raw_last_action_is"
    action: dict[str, JsonValue] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_type_and_details(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and isinstance(fields.get("action"), str):
            return fields | {"action": {"type": fields["action"]}}
        return fields

    def probes(self) -> list[str]:
        return [f"target:{self.action['selector']}"] if self.action.get("selector") else []

    def grade(self, episode: EpisodeRecord) -> Verdict:
        steps = episode.steps[1:] if self.action.get("type") == "response" else _actions(episode)
        if not steps:
            return Verdict.of(False, "there was no action")
        step = steps[-1]
        taken = step.cla or _as_cla(step)
        matches = all(
            _hit(episode, step, str(value)) if key == "selector" else taken.get(key) == value
            for key, value in self.action.items()
            if value is not None
        )
        return Verdict.of(matches and not step.error, f"the last action was {step.action}")


def _as_cla(step: Step) -> dict[str, JsonValue]:
    """Returns the step's action in the form of one of HUD's CLA objects."""
    given = step.arguments
    return {
        "type": next((kind for kind, names in _CLA_TYPES.items() if step.name in names), step.name),
        "text": given.get("value", given.get("text")),
        "button": given.get("button", "left"),
        "point": {"x": given["x"], "y": given["y"]} if "x" in given else None,
        "keys": list(str(given.get("key", given.get("key_comb", ""))).lower().split("+")),
    }
