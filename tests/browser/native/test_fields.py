"""A value reaches its field, or the agent is told why it has not."""

import pytest

from tests.browser.native.pages import on_page, row_of

NOTES_FILE = "onchange='files[0].text().then((text) => say(files[0].name + \": \" + text))'"


async def fill(hand, row, text):
    return await hand.do(f"fill('{hand.bid(row)}', {text!r})")


async def test_a_read_only_or_disabled_field_is_refused(pool):
    body = "<input aria-label=Date readonly><input aria-label=Code disabled>"
    async with on_page(pool, body) as hand:
        assert "readonly=True" in row_of(hand, "textbox 'Date'")
        await fill(hand, "textbox 'Date'", "2031-01-01")
        assert "is read-only" in hand.error
        await fill(hand, "textbox 'Code'", "x")
        assert "is disabled" in hand.error

        await hand.click("textbox 'Date'")
        await hand.do("keyboard_type('2031')")
        assert "is read-only" in hand.error and "value=" not in hand.tree


async def test_a_covered_field_is_not_filled(pool):
    body = "<input aria-label=Name><div style='position: fixed; inset: 0'>Sign in first</div>"
    async with on_page(pool, body) as hand:
        await fill(hand, "textbox", "Ada")
        assert "is covered by" in hand.error and "Ada" not in hand.tree


async def test_fill_replaces_the_text_and_clear_removes_it(pool):
    body = "<input aria-label=Name value=old oninput='say(`[${value}]`)'><textarea aria-label=Note oninput='say(JSON.stringify(value))'>old\ntext</textarea>"
    async with on_page(pool, body) as hand:
        await fill(hand, "textbox 'Name'", "Zoë 😀")
        assert hand.title == "[Zoë 😀]"
        await hand.do(f"clear('{hand.bid('textbox .Name')}')")
        assert hand.title == "[]"
        await fill(hand, "textbox 'Note'", "one\ntwo")
        assert hand.title == '"one\\ntwo"'


async def test_a_value_that_a_field_cannot_hold_is_reported(pool):
    body = (
        "<input aria-label=Short maxlength=3><input aria-label=Count type=number>"
        "<input aria-label=Day type=date onchange='say(value)'><input aria-label=Fussy oninput=\"value = ''\">"
        "<button>Go</button>"
    )
    async with on_page(pool, body) as hand:
        for row, text, reason in [
            ("textbox 'Short'", "abcdef", "kept only the first 3 characters"),
            ("spinbutton 'Count'", "twelve", "takes a number"),
            ("Date 'Day'", "31/12/2031", "It takes: 2024-12-31"),
            ("textbox 'Fussy'", "abc", "is still empty"),
            ("button 'Go'", "abc", "is not a text field or an editor"),
        ]:
            await fill(hand, row, text)
            assert reason in hand.error
        await fill(hand, "Date 'Day'", "2031-12-31")
        assert (hand.error, hand.title) == ("", "2031-12-31")


async def test_an_empty_rich_text_editor_says_that_it_is_editable_and_is_filled(pool):
    body = (
        "<div contenteditable oninput='say(innerText)' style='min-height: 40px'><p><br></p></div>"
    )
    async with on_page(pool, body) as hand:
        assert "editable='richtext'" in row_of(hand, "generic")
        await fill(hand, "generic", "Dear Ada")
        await fill(hand, "generic", "Dear Bo")
        assert (hand.error, hand.title) == ("", "Dear Bo")


async def test_an_editor_that_is_a_whole_frame_is_filled(pool):
    body = "<iframe title=Letter srcdoc='<body contenteditable oninput=top.say(document.body.innerText)><p>Old</p>'></iframe>"
    async with on_page(pool, body) as hand:
        await fill(hand, ".*editable=", "New")
        assert (hand.error, hand.title) == ("", "New")


async def test_a_list_takes_a_label_or_a_value_and_names_its_options_otherwise(pool):
    body = "<select aria-label=Size onchange='say(value)'><option value=s>Small<option value=l>Large<option disabled>Huge</select>"
    async with on_page(pool, body) as hand:
        size = hand.bid("combobox")
        for option, value in {"Large": "l", "s": "s"}.items():
            await hand.do(f"select_option('{size}', '{option}')")
            assert (hand.error, hand.title) == ("", value)
        await hand.do(f"select_option('{size}', 'Huge')")
        assert "'Huge' is disabled" in hand.error
        await hand.do(f"select_option('{size}', 'Tiny')")
        assert "It has: Small, Large, Huge" in hand.error
        await hand.click("option 'Large'")
        assert f"select_option('{size}'" in hand.error and hand.title == "s"


@pytest.mark.parametrize(
    ("body", "row"),
    [
        (f"<button onclick='picker.click()'>Attach</button><input id=picker type=file hidden {NOTES_FILE}>", "button 'Attach'"),
        (f"<label for=picker>Attach</label><input id=picker type=file style='position: absolute; width: 1px; height: 1px; clip: rect(0, 0, 0, 0)' {NOTES_FILE}>", "button 'Attach'"),
        (f"<label>Attach<input type=file hidden {NOTES_FILE}></label>", "button 'Attach'"),
        (f"<input type=file hidden {NOTES_FILE}>", None),
    ],
    ids=["through a button", "visually hidden", "inside its label", "by its id in the HTML"],
)  # fmt: skip
async def test_a_file_reaches_a_hidden_input(pool, tmp_path, body, row):
    (tmp_path / "note.txt").write_text("hello")
    fields = {"folder": tmp_path, "attachments": ["note.txt"]}
    async with on_page(pool, body, channels=("axtree", "html"), **fields) as hand:
        html = hand.result.view.pruned_html
        bid = hand.bid(row) if row else html.partition("<input")[2].split('bid="')[1].split('"')[0]
        await hand.do(f"upload_file('{bid}', 'note.txt')")
        assert (hand.error, hand.title) == ("", "note.txt: hello")


async def test_a_slider_that_is_hidden_inside_its_thumb_takes_keys_and_a_value(pool):
    body = (
        "<label for=volume hidden>Volume</label><div style='position: relative; width: 20px; height: 20px; background: blue'>"
        "<input id=volume type=range max=10 value=5 oninput='say(value)' "
        "style='position: absolute; margin: 0; width: 100%; height: 100%; clip: rect(0, 0, 0, 0)'></div>"
    )
    async with on_page(pool, body) as hand:
        assert "covered" not in row_of(hand, "slider")
        await hand.do(f"press('{hand.bid('slider')}', 'ArrowRight')")
        assert (hand.error, hand.title) == ("", "6")
        await fill(hand, "slider", "9")
        assert (hand.error, hand.title) == ("", "9")


async def test_a_code_editor_gets_its_text_as_a_paste(pool):
    body = (
        "<div style='height: 100px'><textarea aria-label=Code style='width: 1px; height: 1px; padding: 0; border: 0' oninput=\"say('typed')\" "
        "onpaste=\"event.preventDefault(); say(event.clipboardData.getData('text'))\"></textarea></div>"
    )
    async with on_page(pool, body) as hand:
        await fill(hand, "textbox", "if (x) {")
        assert (hand.error, hand.title) == ("", "if (x) {")


async def test_one_part_of_a_date_is_filled_with_keys_and_nothing_is_selected(pool):
    body = "<span contenteditable role=spinbutton aria-label=Month onkeydown='event.preventDefault(); say(keys += event.key)'>03</span><script>let keys = ''</script>"
    async with on_page(pool, body) as hand:
        await fill(hand, "spinbutton", "04")
        assert (hand.error, hand.title) == ("", "04")


async def test_a_read_only_combo_box_does_not_look_editable(pool):
    async with on_page(pool, "<input role=combobox aria-label=Dock readonly>") as hand:
        row = row_of(hand, "combobox")
        assert "readonly=True" in row and "editable" not in row


async def test_a_field_on_a_form_s_later_page_cannot_be_reached_by_its_id_in_the_html(pool):
    body = "<div><p>Step 1</p><div hidden><select onchange='say(value)'><option>S<option>L</select></div></div>"
    async with on_page(pool, body, channels=("axtree", "html")) as hand:
        bid = hand.result.view.pruned_html.partition('<select bid="')[2].partition('"')[0]
        result = await hand.do(f"select_option('{bid}', 'L')")
        assert "is not visible" in hand.error and result.refused and hand.title == "untouched"


async def test_enter_is_not_pressed_after_a_text_that_was_cut_short(pool):
    body = "<form onsubmit=\"say('sent'); return false\"><input maxlength=3></form><textarea aria-label=Note maxlength=3></textarea>"
    async with on_page(pool, body) as hand:
        await hand.do(
            '{"type": "type", "selector": "input", "text": "abcdef", "enter_after": true}'
        )
        assert "kept only the first 3" in hand.error and hand.title == "untouched"
        await fill(hand, "textbox 'Note'", "abcdef")
        assert "kept only the first 3" in hand.error


async def test_a_slider_in_a_clipped_wrapper_is_reached_through_its_thumb(pool):
    body = """<div style="position: relative; width: 16px; height: 16px; background: red">
      <div style="position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0 0 0 0)">
        <input type=range aria-label=Growth value=5 oninput="say(value)"></div></div>"""
    async with on_page(pool, body) as hand:
        await hand.do(f"press('{hand.bid('slider')}', 'ArrowRight')")
        assert not hand.error and hand.title == "6"
