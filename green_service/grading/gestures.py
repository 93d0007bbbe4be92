"""What a step amounted to, whichever action the agent chose for it: a click, typing, or a message."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from green_service.records.episode import EpisodeRecord, Step

_CLICKS = ("click", "dblclick", "mouse_click", "mouse_dblclick", "upload_file", "mouse_upload_file")
_PRESSES = ("press", "keyboard_press", "keyboard_down")
_KEYSTROKES = ("keyboard_type", "keyboard_insert_text", *_PRESSES)
_MESSAGES = ("send_msg_to_user", "finish", "report_infeasible")
_IDLE = ("noop", "scroll", "scroll_at", "hover", "mouse_move", "focus", "keyboard_up", None)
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
        _key(step).rpartition("+")[2] in ("Enter", "NumpadEnter", "\n", "\r")
        or bool(step.cla and step.cla.get("enter_after"))
        or (step.name == "keyboard_type" and bool({"\n", "\r"} & set(str(step.arguments["text"]))))
    )


def _submits(step: Step) -> bool:
    """Enter in a field clicks its form's default button."""
    return bool(step.target and step.target.submits is not None and _presses_enter(step))


def is_click(step: Step) -> bool:
    if step.name in (*_CLICKS, "mouse_down", "accept_dialog") or _submits(step):
        return True
    if not step.target or step.target.editable or step.target.tag in ("body", "html"):
        return False
    return _presses_enter(step) or (step.name != "keyboard_insert_text" and " " in entered(step))


def entered(step: Step) -> list[str]:
    """The values that the step put into the page."""
    if step.name in _PRESSES:
        return [character] if (character := _character(_key(step))) else []
    if step.name not in ("fill", "select_option", "accept_dialog", *_KEYSTROKES):
        return []
    given = next(
        (step.arguments[k] for k in ("value", "options", "text") if k in step.arguments), []
    )
    return [str(value) for value in (given if isinstance(given, list) else [given])]


def is_a(step: Step, action_type: str | None) -> bool:
    """`click` and `fill` stand for every way of doing so, None for both, and the rest for themselves."""
    if action_type is None:
        return is_a(step, "click") or is_a(step, "fill")
    if action_type == "click":
        return is_click(step)
    if action_type in ("fill", "type"):
        return bool(entered(step)) and (step.name not in _PRESSES or not is_click(step))
    return step.name == {"answer": "finish"}.get(action_type, action_type)


def is_idle(step: Step) -> bool:
    """Whether it only looked, waited or talked."""
    return step.name in (*_IDLE, *_MESSAGES)


def names(step: Step, action_type: str | None) -> list[str]:
    """What the element is called that the step acted on in that way."""
    if step.name == "accept_dialog":
        return ["OK"]
    if not (target := step.target):
        return []
    own = [*target.names, *[target.text] * (len(target.text) <= _LONGEST_NAME)]
    if step.name in ("upload_file", "mouse_upload_file"):
        own.append("Choose file")
    if _submits(step) and action_type in ("click", None):
        return [target.submits or "", *own * (action_type is None)]
    return own


def is_on(episode: EpisodeRecord, step: Step, selector: str, action_type: str | None) -> bool:
    """Whether the selector matched the step's element, or one around it, when it was taken."""
    if not step.target:
        return False
    probe = "submitter" if _submits(step) and action_type == "click" else "target"
    return bool(episode.probe(f"{probe}:{selector}", step))


def message(step: Step) -> str:
    """What the step said to the user."""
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
    """For each spell of typing, what it had come to after each of its steps."""
    spell: list[TextEntry] = []
    for step in episode.steps[1:]:
        values, key = entered(step), _key(step)
        if is_idle(step) or key == "Shift":
            continue
        goes_on = step.name in _KEYSTROKES and (bool(values) or key == "Backspace")
        if spell and not (goes_on and _bid(step) == _bid(spell[-1].step)):
            yield spell
            spell = []
        if key == "Backspace" and spell:
            spell.append(TextEntry(step, (spell[-1].text[:-1],)))
        elif step.name == "select_option":
            yield from ([TextEntry(step, (value,))] for value in values)
        elif values:
            spell.append(TextEntry(step, (*(spell[-1].pieces if spell else ()), *values)))
    if spell:
        yield spell


def _bid(step: Step) -> str:
    return step.target.bid if step.target else ""
