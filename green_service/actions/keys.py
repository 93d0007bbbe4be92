"""Reads the names of keys as models write them, and gives the names that the browser knows."""

import re
import string

from webassay.errors import ActionError, did_you_mean

_SHORTCUT_KEY = "ControlOrMeta"
"""The key that copies with C and selects all with A, whichever system the browser runs on."""

_NAMED_KEYS = [
    *("Enter", "Tab", "Backspace", "Delete", "Insert", "Escape", "Space", "Home", "End"),
    *("PageUp", "PageDown", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"),
    *("CapsLock", "NumLock", "ScrollLock", "Pause", "PrintScreen", "ContextMenu", "AltGraph"),
    *("Backquote", "Minus", "Equal", "BracketLeft", "BracketRight", "Backslash", "Semicolon"),
    *("Quote", "Comma", "Period", "Slash", _SHORTCUT_KEY),
    *(f"Numpad{key}" for key in ("Enter", "Add", "Subtract", "Multiply", "Divide", "Decimal")),
    *(f"{kind}{digit}" for kind in ("Digit", "Numpad") for digit in string.digits),
    *(f"Key{letter}" for letter in string.ascii_uppercase),
    *(f"F{number}" for number in range(1, 13)),
]
_OTHER_NAMES = {
    "Enter": "return ret kpenter",
    "Escape": "esc",
    "Delete": "del",
    "Backspace": "bksp",
    "Insert": "ins",
    "Space": "spacebar",
    "PageUp": "pgup prior",
    "PageDown": "pgdn pgdown next",
    "ArrowUp": "up uparrow",
    "ArrowDown": "down downarrow",
    "ArrowLeft": "left leftarrow",
    "ArrowRight": "right rightarrow",
    "ContextMenu": "menu apps",
    "Equal": "equals",
    "Period": "dot",
    "Quote": "apostrophe",
    "Backquote": "grave",
    "+": "plus",
    # A model that writes `cmd` has a Mac's shortcuts in mind.
    _SHORTCUT_KEY: "cmd command cmdleft cmdright commandleft commandright cmdorctrl mod",
    **{digit: f"num{digit} kp{digit}" for digit in string.digits},
}
_MODIFIERS = {
    "Control": "control ctrl ctl",
    "Shift": "shift",
    "Alt": "alt option opt",
    "Meta": "meta win windows super",
}
_SIDES = {"": "", "left": "Left", "l": "Left", "right": "Right", "r": "Right"}
_TYPED = {"\n": "Enter", "\r": "Enter", "\t": "Tab", " ": "Space"}
_EDITING_LETTERS = ("a", "c", "v", "x", "y", "z")


def _table() -> dict[str, str]:
    """Returns the browser's name for each key, by any of its names in lower case."""
    keys = {key.lower(): key for key in _NAMED_KEYS}
    for key, names in _OTHER_NAMES.items():
        keys |= dict.fromkeys(names.split(), key)
    for key, names in _MODIFIERS.items():
        for written_side, side in _SIDES.items():
            keys |= {name + written_side: key + side for name in names.split()}
    return keys


_KEYS = _table()


def read_key(name: str) -> str:
    """Returns the browser's name for one key. Raises ActionError for an unknown one."""
    if name in _TYPED:
        return _TYPED[name]
    name = name.strip()
    if len(name) == 1 and name.isascii() and name.isprintable():
        return name
    plain = re.sub(r"[ _-]", "", name).lower()
    if plain in _KEYS:
        return _KEYS[plain]
    raise ActionError(
        f"There is no key named {name[:40]!r}.{did_you_mean(name.title(), _NAMED_KEYS)} "
        "Keys have names such as Enter, ArrowDown, PageDown, a, or Control+a. To enter text, use "
        "fill or keyboard_type."
    )


def read_combination(text: str) -> str:
    """Returns keys that are pressed together, such as `CTRL+A`, in the browser's spelling."""
    # A plus sign parts two keys, unless it is itself the last key.
    names = re.split(r"(?<=[^+])\+(?=.)", text, flags=re.DOTALL)
    if len(names) == 1:
        names = _parted_otherwise(text)
    return _shortcut([read_key(name) for name in names])


def _shortcut(keys: list[str]) -> str:
    """Joins keys that have the browser's names into the shortcut that a person would mean."""
    *held, last = keys
    if len(last) == 1 and last.isalpha() and held:
        # A shortcut is written `CTRL+A` and pressed without Shift.
        last = last.upper() if any(key.startswith("Shift") for key in held) else last.lower()
    if last.lower() in _EDITING_LETTERS:  # Outside a Mac, these do nothing with Meta.
        held = [_SHORTCUT_KEY if key.startswith("Meta") else key for key in held]
    return "+".join([*held, last])


def _parted_otherwise(text: str) -> list[str]:
    """Splits `ctrl-a` and `ctrl a`, but not `page down`."""
    names = []
    while found := re.fullmatch(r"\s*(\w+)[ -]+(\S.*)", text):
        key = _KEYS.get(found[1].lower(), "")
        if not key.startswith(tuple(_MODIFIERS)):
            break
        names.append(found[1])
        text = found[2]
    return [*names, text]
