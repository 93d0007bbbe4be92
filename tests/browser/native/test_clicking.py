"""A click lands on its target as a person's would, or the agent is told why it cannot."""

import asyncio
import re
import threading

import pytest

from green_service.grading.gestures import is_a
from green_service.records.episode import Step
from tests.browser.native.pages import GO, HEAD, on_page, row_of
from tests.support.episodes import page_task, playing, scored, task_from
from tests.support.http import site

COOKIE_BAR = (
    "<button id=go style='position: fixed; left: 20px; bottom: 20px' onclick=\"say('went')\">Go</button>"
    "<div style='position: fixed; inset: auto 0 0; height: 60px; background: #eee'>"
    "<button style='height: 60px; width: 200px' onclick=\"say('consented')\">Accept all</button></div>"
)
OUT_OF_SIGHT = "position: absolute; width: 1px; height: 1px; margin: -1px; clip: rect(0, 0, 0, 0)"


async def test_a_button_under_an_overlay_is_refused_and_the_cover_is_named(pool):
    overlay = "<div style='position: fixed; inset: 0; background: #0008'><p>We use cookies <button onclick='parentNode.parentNode.remove()'>Accept</button></div>"
    async with on_page(pool, GO + overlay) as hand:
        assert row_of(hand, "button 'Go'") == "button 'Go', covered=True"
        await hand.click("button 'Go'")
        assert "is covered by" in hand.error and "We use cookies" in hand.error
        assert hand.title == "untouched"

        await hand.click("button 'Accept'")
        assert row_of(hand, "button 'Go'") == "button 'Go'"
        await hand.click("button 'Go'")
        assert (hand.error, hand.title) == ("", "went")


async def test_the_control_that_covers_a_button_is_not_pressed(pool):
    async with on_page(pool, COOKIE_BAR) as hand:
        result = await hand.click("button 'Go'")
        assert f"covered by [{hand.bid('button .Accept all')}] button 'Accept all'" in hand.error
        assert hand.title == "untouched" and result.target is None


async def test_browsergym_still_forces_the_click_through(pool):
    async with on_page(pool, COOKIE_BAR, engine="browsergym") as hand:
        await hand.click("button 'Go'")
        assert (hand.error, hand.title) == ("", "consented")


@pytest.mark.parametrize(
    ("body", "passes"), [(COOKIE_BAR, False), (GO, True)], ids=["covered", "clear"]
)
async def test_a_check_on_clicks_counts_only_the_element_that_got_one(pool, tmp_path, body, passes):
    task = page_task(
        HEAD + body,
        checks=[{"selector_history": {"index": 0, "selector": "#go"}}],
        solution=["click(\"button 'Go'\")"],
    )
    result = await scored(pool, [task], tmp_path)
    assert result.episodes[0].outcome == ("passed" if passes else "failed")


async def test_a_click_at_a_point_is_recorded_for_the_element_on_top(pool):
    async with on_page(pool, COOKIE_BAR) as hand:
        result = await hand.do("mouse_click(30, 690)")
        assert (result.target.text, hand.title) == ("Accept all", "consented")


@pytest.mark.parametrize(
    "bars",
    [
        "<div style='position: fixed; inset: 0 0 auto; height: 150px; background: #ccc'></div>",
        "<div style='position: fixed; inset: 0 0 auto; height: 500px; background: #ccc'></div>",
        "<div style='position: fixed; inset: 0 0 auto; height: 150px; background: #ccc'></div>"
        "<div style='position: fixed; inset: auto 0 0; height: 200px; background: #ccc'></div>",
    ],
    ids=["header", "tall header", "header and footer"],
)
async def test_a_button_under_a_fixed_bar_is_scrolled_clear(pool, bars):
    body = f"{bars}<div style='height: 900px'></div>{GO}<div style='height: 2000px'></div><script>scrollTo(0, 860)</script>"
    async with on_page(pool, body) as hand:
        await hand.click("button 'Go'")
        assert (hand.error, hand.title) == ("", "went")


async def test_a_button_is_clicked_on_the_part_of_it_that_shows(pool):
    body = (
        "<button style='width: 200px; height: 40px' onclick=\"say('went')\">Go</button>"
        "<div style='position: fixed; top: 0; left: 0; width: 150px; height: 80px' onclick=\"say('cover')\"></div>"
    )
    async with on_page(pool, body) as hand:
        await hand.click("button 'Go'")
        assert (hand.error, hand.title) == ("", "went")


async def test_a_cover_that_appears_under_the_mouse_gets_no_click(pool):
    body = (
        "<button onmouseenter='cover.hidden = false' onclick=\"say('went')\">Go</button>"
        "<div id=cover hidden style='position: fixed; inset: 0' onclick=\"say('cover')\">Offer</div>"
    )
    async with on_page(pool, body) as hand:
        await hand.click("button 'Go'")
        assert "is covered by" in hand.error and hand.title == "untouched"


async def test_an_overlay_also_covers_a_frame_s_buttons(pool):
    frame = "<iframe srcdoc=\"<button onclick='top.say(`went`)'>Go</button>\"></iframe>"
    async with on_page(pool, f"{frame}<div style='position: fixed; inset: 0'>Wait</div>") as hand:
        await hand.click("button 'Go'")
        assert "is covered by" in hand.error and hand.title == "untouched"


async def test_a_disabled_control_is_refused_however_it_is_disabled(pool):
    body = (
        "<button disabled>Own</button><fieldset disabled><button>Inherited</button></fieldset>"
        "<div role=button aria-disabled=true onclick=\"say('went')\">Announced</div>"
    )
    async with on_page(pool, body) as hand:
        for name in ("Own", "Inherited", "Announced"):
            assert "disabled=True" in row_of(hand, f"button '{name}'")
            await hand.click(f"button '{name}'")
            assert hand.error.endswith("is disabled.")
        await hand.do("mouse_click(20, 18)")
        assert hand.error.endswith("'Own' is disabled.") and hand.title == "untouched"


async def test_an_element_that_has_gone_is_refused_and_its_id_is_not_given_to_another(pool):
    body = "<button onclick=\"this.outerHTML = '<button onclick=say(1)>New</button>'\">Old</button>"
    async with on_page(pool, body) as hand:
        old = hand.bid("button 'Old'")
        await hand.do(f"click('{old}')")
        await hand.do(f"click('{old}')")
        assert "It is gone from the page" in hand.error and hand.title == "untouched"


@pytest.mark.parametrize(
    "style", [OUT_OF_SIGHT, "display: none", "opacity: 0; position: absolute; left: -9999px"]
)
async def test_a_hidden_checkbox_is_ticked_through_its_label(pool, style):
    body = (
        f"<input id=news type=checkbox style='{style}' onchange='say(checked)'>"
        "<label for=news style='display: block; margin: 30px'>Send news</label>"
    )
    async with on_page(pool, body) as hand:
        await hand.click("checkbox 'Send news'")
        assert (hand.error, hand.title) == ("", "true")
        assert "checked='true'" in row_of(hand, "checkbox 'Send news'")


async def test_a_link_in_a_hidden_checkbox_s_label_is_not_followed(pool):
    body = (
        f"<label><input type=checkbox style='{OUT_OF_SIGHT}' onchange='say(checked)'>I accept "
        "<a href='#terms' onclick=\"say('followed')\">the terms and conditions</a></label>"
    )
    async with on_page(pool, body) as hand:
        await hand.click("checkbox")
        assert (hand.error, hand.title) == ("", "true")


async def test_a_click_on_a_card_keeps_clear_of_the_button_in_its_middle(pool):
    body = (
        "<div style='width: 300px; height: 100px; display: grid; place-items: center' aria-label=Card "
        'role=link onclick="say(event.target.localName)"><button>Delete</button></div>'
    )
    async with on_page(pool, body) as hand:
        await hand.click("link 'Card'")
        assert hand.title == "div"


async def test_a_link_that_wraps_is_clicked_on_its_text(pool):
    body = "<p style='width: 200px; line-height: 3'>Some words before it <a href=# onclick=\"say('went')\">the link</a></p>"
    async with on_page(pool, body) as hand:
        await hand.click("link")
        assert (hand.error, hand.title) == ("", "went")


async def test_an_area_of_an_image_map_is_clicked(pool):
    body = (
        "<img usemap=#plan width=200 height=100 alt=Plan src=\"data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>\">"
        "<map name=plan><area shape=rect coords=0,0,50,50 href=# alt=Hall onclick=\"say('hall')\">"
        "<area shape=circle coords=170,70,15 href=# alt=Pool onclick=\"say('pool')\"></map>"
    )
    async with on_page(pool, body) as hand:
        for name in ("Pool", "Hall"):
            await hand.click(f"link '{name}'")
            assert (hand.error, hand.title) == ("", name.lower())


async def test_a_click_s_events_are_trusted_and_carry_its_button_and_modifiers(pool):
    note = "say([event.type, event.isTrusted, event.shiftKey])"
    body = f"<button onclick='{note}' ondblclick='{note}' oncontextmenu='{note}'>Go</button>"
    async with on_page(pool, body) as hand:
        go = hand.bid("button")
        for action, seen in {
            f"click('{go}', modifiers=['Shift'])": "click,true,true",
            f"click('{go}')": "click,true,false",
            f"dblclick('{go}')": "dblclick,true,false",
            f"click('{go}', button='right')": "contextmenu,true,false",
        }.items():
            await hand.do(action)
            assert hand.title == seen


async def test_a_point_off_the_screen_is_refused(pool):
    async with on_page(pool, GO) as hand:
        await hand.do("mouse_click(2000, 10)")
        assert hand.error == "The point (2000, 10) is off the screen, which is 1280x720 pixels."


async def test_a_double_click_stays_on_its_option_in_a_list_that_is_partly_off_screen(pool):
    options = "".join(f"<option>Genre {number}" for number in range(10))
    body = f"<div style='height: 680px'></div><select multiple size=10 ondblclick='say(event.target.text)'>{options}</select>"
    async with on_page(pool, body) as hand:
        await hand.do(f"dblclick('{hand.bid('option .Genre 0')}')")
        assert (hand.error, hand.title) == ("", "Genre 0")


async def test_a_refused_click_is_not_counted_as_a_click(pool, tmp_path):
    task = page_task(
        HEAD + COOKIE_BAR, solution=['click("button \'Go")', 'click("button \'Accept")']
    )
    await scored(pool, [task], tmp_path)
    [file] = tmp_path.rglob("steps.jsonl")
    steps = [Step.model_validate_json(line) for line in file.read_text().splitlines()]
    assert [is_a(step, "click") for step in steps[1:3]] == [False, True]


async def test_a_click_on_a_row_s_text_does_not_press_the_button_in_its_middle(pool):
    body = "<li style='width: 200px'>Milk <button style='width: 120px'>Delete</button></li><script>onclick = (event) => say(event.target.localName)</script>"
    async with on_page(pool, body) as hand:
        await hand.click("listitem")
        assert hand.title == "li"


async def test_a_combo_box_is_clicked_through_its_own_face_but_not_through_a_cover(pool):
    box = "<div style='position: relative'><input role=combobox aria-label={}><div style='position: absolute; inset: 0' onclick='{}'>Choose</div></div>"
    body = box.format("Blocked", "") + box.format("Size", "previousSibling.focus()")
    async with on_page(pool, body) as hand:
        await hand.click("combobox 'Blocked'")
        assert "which took the click" in hand.error
        await hand.click("combobox 'Size'")
        assert not hand.error


async def test_a_click_after_choosing_in_a_list_is_no_click_into_that_list(pool):
    async with on_page(pool, f"{GO}<select aria-label=Size><option>S<option>L</select>") as hand:
        await hand.do(f"select_option('{hand.bid('combobox')}', 'L')")
        await hand.do("mouse_click(20, 18)")
        assert (hand.error, hand.title) == ("", "went")


REDRAWING = """<main id=app></main><script>
  let names = ["Ada", "Bo", "Cy"], chosen = [];
  function draw() {
    app.innerHTML = "<ul>" + names.map((name) =>
      `<li>${name} <span><input type=checkbox ${chosen.includes(name) ? "checked" : ""}><button>Delete</button></span>`).join("");
    app.querySelectorAll("li").forEach((row, index) => {
      row.querySelector("input").onclick = () => { chosen.push(names[index]); say(chosen); draw(); };
      row.querySelector("button").onclick = () => { say(`deleted ${names.splice(index, 1)}`); draw(); };
    });
  }
  draw();
</script>"""


async def test_ids_outlast_a_redraw_that_changes_no_text_and_no_other(pool):
    async with on_page(pool, REDRAWING) as hand:
        boxes = re.findall(r"\[(\d+)\] checkbox", hand.tree)
        buttons = re.findall(r"\[(\d+)\] button", hand.tree)
        await hand.do(f"click('{boxes[0]}')")
        await hand.do(f"click('{boxes[2]}')")
        assert (hand.title, hand.error) == ("Ada,Cy", "")
        await hand.do(f"click('{buttons[0]}')")
        await hand.do(f"click('{buttons[0]}')")  # Bo's button is now where Ada's was.
        assert "It is gone from the page" in hand.error and hand.title == "deleted Ada"


async def test_an_id_outlasts_a_redraw_that_comes_while_the_agent_thinks(pool):
    may_redraw, has_redrawn = threading.Event(), threading.Event()
    waiting = "<script>fetch('/wait').then(draw).then(() => fetch('/done'))</script>"

    def wait(request):
        may_redraw.wait(60)
        return ""

    routes = {
        "/": HEAD + REDRAWING + waiting,
        "/wait": wait,
        "/done": lambda request: has_redrawn.set() or "",
    }
    with site(routes) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            box = hand.bid("checkbox")
            may_redraw.set()
            assert await asyncio.to_thread(has_redrawn.wait, 60)
            await hand.do(f"click('{box}')")
            assert (hand.title, hand.error) == ("Ada", "")


@pytest.mark.parametrize(
    "drawn",
    [
        "names.map((name) => `<span>${name}</span><button>Delete</button>`).join('')",
        "`<p><input value=${names[0]}><button>Delete</button>`",
        "`<h1>${names[0]}</h1><div><button>Delete</button></div>`",
    ],
)
async def test_an_id_never_passes_to_another_records_button(pool, drawn):
    page = f"""<main id=app></main><script>
      const names = ["Ada", "Bo", "Cy"];
      function draw() {{
        app.innerHTML = {drawn};
        app.querySelector("button").onclick = () => {{ say(`deleted ${{names.shift()}}`); draw(); }};
      }}
      draw();
    </script>"""
    async with on_page(pool, page) as hand:
        click = f"click('{hand.bid('button')}')"
        await hand.do(click)
        await hand.do(click)
        assert "It is gone from the page" in hand.error and hand.title == "deleted Ada"
