"""Says whether a step was a click, typing or a message, whichever action the agent used for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from green_service.records.episode import EpisodeRecord, Step
from webassay.actions import LOOKING_ACTIONS

_CLICKS = ("click", "dblclick", "mouse_click", "mouse_dblclick", "upload_file", "mouse_upload_file")
_PRESSES = ("press", "keyboard_press", "keyboard_down")
_KEYSTROKES = ("keyboard_type", "keyboard_insert_text", *_PRESSES)
_MESSAGES = ("send_msg_to_user", "finish", "report_infeasible")
_IDLE = (
    "noop",
    "scroll",
    "scroll_at",
    "hover",
    "mouse_move",
    "focus",
    "keyboard_up",
    "read_download",
    *LOOKING_ACTIONS,
    None,
)
_KEY_NAMES = {"Space": " ", "Minus": "-", "Period": ".", "Comma": ",", "Slash": "/", "Equal": "="}
# A longer text belongs to a region of the page, and is not the name of a control.
_LONGEST_NAME = 120


def _key(step: Step) -> str:
    given = step.arguments.get("key", step.arguments.get("key_comb", ""))
    return str(given) if step.name in _PRESSES else ""


def _character(key: str) -> str:
    key = key.removeprefix("Shift+")
    key = _KEY_NAMES.get(key, re.sub(r"^(Key|Digit|Numpad)(?=.$)", "", key))
    return key if len(key) == 1 else ""


def _presses_enter(step: Step) -> bool:
    return (
        not {"Enter", "NumpadEnter", "\n", "\r"}.isdisjoint(_key(step).split("+"))
        or bool(step.cla and step.cla.get("enter_after"))
        or (step.name == "keyboard_type" and bool({"\n", "\r"} & set(str(step.arguments["text"]))))
    )


def _submits(step: Step) -> bool:
    """Returns whether the step pressed Enter in a field, which clicks its form's default button."""
    return bool(step.target and step.target.submits is not None and _presses_enter(step))


def is_click(step: Step) -> bool:
    """Returns whether the step activated an element, by the mouse or by the keyboard."""
    if step.refused:
        return False
    if step.name in (*_CLICKS, "mouse_down", "accept_dialog") or _submits(step):
        return True
    if not step.target or step.target.editable or step.target.tag in ("body", "html"):
        return False
    # Enter or the space bar activates the control that has the focus.
    return _presses_enter(step) or (step.name != "keyboard_insert_text" and " " in entered(step))


def entered(step: Step) -> list[str]:
    """Returns the values that the step put into the page."""
    if step.refused:
        return []
    if step.name in _PRESSES:
        return [character] if (character := _character(_key(step))) else []
    if step.name not in ("fill", "select_option", "accept_dialog", *_KEYSTROKES):
        return []
    arguments = step.arguments
    given = arguments.get("value", arguments.get("options", arguments.get("text", [])))
    return [str(value) for value in (given if isinstance(given, list) else [given])]


def is_a(step: Step, action_type: str | None) -> bool:
    """Returns whether the step is an action of this type.

    `click` and `fill` cover every way to click or to fill, and None covers both. Any other type is
    an action's name.
    """
    if step.refused:
        return False
    if action_type is None:
        return is_a(step, "click") or is_a(step, "fill")
    if action_type == "click":
        return is_click(step)
    if action_type in ("fill", "type"):
        return bool(entered(step)) and (step.name not in _PRESSES or not is_click(step))
    return step.name == ("finish" if action_type == "answer" else action_type)


def is_idle(step: Step) -> bool:
    """Returns whether the step only looked, waited or talked, or never reached the page."""
    return step.refused or step.name in (*_IDLE, *_MESSAGES)


def names(step: Step, action_type: str | None) -> list[str]:
    """Returns the names of the element that the step acted on, taken as this type of action."""
    if step.name == "accept_dialog":
        return ["OK"]
    target = step.target
    if not target:
        return []
    own = list(target.names)
    if len(target.text) <= _LONGEST_NAME:
        own.append(target.text)
    if step.name in ("upload_file", "mouse_upload_file"):
        own.append("Choose file")
    if _submits(step) and action_type in ("click", None):
        button = [target.submits or ""]
        return button if action_type == "click" else button + own
    return own


def is_on(episode: EpisodeRecord, step: Step, selector: str, action_type: str | None) -> bool:
    """Returns whether the selector matched the step's element, or one around it, at the time."""
    if not step.target:
        return False
    probe = "submitter" if _submits(step) and action_type == "click" else "target"
    return bool(episode.probe(f"{probe}:{selector}", step))


def message(step: Step) -> str:
    """Returns what the step said to the user."""
    given = step.arguments.get("text", step.arguments.get("reason", ""))
    return str(given) if step.name in _MESSAGES else ""


@dataclass(frozen=True)
class TextEntry:
    """Text that went into one field, by one action or by several in a row."""

    step: Step
    pieces: tuple[str, ...]

    @property
    def text(self) -> str:
        return "".join(self.pieces)


def entries(episode: EpisodeRecord) -> Iterator[list[TextEntry]]:
    """Yields each unbroken stretch of typing into one field, as its text after each step."""
    stretch: list[TextEntry] = []
    for step in episode.steps[1:]:
        values = entered(step)
        key = _key(step)
        if is_idle(step) or key == "Shift":
            continue
        goes_on = step.name in _KEYSTROKES and (bool(values) or key == "Backspace")
        if stretch and not (goes_on and _bid(step) == _bid(stretch[-1].step)):
            yield stretch
            stretch = []
        if key == "Backspace" and stretch:
            stretch.append(TextEntry(step, (stretch[-1].text[:-1],)))
        elif step.name == "select_option":
            yield from ([TextEntry(step, (value,))] for value in values)
        elif values:
            so_far = stretch[-1].pieces if stretch else ()
            stretch.append(TextEntry(step, (*so_far, *values)))
    if stretch:
        yield stretch


def _bid(step: Step) -> str:
    return step.target.bid if step.target else ""
