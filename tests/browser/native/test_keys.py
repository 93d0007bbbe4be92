"""Keys are pressed under the names that models write, and none is left down."""

import pytest

from tests.browser.native.pages import on_page

FIELD = "<input aria-label=Query value=old oninput='say(value)'>"


@pytest.mark.parametrize(
    "select_all",
    [
        "keyboard_press('CTRL+A')",
        "keyboard_press('cmd+a')",
        '{"type": "press", "keys": ["cmd", "a"]}',
    ],
)
async def test_a_shortcut_works_in_each_spelling(pool, select_all):
    async with on_page(pool, FIELD) as hand:
        await hand.click("textbox")
        await hand.do(select_all)
        await hand.do("keyboard_type('new')")
        assert (hand.error, hand.title) == ("", "new")


async def test_named_keys_arrive_whatever_their_case(pool):
    body = FIELD + "<script>onkeydown = (event) => say(event.key)</script>"
    async with on_page(pool, body) as hand:
        await hand.do("keyboard_press('pagedown')")
        assert hand.title == "PageDown"
        await hand.do(f"press('{hand.bid('textbox')}', 'ENTER')")
        assert (hand.error, hand.title) == ("", "Enter")


async def test_an_unknown_key_is_refused_and_leaves_no_other_key_down(pool):
    async with on_page(pool, FIELD) as hand:
        await hand.click("textbox")
        await hand.do("keyboard_press('Control+Entr')")
        assert "There is no key named 'Entr'" in hand.error and "'Enter'" in hand.error
        await hand.do("keyboard_press('Control+ENTER')")
        await hand.do("keyboard_type('er')")
        assert (hand.error, hand.title) == ("", "older")


async def test_a_held_key_is_released_when_the_click_that_it_goes_with_is_refused(pool):
    async with on_page(pool, f"{FIELD}<button disabled>Go</button>") as hand:
        await hand.click("textbox")
        await hand.do(f"click('{hand.bid('button')}', modifiers=['Control'])")
        await hand.do('{"type": "click", "point": {"x": 3000, "y": 1}, "hold_keys": ["ctrl"]}')
        assert hand.error
        await hand.do("keyboard_type('er')")
        assert hand.title == "older"


async def test_a_drag_that_leaves_the_screen_releases_the_button_and_its_keys(pool):
    body = (
        "<script>onmouseup = onkeyup = (event) => say(`${document.title} ${event.type}`)</script>"
    )
    path = '[{"x": 5, "y": 5}, {"x": 3000, "y": 5}, {"x": 50, "y": 5}]'
    async with on_page(pool, body) as hand:
        await hand.do(f'{{"type": "drag", "path": {path}, "hold_keys": ["shift"]}}')
        assert "off the screen" in hand.error and hand.title == "untouched mouseup keyup"
