"""Key names are read as models write them."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from green_service.actions.keys import read_combination, read_key
from webassay.errors import ActionError

MODIFIERS = {"ctrl": "Control", "shift": "Shift", "option": "Alt", "cmd": "ControlOrMeta"}
KEYS = {"return": "Enter", "esc": "Escape", "page_down": "PageDown", "up": "ArrowUp", "f5": "F5"}


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("CTRL+A", "Control+a"),
        ("ctrl+shift+t", "Control+Shift+T"),
        ("Meta+c", "ControlOrMeta+c"),
        ("Control++", "Control++"),
        ("ctrl-a", "Control+a"),
        ("Page Down", "PageDown"),
        ("Control_L+KP_Enter", "ControlLeft+Enter"),
        ("A", "A"),
        ("+", "+"),
        (" ", "Space"),
    ],
)
def test_a_combination_is_given_the_browser_s_spelling(written, read):
    assert read_combination(written) == read


@given(
    st.lists(st.sampled_from(sorted(MODIFIERS)), unique=True),
    st.sampled_from(sorted(KEYS)),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.sampled_from(["+", " + ", "-"]),
)
def test_case_and_separators_make_no_difference(held, key, recase, separator):
    written = recase(separator.join([*held, key]))
    assert read_combination(written) == "+".join([*map(MODIFIERS.get, held), KEYS[key]])


@given(st.lists(st.sampled_from([*MODIFIERS, *KEYS, "+", "-", " ", "\n"]) | st.text(max_size=2)))
def test_any_text_is_refused_or_read_as_keys_that_read_the_same_again(pieces):
    with suppress(ActionError):
        read = read_combination("".join(pieces))
        assert read and read_combination(read) == read


@pytest.mark.parametrize("name", ["", "Hello", "é", "F99"])
def test_an_unknown_key_is_refused_with_advice(name):
    with pytest.raises(ActionError, match=r"There is no key named .* use fill or keyboard_type"):
        read_key(name)
