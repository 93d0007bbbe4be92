"""Copy buttons, and the clipboard that each episode has to itself."""

import asyncio

from green_service.records.worker_messages import Action
from tests.support.episodes import page_task, playing
from tests.support.http import site

BUTTONS = {
    "writeText": "navigator.clipboard.writeText(word + ' writeText')",
    "write": "navigator.clipboard.write([new ClipboardItem({'text/plain': Promise.resolve(new Blob([word + ' write'], {type: 'text/plain'}))})])",
    "field": "source.value = word + ' field'; source.select(); document.execCommand('copy')",
    "cut": "source.value = word + ' cut'; source.select(); document.execCommand('cut')",
    "range": "shown.textContent = word + ' range'; getSelection().selectAllChildren(shown); document.execCommand('Copy')",
    "event": "document.addEventListener('copy', (e) => { e.clipboardData.setData('text/plain', word + ' event'); e.preventDefault() }, {once: true}); document.execCommand('copy')",
    "leave": "navigator.clipboard.writeText(word + ' leave'); location.reload()",
}


def copying_task(word):
    buttons = "".join(f'<button onclick="{code}">{name}</button>' for name, code in BUTTONS.items())
    page = f"{buttons}<input id=source aria-label=Source><input id=to aria-label=To><p id=shown></p><script>const word = '{word}'</script>"
    return page_task(page, checks=[{"element_exists": "#to"}, {"element_exists": "#source"}])


async def paste(hand):
    await hand.do(f"clear('{hand.bid('textbox .To')}')")
    await hand.click("textbox 'To")
    return (await hand.do("keyboard_press('Control+v')")).probes["selector:#to"]


async def test_each_way_of_copying_reaches_the_episodes_own_clipboard_alone(new_pool):
    async def copy_and_paste(hand, word, names):
        for name in names:
            result = await hand.click(f"button '{name}'")
            if name == "cut":
                assert result.probes["selector:#source"] == ""
            assert await paste(hand) == f"{word} {name}"

    # A new pool's first two episodes share a browser.
    async with (
        playing(new_pool, copying_task("räv")) as one,
        playing(new_pool, copying_task("owl")) as two,
    ):
        await one.click("button 'field'")
        assert await paste(two) == ""
        await asyncio.gather(
            copy_and_paste(one, "räv", BUTTONS),
            copy_and_paste(two, "owl", ["writeText", "field", "leave"]),
        )

        # Keys and buttons replace each other's content, whichever came last.
        await one.do(f"fill('{one.bid('textbox .To')}', 'By keys')")
        for keys in ("Control+a", "Control+c"):
            await one.do(f"keyboard_press('{keys}')")
        assert (await paste(two), await paste(one)) == ("owl leave", "By keys")
        await one.click("button 'writeText'")
        assert (await paste(two), await paste(one)) == ("owl leave", "räv writeText")


async def test_a_page_gets_no_more_of_the_clipboard_than_a_persons_browser_gives(pool):
    """A `data:` page stands for an origin that is not secure."""
    page = """<button onclick="navigator.clipboard.readText().catch((error) => this.textContent = error.name)">Read</button>
        <input id=to aria-label=To>"""
    insecure = """<input id=s value=Plain><input id=to aria-label=To><button onclick="s.select(); this.textContent = typeof navigator.clipboard + ' ' + document.execCommand('copy')">Copy</button>"""
    async with playing(pool, page_task(page, checks={"element_exists": "#to"})) as hand:
        await hand.click("button 'Read")
        assert "NotAllowedError" in hand.tree
        going = Action(name="goto", arguments={"url": f"data:text/html,{insecure}"})
        hand.result = await hand.env.step(going)
        await hand.click("button 'Copy")
        assert "undefined true" in hand.tree
        assert await paste(hand) == "Plain"


async def test_a_copy_button_works_in_a_popup_and_in_a_frame(pool):
    copy = "<button onclick=\"navigator.clipboard.writeText('From ' + location.pathname).then(() => window.close())\">Copy</button>"
    with site({"/popup": copy, "/frame": copy}) as server:
        page = f"""<button onclick="window.open('{server.url}/popup')">Open</button><input id=to aria-label=To>
            <iframe src={server.url}/frame allow=clipboard-write></iframe><iframe src={server.url}/frame?unallowed></iframe>"""
        task = page_task(page, checks={"element_exists": "#to"}, allowed_origins=[server.url])
        async with playing(pool, task) as hand:
            await hand.click("button 'Copy", 1)
            assert await paste(hand) == ""
            await hand.click("button 'Copy")
            assert await paste(hand) == "From /frame"
            await hand.click("button 'Open")
            await hand.click("button 'Copy")
            assert await paste(hand) == "From /popup"
