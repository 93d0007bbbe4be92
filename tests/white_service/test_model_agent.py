import pytest

from tests.support.model_server import Answer, Failure, model_server
from webassay.actions import names_in
from webassay.errors import StopRun
from webassay.protocol import ChatMessage, Observation
from white_service.model.settings import ModelAgentSettings
from white_service.model.setup import model_agents

CLICK = "The button is there.\n```\nclick('12')\n```"
LONG_TREE = "\n".join(f"[{n}] link 'Article number {n}'" for n in range(5000))


def agents(server, **options):
    return model_agents(ModelAgentSettings(base_url=server.base_url, **options), None, {})


def agent(server, **options):
    return agents(server, **options)[0]()


def page(**fields):
    defaults = {
        "goal": "Press OK.",
        "axtree_txt": "RootWebArea ''\n\t[12] button 'OK'",
        "pruned_html": '<button bid="12">OK</button>',
        "screenshot": b"png",
        "actions": names_in(["miniwob_all"]),
    }
    return Observation(**defaults | fields)


async def test_replies_with_the_call_its_reasoning_and_usage():
    with model_server(CLICK) as server:
        reply = await agent(server).act(page(policies=[{"description": "Never delete."}]))
    assert (reply.action, reply.reasoning) == ("click('12')", "The button is there.")
    assert (reply.usage.model, reply.usage.input_tokens) == ("gpt-4o-mini", 100)
    prompt = server.requests[0].text
    assert all(fact in prompt for fact in ("Press OK.", "[12] button 'OK'", "Never delete."))
    assert "keyboard_press(" in prompt
    assert "goto(" not in prompt


@pytest.mark.parametrize(
    ("options", "asked_for", "shown"),
    [
        ({}, ["axtree", "html"], ["axtree"]),
        ({"use_html": False}, ["axtree"], ["axtree"]),
        ({"use_html": True}, ["axtree", "html"], ["axtree", "html"]),
        ({"use_axtree": False, "use_screenshot": True}, ["screenshot"], ["screenshot"]),
    ],
)
async def test_asks_for_and_shows_the_chosen_channels(options, asked_for, shown):
    with model_server(CLICK) as server:
        make_agent, profile = agents(server, **options)
        await make_agent().act(page())
    marks = {"axtree": "[12] button", "html": "<button", "screenshot": "base64,cG5n"}
    assert profile.observe == asked_for
    assert [name for name, mark in marks.items() if mark in str(server.requests[0].body)] == shown


async def test_shows_html_when_the_tree_has_no_ids():
    with model_server(CLICK) as server:
        await agent(server).act(page(axtree_txt="RootWebArea ''\n\tStaticText 'OK'"))
    assert "<button" in server.requests[0].text


async def test_chat_mode_follows_the_conversation():
    chat = [ChatMessage(role="user", message=text) for text in ("Buy tea.", "Make it green.")]
    with model_server(CLICK) as server:
        await agent(server, chat_mode=True).act(page(chat_messages=chat))
    assert "user: Buy tea.\nuser: Make it green." in server.requests[0].text
    assert "# Goal" not in server.requests[0].text


async def test_remembers_its_own_steps_and_their_errors():
    with model_server(CLICK, "noop(0)") as server:
        make_agent, _ = agents(server)
        first = make_agent()
        await first.act(page())
        await first.act(page(step=1, last_action_error="The element is hidden."))
        await first.act(page(step=2))
        await make_agent().act(page())
    _, second, third, other = (request.text for request in server.requests)
    assert "# Error from your last action\nThe element is hidden." in second
    assert "1. click('12')\n   You thought: The button is there.\n   It failed: The elem" in third
    assert "Earlier steps" not in other


async def test_a_malformed_answer_is_corrected_and_every_try_is_counted():
    with model_server("I would press it.", "goto('/')", CLICK) as server:
        reply = await agent(server).act(page())
    assert "holds no action" in server.requests[1].text
    assert "'goto' is not allowed" in server.requests[2].text
    assert (reply.action, reply.usage.input_tokens) == ("click('12')", 300)


async def test_an_answer_that_stays_malformed_is_passed_on():
    with model_server("I would press it.") as server:
        reply = await agent(server).act(page())
    assert (reply.action, len(server.requests)) == ("I would press it.", 3)


async def test_a_token_limit_that_leaves_no_answer_stops_the_run():
    with (
        model_server(Answer("", finish_reason="length")) as server,
        pytest.raises(StopRun, match="--max-output-tokens"),
    ):
        await agent(server, max_output_tokens=5).act(page())


async def test_trims_history_and_page_but_keeps_the_goal_and_the_focus():
    with model_server(f"{'Hmm. ' * 500}\nclick('12')") as server:
        playing = agent(server, max_prompt_tokens=3000, use_html=True)
        for step in range(12):
            await playing.act(page(step=step, axtree_txt=LONG_TREE, focused_element_bid="2500"))
    prompt = server.requests[-1].text
    assert 8000 < len(prompt) <= 3 * 3000 + 1
    for kept in ("Press OK.", "[2500] link", "[cut: part of the page", "<button", "\n11. click"):
        assert kept in prompt
    assert "\n1. click" not in prompt


async def test_shrinks_the_prompt_until_it_fits_and_keeps_that_size():
    overflow = Failure(400, code="context_length_exceeded")
    with model_server(lambda request: overflow if len(request.text) > 20_000 else CLICK) as server:
        playing = agent(server)
        assert (await playing.act(page(axtree_txt=LONG_TREE))).action == "click('12')"
        tries = len(server.requests)
        await playing.act(page(step=1, axtree_txt=LONG_TREE))
    assert len(server.requests) == tries + 1 > 2


async def test_a_context_that_nothing_fits_stops_the_run():
    with (
        model_server(Failure(400, code="context_length_exceeded")) as server,
        pytest.raises(StopRun, match="longer context"),
    ):
        await agent(server).act(page(axtree_txt=LONG_TREE))


@pytest.mark.parametrize("cap", [{"max_tokens": 20_000}, {"max_cost": 0.004}])
async def test_a_cap_holds_across_episodes(cap):
    with model_server(Answer(CLICK, tokens=(10_000, 1_000))) as server:
        make_agent, _ = agents(server, **cap)
        await make_agent().act(page())
        await make_agent().act(page())
        with pytest.raises(StopRun, match="reaches its cap"):
            await make_agent().act(page())
    assert len(server.requests) == 2


async def test_a_cap_that_cannot_be_measured_stops_the_run():
    with model_server(Answer(CLICK, tokens=None)) as server:
        playing = agent(server, max_cost=5)
        await playing.act(page())
        with pytest.raises(StopRun, match="no token counts"):
            await playing.act(page())
