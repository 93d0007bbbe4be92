"""A drag takes several moves, and the wheel turns over the panel that can scroll."""

import pytest

from tests.browser.native.pages import on_page, row_of

POINTER_BOARD = """
<div id=card role=group aria-label=Card style="width: 100px; height: 50px; user-select: none">Card</div>
<div id=done role=region aria-label=Done style="height: 100px; margin-top: {gap}px">Done</div>
<script>
  // As in many libraries, one move starts the drag, and only the moves after it are tracked.
  let start = null, isDragging = false, isOver = false;
  card.onpointerdown = (event) => (start = event.clientY);
  onpointermove = (event) => {{
    if (start === null) return;
    if (isDragging) isOver = done.contains(document.elementFromPoint(event.clientX, event.clientY));
    else isDragging = Math.abs(event.clientY - start) > 8;
  }};
  onpointerup = () => say(isOver ? "dropped" : "missed");
</script>"""
ROWS = "".join(f"<p>Row {number}</p>" for number in range(100))


@pytest.mark.parametrize("gap", [100, 2000], ids=["in view", "far below"])
async def test_a_drag_between_elements_reaches_a_list_that_tracks_the_pointer(pool, gap):
    async with on_page(pool, POINTER_BOARD.format(gap=gap)) as hand:
        await hand.do(f"drag_and_drop('{hand.bid('group')}', '{hand.bid('region')}')")
        assert (hand.error, hand.title) == ("", "dropped")


@pytest.mark.parametrize(
    "actions",
    [["mouse_drag_and_drop(50, 30, 50, 200)"], ["mouse_down(50, 30)", "mouse_up(50, 200)"]],
    ids=["one action", "two actions"],
)
async def test_a_drag_between_points_reaches_it_too(pool, actions):
    async with on_page(pool, POINTER_BOARD.format(gap=100)) as hand:
        for action in actions:
            await hand.do(action)
        assert (hand.error, hand.title) == ("", "dropped")


async def test_the_browser_s_own_drag_and_drop_carries_its_data(pool):
    body = (
        "<p draggable=true ondragstart=\"event.dataTransfer.setData('text', 'parcel')\">Parcel</p>"
        "<section aria-label=Van style='height: 200px; margin-top: 100px' ondragover='event.preventDefault()' "
        "ondrop=\"event.preventDefault(); say(event.dataTransfer.getData('text'))\">Van</section>"
    )
    async with on_page(pool, body) as hand:
        await hand.do(f"drag_and_drop('{hand.bid('paragraph')}', '{hand.bid('region')}')")
        assert (hand.error, hand.title) == ("", "parcel")


async def test_nothing_is_picked_up_when_the_destination_is_covered(pool):
    cover = "<div style='position: fixed; inset: 100px 0 0; background: #eee'>Sign in</div>"
    async with on_page(pool, POINTER_BOARD.format(gap=100) + cover) as hand:
        await hand.do(f"drag_and_drop('{hand.bid('group')}', '{hand.bid('region')}')")
        assert "is covered by" in hand.error and hand.title == "untouched"


async def test_scroll_moves_the_largest_panel_when_the_page_itself_cannot(pool):
    body = (
        "<style>body { margin: 0; height: 100vh; display: flex } nav, main { overflow: auto }</style>"
        f"<nav style='width: 200px' onscroll=\"say('nav')\">{ROWS}</nav>"
        f"<main style='flex: 1' onscroll=\"say('main ' + scrollTop)\">{ROWS}</main>"
    )
    async with on_page(pool, body) as hand:
        assert "scrollable='down'" in row_of(hand, "main")
        await hand.do("scroll(0, 300)")
        assert (hand.error, hand.title) == ("", "main 300")
        assert "scrollable='up down'" in row_of(hand, "main")

        await hand.do(f"hover('{hand.bid('navigation')}')")
        await hand.do("scroll(0, 300)")
        assert hand.title == "nav"


async def test_scroll_moves_a_frame_that_fills_the_page(pool):
    body = (
        "<style>body { margin: 0; overflow: hidden }</style>"
        f"<iframe style='width: 100vw; height: 100vh; border: 0' srcdoc='<body onscroll=top.say(scrollY)>{ROWS}'></iframe>"
    )
    async with on_page(pool, body) as hand:
        await hand.do("scroll(0, 250)")
        assert (hand.error, hand.title) == ("", "250")


async def test_the_observation_gives_the_scroll_position_and_the_end_is_said(pool):
    async with on_page(pool, "<style>body { margin: 0; height: 1000px }</style>Top") as hand:
        result = await hand.do("scroll(0, 5000)")
        viewport = result.view.viewport
        assert (viewport.width, viewport.height) == (1280, 720)
        assert (viewport.scroll_y, viewport.page_height) == (280, 1000)
        await hand.do("scroll(0, 100)")
        assert hand.error == "Nothing on screen can scroll further down."


async def test_a_page_that_handles_the_wheel_itself_gets_it(pool):
    body = "Slide 1<script>addEventListener('wheel', (event) => say(event.deltaY))</script>"
    async with on_page(pool, body) as hand:
        await hand.do("scroll(0, 100)")
        assert (hand.error, hand.title) == ("", "100")
