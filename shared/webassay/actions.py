"""Lists the actions that an agent may take, and checks a call's arguments against them.

The signatures and subsets are BrowserGym's, with a few that webassay adds.
"""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from webassay.calls import Call
from webassay.errors import ActionError, did_you_mean
from webassay.text import encodable

MODIFIERS = ("Alt", "Control", "ControlOrMeta", "Meta", "Shift")


# Each reader returns an argument in its proper type, or raises ValueError with what it expected.
def _read_text(value: Any) -> str:
    if isinstance(value, str):
        return encodable(value)
    # Models often leave a number unquoted, and A2A data parts turn 12 into 12.0.
    number = _read_number(value, expected="a string")
    return str(int(number)) if number == int(number) else str(number)


def _read_number(value: Any, expected: str = "a number") -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(expected)
    if abs(value) > 1e15 or math.isnan(value):
        raise ValueError(f"{expected} of ordinary size")
    return int(value) if value == int(value) else value


def _read_index(value: Any) -> int:
    number = _read_number(value)
    if not isinstance(number, int) or number < 0:
        raise ValueError("a whole number from 0")
    return number


def _read_bid(value: Any) -> str:
    bid = _read_text(value).strip()
    if not (bid.isascii() and bid.isalnum() and len(bid) <= 64):
        raise ValueError("an element's id, such as '12'")
    return bid


def _read_flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("True or False")
    return value


def _read_texts(value: Any) -> str | list[str]:
    return [_read_text(item) for item in value] if isinstance(value, list) else _read_text(value)


def _read_button(value: Any) -> Any:
    if value not in ("left", "middle", "right"):
        raise ValueError("'left', 'middle' or 'right'")
    return value


def _read_modifiers(value: Any) -> Any:
    if not isinstance(value, list) or any(key not in MODIFIERS for key in value):
        raise ValueError(f"a list of {', '.join(MODIFIERS)}")
    return value


def _read_path(value: Any) -> list[list[float]]:
    expected = "a list of 2 to 100 points, such as [[80, 120], [80, 160]]"
    if not isinstance(value, list) or not 2 <= len(value) <= 100:
        raise ValueError(expected)
    if not all(isinstance(point, list) and len(point) == 2 for point in value):
        raise ValueError(expected)
    return [[_read_number(length, expected) for length in point] for point in value]


# BrowserGym gives a parameter's name the same type wherever it occurs.
_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["bid", "from_bid", "to_bid"], _read_bid),
    **dict.fromkeys(["text", "reason", "value", "key", "key_comb", "url", "name"], _read_text),
    **dict.fromkeys(["x", "y", "dx", "dy", "delta_x", "delta_y", "wait_ms"], _read_number),
    **dict.fromkeys(["from_x", "from_y", "to_x", "to_y"], _read_number),
    **dict.fromkeys(["left", "top", "right", "bottom", "hold_ms"], _read_number),
    **dict.fromkeys(["options", "file"], _read_texts),
    **dict.fromkeys(["index", "part"], _read_index),
    "enable_autocomplete_menu": _read_flag,
    "button": _read_button,
    "modifiers": _read_modifiers,
    "path": _read_path,
}

ALSO_TAKE_MODIFIERS = ("mouse_click", "mouse_dblclick", "mouse_move", "scroll", "scroll_at")
"""These have no such parameter in BrowserGym, so their usage, which is BrowserGym's, omits it."""


@dataclass(frozen=True)
class Signature:
    """An action's name and parameters, and the line that teaches it to a model."""

    name: str
    parameters: tuple[str, ...]
    required: tuple[str, ...]
    usage: str
    help: str


def _signature(usage: str, help: str) -> Signature:
    name, _, inside = usage.removesuffix(")").partition("(")
    written = inside.split(", ") if inside else []
    parameters = tuple(parameter.partition("=")[0] for parameter in written)
    required = tuple(parameter for parameter in written if "=" not in parameter)
    if name in ALSO_TAKE_MODIFIERS:
        parameters += ("modifiers",)
    return Signature(name, parameters, required, usage, help)


_HELP = {
    "click(bid, button='left', modifiers=[])": "Click an element: click('12')",
    "dblclick(bid, button='left', modifiers=[])": "Double-click an element: dblclick('12')",
    "fill(bid, value, enable_autocomplete_menu=False)": (
        "Replace a field's text; pass True to open its suggestions: fill('7', 'Oslo')"
    ),
    "select_option(bid, options)": "Choose in a <select>, one or a list: select_option('9', 'Red')",
    "hover(bid)": "Hold the mouse over an element: hover('12')",
    "press(bid, key_comb)": "Focus an element and press keys: press('7', 'Enter')",
    "focus(bid)": "Focus an element: focus('7')",
    "clear(bid)": "Empty a field: clear('7')",
    "drag_and_drop(from_bid, to_bid)": "Drag one element onto another: drag_and_drop('3', '8')",
    "upload_file(bid, file)": "Upload an attachment by its name: upload_file('5', 'cv.pdf')",
    "scroll(delta_x, delta_y)": "Turn the wheel; positive is right and down: scroll(0, 300)",
    "scroll_at(x, y, dx, dy)": "Turn the wheel at a point: scroll_at(80, 120, 0, 300)",
    "mouse_move(x, y)": "Move the mouse to a point of the screenshot: mouse_move(80, 120)",
    "mouse_click(x, y, button='left')": "Click a point of the screenshot: mouse_click(80, 120)",
    "mouse_dblclick(x, y, button='left')": "Double-click a point: mouse_dblclick(80, 120)",
    "mouse_down(x, y, button='left')": "Press and hold at a point: mouse_down(80, 120)",
    "mouse_up(x, y, button='left')": "Move to a point and release: mouse_up(80, 160)",
    "mouse_drag_and_drop(from_x, from_y, to_x, to_y)": (
        "Drag between two points: mouse_drag_and_drop(80, 120, 80, 160)"
    ),
    "mouse_upload_file(x, y, file)": (
        "Upload an attachment at a point: mouse_upload_file(80, 120, 'cv.pdf')"
    ),
    "mouse_tripleclick(x, y, button='left', modifiers=[])": (
        "Select a line; the other clicks take modifiers too: mouse_tripleclick(80, 120)"
    ),
    "mouse_drag_path(path, modifiers=[])": (
        "Drag through several points: mouse_drag_path([[80, 120], [90, 150], [80, 160]])"
    ),
    "keyboard_hold(key, hold_ms=1000)": "Hold keys for a time: keyboard_hold('ArrowRight', 500)",
    "zoom(left, top, right, bottom)": "See a part of the screenshot enlarged: zoom(0, 0, 320, 180)",
    "screenshot()": "Only look at the page again: screenshot()",
    "keyboard_press(key)": "Press a key or a combination: keyboard_press('ControlOrMeta+a')",
    "keyboard_down(key)": "Hold a key: keyboard_down('Shift')",
    "keyboard_up(key)": "Release a key: keyboard_up('Shift')",
    "keyboard_type(text)": "Type into the focused element, key by key: keyboard_type('Oslo')",
    "keyboard_insert_text(text)": "Insert text with no key events: keyboard_insert_text('Oslo')",
    "goto(url)": "Open an address: goto('https://example.com/')",
    "go_back()": "Go back in history: go_back()",
    "go_forward()": "Go forward in history: go_forward()",
    "new_tab()": "Open an empty tab and switch to it: new_tab()",
    "tab_focus(index)": "Switch to a tab, counted from 0: tab_focus(1)",
    "tab_close()": "Close the current tab: tab_close()",
    "send_msg_to_user(text)": "Tell or ask the user something: send_msg_to_user('Which size?')",
    "report_infeasible(reason)": (
        "End the task as impossible: report_infeasible('The shop sells no bicycles.')"
    ),
    "accept_dialog(text='')": "Press OK, with the text if it is a prompt: accept_dialog()",
    "dismiss_dialog()": "Press Cancel: dismiss_dialog()",
    "read_download(name, part=1)": (
        "Read a downloaded text, CSV or PDF file, a part at a time: read_download('bill.pdf')"
    ),
    "noop(wait_ms=1000)": "Wait: noop(500)",
    "finish(text='')": "End the task, with your final answer if it asks for one: finish('42')",
}
SIGNATURES = {signature.name: signature for signature in map(_signature, _HELP, _HELP.values())}
ALIASES = {"answer": "finish"}
ALWAYS_ALLOWED = ("noop", "finish")
DIALOG_ACTIONS = ("accept_dialog", "dismiss_dialog")
READ_DOWNLOAD = "read_download"
"""Where it is allowed, it is offered only once there is a download to read."""
LOOKING_ACTIONS = ("zoom", "screenshot")
"""These do nothing to the page, and a check on an agent's actions passes over them."""

_ELEMENT = "scroll fill select_option click dblclick hover press focus clear drag_and_drop"
_MOUSE = "mouse_click mouse_dblclick mouse_down mouse_up"
_NAV = "go_back go_forward goto"
_TAB = "tab_close tab_focus new_tab"
_TALK = "send_msg_to_user report_infeasible"
_ARENA = f"scroll keyboard_press click fill hover select_option {_NAV} {_TAB} {_TALK}"
_SUBSETS = {
    "chat": "send_msg_to_user",
    "infeas": "report_infeasible",
    "bid": f"{_ELEMENT} upload_file",
    "coord": f"{_MOUSE} scroll_at mouse_move mouse_drag_and_drop mouse_upload_file keyboard_down "
    "keyboard_up keyboard_press keyboard_type keyboard_insert_text",
    "nav": _NAV,
    "tab": _TAB,
    "miniwob_all": f"{_MOUSE} mouse_move scroll click keyboard_press keyboard_type fill",
    "miniwob_shi17": f"{_MOUSE} scroll keyboard_press",
    "miniwob_liu18": "click fill",
    "miniwob_humphreys22": f"{_MOUSE} mouse_move scroll keyboard_press keyboard_type",
    "webarena": _ARENA,
    "visualwebarena": f"{_ARENA} upload_file",
    "workarena": f"{_ELEMENT} send_msg_to_user",
    "workarena++": f"{_ELEMENT} {_NAV} {_TAB} {_TALK}",
    "weblinx": f"send_msg_to_user click hover fill goto scroll {_TAB}",
    "assistantbench": "scroll fill select_option click press go_back goto send_msg_to_user",
    "download": READ_DOWNLOAD,
    "gesture": "mouse_tripleclick mouse_drag_path keyboard_hold zoom screenshot",
}
SUBSETS = {name: frozenset(actions.split()) for name, actions in _SUBSETS.items()}
NOT_IN_BROWSERGYM = SUBSETS["download"] | SUBSETS["gesture"]


def names_in(subsets: Iterable[str]) -> list[str]:
    """Returns the actions that these subsets allow, in the order in which a prompt lists them."""
    allowed = set(ALWAYS_ALLOWED).union(*(SUBSETS[subset] for subset in subsets))
    return [name for name in SIGNATURES if name in allowed]


def bind(call: Call, allowed: Collection[str]) -> tuple[str, dict[str, Any]]:
    """Returns the action's name and its checked arguments, by parameter. Raises ActionError."""
    name = ALIASES.get(call.name, call.name)
    if name not in allowed:
        hint = "" if name in SIGNATURES else did_you_mean(name, allowed)
        raise ActionError(f"{name[:60]!r} is not allowed here.{hint} Use: {', '.join(allowed)}.")
    signature = SIGNATURES[name]
    given = dict(zip(signature.parameters, call.args, strict=False))
    fits = (
        len(call.args) <= len(signature.parameters)
        and given.keys().isdisjoint(call.kwargs)
        and set(signature.required) <= {*given, *call.kwargs} <= set(signature.parameters)
    )
    if not fits:
        raise ActionError(f"Wrong arguments. The form is {signature.usage}. {signature.help}")
    given |= call.kwargs
    arguments = {}
    for parameter in signature.parameters:
        if parameter in signature.required or given.get(parameter) is not None:
            try:
                arguments[parameter] = _READERS[parameter](given[parameter])
            except ValueError as expected:
                raise ActionError(f"In {name}, {parameter} must be {expected}.") from None
    return name, arguments
