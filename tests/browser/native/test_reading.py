"""Reading leaves a page as it was, survives what the page redefines, and names every control."""

import json
import re

import pytest

from tests.browser.native.pages import GO, HEAD, on_page, row_of
from tests.support.episodes import page_task, playing, scored, task_from
from tests.support.http import site

ALL_CHANNELS = ("axtree", "html", "screenshot", "som", "raw")
WATCHED_PAGE = """
<ol><li>One</li></ol><input aria-label=Name><input type=checkbox aria-label=News>
<select aria-label=Size><option>S<option>L</select><div id=host></div>
<iframe srcdoc="<button>Inner</button>"></iframe><button id=report>Report</button>
<script>
  {
    const changes = [];
    const shadow = host.attachShadow({ mode: "open" });
    shadow.innerHTML = "<button>Shadowed</button>";
    const observer = new MutationObserver((records) => changes.push(...records.map((record) => record.type)));
    const everything = { subtree: true, attributes: true, childList: true, characterData: true };
    const ownKeys = (thing) => Reflect.ownKeys(thing).map(String).join();
    const keys = () => [window, frames[0], document, report].map(ownKeys).join();
    onload = () => {
      for (const root of [document, shadow, frames[0].document]) observer.observe(root, everything);
      const before = keys();
      const marks = Object.getOwnPropertySymbols(window).map(String).filter((name) => /webassay/i.test(name));
      report.addEventListener("click", () => say(JSON.stringify({ changes, marks, sameKeys: keys() === before })));
    };
  }
</script>"""


async def test_reading_and_acting_change_no_attribute_and_no_global(pool):
    async with on_page(pool, WATCHED_PAGE, channels=ALL_CHANNELS) as hand:
        await hand.do(f"fill('{hand.bid('textbox')}', 'Ada')")
        await hand.do(f"select_option('{hand.bid('combobox')}', 'L')")
        for row in ("checkbox", "button 'Shadowed'", "button 'Inner'", "button 'Report'"):
            await hand.click(row)
            assert not hand.error
        assert json.loads(hand.title) == {"changes": [], "marks": [], "sameKeys": True}


async def test_the_same_page_sees_browsergym_s_marks(pool):
    async with on_page(pool, WATCHED_PAGE, engine="browsergym") as hand:
        await hand.click("button 'Report'")
        assert "attributes" in hand.title


async def test_a_page_s_own_variable_list_numbers_and_form_reset_are_left_alone(pool):
    body = (
        "<script>var i = 1</script><ol><li>First<li>Second</ol><form><input aria-label=Name><input type=reset></form>"
        "<button onclick='say(`Step ${++i}: [${document.forms[0][0].value}]`)'>Go</button>"
    )
    async with on_page(pool, body) as hand:
        assert "ListMarker '1." in hand.tree and "ListMarker '2." in hand.tree
        await hand.do(f"fill('{hand.bid('textbox')}', 'Ada')")
        await hand.click("button 'Reset'")
        await hand.click("button 'Go'")
        assert hand.title == "Step 2: []"


REDEFINITIONS = {
    "const i": "<script>const i = 0</script>",
    "own Set": "<script>function Set(name) { this.name = name }</script>",
    "no eval": "<script>window.eval = () => {}</script>",
    "fields named as properties": "<form>"
    + "".join(f"<input name={name}>" for name in ("tagName", "children", "parentNode", "getAttribute"))
    + "</form><img name=querySelector><img name=activeElement><img name=documentElement><img name=body>",
    "no built-ins": "<script>for (const name of ['Map', 'Promise', 'JSON', 'Symbol', 'Array', 'Object', 'Reflect', 'Math', 'Date', "
    "'MutationObserver', 'requestAnimationFrame', 'getComputedStyle', 'performance']) window[name] = undefined</script>",
    "broken prototypes": "<script>Array.prototype.toJSON = () => 'x'; Array.prototype.map = Array.prototype.push = null;"
    "Element.prototype.getBoundingClientRect = Document.prototype.querySelectorAll = () => { throw 1 }</script>",
}  # fmt: skip


@pytest.mark.parametrize("redefinition", REDEFINITIONS.values(), ids=REDEFINITIONS)
async def test_a_page_is_played_and_graded_whatever_it_redefines(pool, tmp_path, redefinition):
    saves = (
        "<p id=state>no</p><button id=save onclick=\"state.textContent = 'saved'\">Save</button>"
    )
    pages = {
        "/": f"{HEAD}{redefinition}<a href=/next>Next</a>",
        "/next": f"{HEAD}{redefinition}{saves}",
    }
    with site(pages) as server:
        task = task_from(
            start_url=server.url,
            solution=["click(\"link 'Next'\")", "click(\"button 'Save'\")"],
            checks=[
                {"text_matches": {"selector": "#state", "pattern": "^saved$"}},
                {"element_exists": "#save"},
                {"page_contains": {"texts": ["saved"], "visible_only": True}},
                {"selector_history": {"index": 1, "selector": "#save"}},
            ],
        )
        [episode] = (await scored(pool, [task], tmp_path)).episodes
    assert episode.outcome == "passed", episode


CONTROLS = {
    "custom element": ("<ui-option role=option onclick=\"say('went')\">Go</ui-option>", "option 'Go'"),
    "SVG shape": ("<svg><circle role=button aria-label=Go cx=30 cy=30 r=20 onclick=\"say('went')\"/></svg>", "button 'Go'"),
    "bare SVG shape": ("<svg><rect id=seat width=30 height=30 onclick=\"say('went')\"/></svg>", "generic 'seat', clickable"),
    "open shadow root": (f"<p><span><template shadowrootmode=open>{GO}</template></span>", "button 'Go'"),
    "closed shadow root": (f"<p><span><template shadowrootmode=closed>{GO}</template></span>", "button 'Go'"),
    "frame": ("<iframe srcdoc=\"<button onclick='top.say(`went`)'>Go</button>\"></iframe>", "button 'Go'"),
    "frame in a frame": ("<iframe style='margin: 50px; border: 20px solid; padding: 30px' srcdoc=\"<iframe srcdoc='<button onclick=top.say(`went`)>Go</button>'></iframe>\"></iframe>", "button 'Go'"),
    "listener": ("<div>Go</div><script>document.querySelector('div').addEventListener('mousedown', () => say('went'))</script>", "generic 'Go', clickable"),
    "listener on an ancestor": ("<span style='cursor: pointer'>Go</span><script>onclick = (event) => event.target.localName == 'span' && say('went')</script>", "generic 'Go', clickable"),
    "text with no sign": ("<span class=cell>Go</span><script>onclick = (event) => event.target.localName == 'span' && say('went')</script>", "StaticText 'Go'"),
    "icon hidden from screen readers": ("<i aria-hidden=true class='icon trash' style='display: block; width: 20px; height: 20px' onclick=\"say('went')\"></i>", "generic 'icon trash', clickable"),
    "no box of its own": ("<a href=# style='display: contents' onclick=\"say('went')\"><b>Go</b></a>", "link 'Go'"),
}  # fmt: skip


@pytest.mark.parametrize(("body", "row"), CONTROLS.values(), ids=CONTROLS)
async def test_each_kind_of_control_has_an_id_in_the_tree_and_the_html(pool, body, row):
    with site({"/": HEAD + body}) as server:
        task = task_from(start_url=server.url)
        async with playing(pool, task, channels=("axtree", "html")) as hand:
            bid = hand.bid(row)
            assert f'bid="{bid}"' in hand.result.view.pruned_html
            result = await hand.do(f"click('{bid}')")
            assert (hand.error, hand.title, result.target.bid) == ("", "went", bid)


async def test_a_frame_from_another_site_is_read_and_operated(pool):
    form = "<input aria-label=Card oninput='shown.textContent = `Card ${value}`'><p id=shown>"
    with site({"/": form}) as other:
        address = other.url.replace("127.0.0.1", "localhost")
        with site({"/": f"<h1>Pay</h1><iframe src={address}></iframe>"}) as shop:
            task = task_from(start_url=shop.url, allowed_origins=[address])
            async with playing(pool, task) as hand:
                card = hand.bid("textbox 'Card'")
                result = await hand.do(f"fill('{card}', '4242')")
                assert "Card 4242" in hand.tree and result.view.focused_element_bid == card


async def test_an_element_keeps_its_id_while_others_come_and_move(pool):
    body = "<button onclick=\"this.before(document.createElement('hr')); document.body.append(this)\">Go</button><a href=#>Stay</a>"
    async with on_page(pool, body) as hand:
        before = hand.bid("button"), hand.bid("link")
        await hand.click("button")
        assert (hand.bid("button"), hand.bid("link")) == before
        assert hand.bid("separator") not in before


async def test_both_engines_number_a_plain_page_alike(pool):
    body = f"<h1>Shop</h1><ul><li><a href=#>Tea</a></ul><input aria-label=Find>{GO}<iframe srcdoc='<button>In</button>'></iframe>"
    ids = []
    for engine in ("native", "browsergym"):
        async with on_page(pool, body, engine=engine) as hand:
            rows = ("heading", "link", "textbox", "button 'Go'", "button 'In'")
            ids.append([hand.bid(row) for row in rows])
    assert ids[0] == ids[1]


async def test_the_focused_element_is_always_one_with_a_row(pool):
    body = "<div role=group aria-label=Tools><span id=inner tabindex=-1>Ruler</span></div><button onclick='inner.focus()'>Go</button>"
    async with on_page(pool, body) as hand:
        assert hand.result.view.focused_element_bid == ""
        result = await hand.click("button")
        assert f"[{result.view.focused_element_bid}] " in hand.tree


async def test_what_a_person_cannot_see_is_not_in_the_tree(pool):
    body = (
        "<p>Shown</p><p hidden>Secret</p><p style='visibility: hidden'>Secret</p><div inert><button>Secret</button></div>"
        "<details><summary>More</summary>Secret</details><script>'Secret'</script><template>Secret</template>"
        "<iframe hidden srcdoc=Secret></iframe><input type=password aria-label=Password value=Secret>"
    )
    async with on_page(pool, body) as hand:
        assert "Shown" in hand.tree and "More" in hand.tree and "Secret" not in hand.tree


async def test_a_modal_dialog_hides_the_page_behind_it(pool):
    body = f"{GO}<dialog id=ask><button onclick='ask.close()'>Close</button></dialog><script>ask.showModal()</script>"
    async with on_page(pool, body) as hand:
        assert "button 'Go'" not in hand.tree
        await hand.click("button 'Close'")
        assert "button 'Go'" in hand.tree


async def test_an_editor_s_text_is_read_though_it_is_hidden_from_screen_readers(pool):
    line = "<div style='position: absolute; top: {}px'><span>{}</span><span>&nbsp;</span><span>=&nbsp;1</span></div>"
    lines = line.format(20, "second") + line.format(0, "first")
    body = f"<div aria-hidden=true style='position: relative; height: 60px'>{lines}</div>"
    async with on_page(pool, body) as hand:
        assert hand.tree.index("'first = 1'") < hand.tree.index("'second = 1'")


async def test_the_html_holds_what_has_been_entered(pool):
    body = "<input aria-label=Name value=old><input type=checkbox aria-label=News>"
    async with on_page(pool, body, channels=("axtree", "html")) as hand:
        await hand.do(f"fill('{hand.bid('textbox')}', '<b>\"Ada\"')")
        html = (await hand.click("checkbox")).view.pruned_html
        assert "&lt;b&gt;" in html and "checked" in html and "old" not in html


async def test_marks_and_raw_objects_cover_the_controls_in_sight(pool):
    body = f"{GO}<div style='height: 2000px'></div><button>Far</button>"
    async with on_page(pool, body, channels=ALL_CHANNELS) as hand:
        view = hand.result.view
        properties = json.loads(view.raw)["extra_element_properties"]
        near, far = properties[hand.bid("button 'Go'")], properties[hand.bid("button 'Far'")]
        assert near["set_of_marks"] and near["visibility"] == 1 and near["bbox"][:2] == [8, 8]
        assert far["clickable"] and not far["set_of_marks"] and far["visibility"] == 0
        assert view.som and view.som != view.screenshot


@pytest.mark.parametrize("engine", ["native", "browsergym"])
async def test_a_check_s_selector_sees_what_has_been_entered(pool, tmp_path, engine):
    body = "<input aria-label=Name value=old><input type=checkbox aria-label=News><input id=ads type=checkbox aria-label=Ads checked>"
    task = page_task(
        HEAD + body,
        solution=["fill('textbox', 'Ada')", "click('checkbox')", "click('checkbox #2')"],
        checks=[
            {"element_exists": "input[value=Ada] + input[checked]"},
            {"not": {"element_exists": "[value=old], #ads[checked]"}},
        ],
    )
    [episode] = (await scored(pool, [task], tmp_path, engine=engine)).episodes
    assert episode.outcome == "passed", episode.details.verdicts


async def test_an_icon_gets_a_hint_or_a_row_and_a_mere_wrapper_gets_none(pool):
    icon = "style='display: inline-block; width: 12px; height: 12px'"
    body = (
        f"<a href=#><i class='icon calendar' {icon}></i></a>"
        f"<div role=tab style='width: 200px'>Notes <span title=Close {icon}></span></div>"
        "<div onclick=''><input aria-label=Find></div><div tabindex=0></div>"
    )
    async with on_page(pool, body) as hand:
        assert "hint='icon calendar'" in hand.tree
        assert "generic 'Close', clickable=True" in hand.tree and hand.tree.count("clickable") == 1


async def test_a_text_is_listed_though_the_title_or_a_label_happens_to_hold_it(pool):
    body = "<div>touch</div><button aria-label='Cart 1042'><b>2</b></button>"
    async with on_page(pool, body) as hand:
        assert "StaticText 'touch'" in hand.tree and "StaticText '2'" in hand.tree


async def test_a_home_made_switch_shows_the_state_that_only_its_class_gives(pool):
    body = """<style>div, i { display: block; min-height: 20px }</style>
      <div id=sound class=switch onclick="this.classList.toggle('on')"></div>
      <label onclick=say(1)><i class="box box--checked"></i>Remote</label>
      <button class="tab is-active">Open</button><button class="inactive add-on not-selected">Shut</button>
      <button role=tab class=active aria-selected=false>Declared</button>"""
    async with on_page(pool, body) as hand:
        assert re.findall(r"styled='(\w+)'", hand.tree) == ["checked", "active"]
        await hand.click("generic 'sound'")
        assert row_of(hand, "generic 'sound'") == "generic 'sound', clickable=True, styled='on'"
