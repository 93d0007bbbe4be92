"""Set-up steps, checks and CLA actions on a real page. Each check is seen to pass and to fail."""

import json

import pytest

from green_service.analysis.regrade import regrade
from green_service.store.folder import RunFolder
from tests.support.episodes import page_task, playing, scored, task_from

FORM = """<!doctype html><style>body * {position: absolute; left: 0; width: 200px; height: 30px; margin: 0}</style>
<h1 style="top: 200px">Login</h1><p hidden>Unseen</p>
<input id=q aria-label=Query style="top: 0">
<button id=go style="top: 50px" onclick="out.textContent = 'Sent ' + q.value; document.cookie = 'sent=yes'"><b>Go</b></button>
<p id=out style="top: 100px"></p>"""
BY_ID = ["fill(\"textbox 'Query'\", 'cats')", "click(\"button 'Go'\")"]
CLICK_BOX, TYPE, CLICK_GO = map(
    json.dumps,
    [
        {
            "type": "click",
            "point": {"x": 20, "y": 10},
            "button": "left",
            "pattern": None,
            "hold_keys": None,
        },
        {"type": "type", "text": "cats", "enter_after": False},
        {"type": "click", "point": {"x": 20, "y": 60}},
    ],
)
BY_POINT = [CLICK_BOX, TYPE, CLICK_GO, '{"type": "response", "text": "Done"}']

AFTER_SENDING = [
    (
        {"page_contains": ["Sent cats", '<h1 style="top: 200px">Login</h1>', "Unseen"]},
        {"page_contains": ["Login", "sent cats"]},
    ),
    (
        {"page_contains": {"texts": "Login", "visible_only": True}},
        {"page_contains": {"texts": "Unseen", "visible_only": True}},
    ),
    ({"element_exists": "p[hidden]"}, {"element_exists": "//table"}),
    (["text_matches", "#out", "^Sent c.ts$"], ["text_matches", "h1", "Sent"]),
    (["text_matches", "#q", "cats"], ["text_matches", "#none", "."]),
    ({"cookie_exists": ["sent"]}, {"cookie_exists": ["sent", "other"]}),
    ({"cookie_match": {"sent": "yes"}}, {"cookie_match": {"sent": "no"}}),
    ({"selector_history": "#go"}, {"selector_history": "#q"}),
    (["selector_history", 0, "//input"], ["selector_history", "#q", 9]),
    ({"history_length": {"min": 2, "max": 3}}, {"history_length": 4}),
    (
        {"raw_last_action_is": {"type": "click", "selector": "#go"}},
        {"raw_last_action_is": {"type": "type"}},
    ),
    ({"url_match": "http://html.localhost"}, {"url_contains": "HTML"}),
]
AFTER_TYPING = [
    (["verify_type_action", "#q", "cats"], ["verify_type_action", "#q", "cat"]),
    (
        {"raw_last_action_is": {"type": "type", "text": "cats"}},
        ["verify_type_action", "#go", "cats"],
    ),
    ({"contains_text": "cats"}, {"page_contains": "cats"}),
]


@pytest.mark.parametrize(
    ("solution", "pairs"),
    [
        (BY_ID, AFTER_SENDING),
        (BY_POINT, AFTER_SENDING),
        (BY_ID[:1], AFTER_TYPING),
        (BY_POINT[:2], AFTER_TYPING),
    ],
)
async def test_checks_agree_for_ids_and_coordinates_and_from_the_record_alone(
    pool, tmp_path, solution, pairs
):
    task = page_task(
        FORM + "<!--" + "x" * 2000 + "-->",
        solution=solution,
        checks=[check for pair in pairs for check in pair],
    )
    result = await scored(pool, [task], tmp_path)
    verdicts = result.episodes[0].details.verdicts
    assert [verdict.passed for verdict in verdicts] == [True, False] * len(pairs), verdicts
    assert regrade(RunFolder.open(tmp_path / result.run_id))[0].episodes == result.episodes


async def test_a_selector_that_cannot_be_parsed_leaves_the_episode_unscored(pool, tmp_path):
    checks = [{"not": {"element_exists": "a[["}}, {"not": {"selector_history": "b[["}}]
    [episode] = (
        await scored(pool, [page_task(FORM, solution=BY_ID, checks=checks)], tmp_path)
    ).episodes
    assert [verdict.passed for verdict in episode.details.verdicts] == [None, None]


async def test_set_up_steps_run_in_order_and_are_not_the_agents_history(pool, tmp_path):
    late = "<script>setTimeout(() => document.body.append(Object.assign(document.createElement('hr'), {id: 'late'})), 900)</script>"
    setup = [
        ["set_cookies", [{"name": "gone", "value": "1"}]],
        ["clear_cookies"],
        ["set_cookies", [{"name": "kept", "value": "1"}]],
        ["load_html_content", FORM + late],
        ["wait_for_element", "#late"],
        ["type_text", "#q", "dogs"],
        ["click_element", "text=Go"],
    ]
    checks = [
        {"page_contains": "Sent dogs"},
        {"cookie_exists": "kept"},
        {"not": {"cookie_exists": "gone"}},
        {"history_length": 0},
        {"element_exists": "#late"},
    ]
    result = await scored(pool, [task_from(setup=setup, checks=checks, solution=[])], tmp_path)
    assert result.score == 1, result.episodes[0]


async def test_a_question_needs_no_page_and_a_message_can_be_its_answer(pool, tmp_path):
    task = task_from(checks={"response_includes": "paris"}, solution=["send_msg_to_user('Paris.')"])
    assert (await scored(pool, [task], tmp_path)).score == 1


RECORDER = """<!doctype html><textarea id=t style="position: fixed; left: 0; top: 0; width: 300px; height: 300px"></textarea>
<script>
for (const type of ['click', 'auxclick', 'mouseup', 'wheel', 'keydown', 'keyup', 'mousemove'])
  addEventListener(type, (e) => document.title += ` ${[type, e.key ?? [e.clientX, e.clientY], e.deltaY ?? e.detail, e.shiftKey]}`)
</script>"""


@pytest.mark.parametrize(
    ("actions", "event"),
    [
        (
            [
                {
                    "type": "click",
                    "point": {"x": 5, "y": 6},
                    "pattern": [100],
                    "hold_keys": ["shift"],
                }
            ],
            "click,5,6,2,true keyup,Shift",
        ),
        (
            [{"type": "click", "point": {"x": 5, "y": 6}, "pattern": [100, 100]}],
            "click,5,6,3,false",
        ),
        (
            [
                {"type": "move", "point": {"x": 5, "y": 6}},
                {"type": "move", "offset": {"x": 10, "y": 1}},
                {"type": "click", "button": "wheel"},
            ],
            "auxclick,15,7",
        ),
        (
            [{"type": "scroll", "point": {"x": 5, "y": 6}, "scroll": {"x": 0, "y": 120}}],
            "wheel,5,6,120",
        ),
        (
            [{"type": "drag", "path": [{"x": 1, "y": 1}, {"x": 9, "y": 9}, {"x": 20, "y": 9}]}],
            "mousemove,9,9,0,false mousemove,10,9",
        ),
        ([{"type": "type", "selector": "#t", "text": "x", "enter_after": True}], "keydown,Enter"),
        ([{"type": "press", "keys": ["shift", "left"]}], "keydown,ArrowLeft,0,true"),
        (
            [
                {"type": "keydown", "keys": ["shift"]},
                {"type": "wait", "time": 1},
                {"type": "click", "selector": "textarea"},
            ],
            ",1,true",
        ),
    ],
)
async def test_cla_actions_raise_the_right_events(pool, actions, event):
    async with playing(pool, page_task(RECORDER)) as hand:
        for action in actions:
            await hand.do(json.dumps(action))
            assert not hand.error
        assert event in hand.result.view.open_pages_titles[0]


async def test_a_bad_cla_action_is_feedback(pool):
    async with playing(pool, page_task(RECORDER)) as hand:
        for action, feedback in [
            ({"type": "custom", "action": "run"}, "not valid"),
            ({"type": "drag", "path": []}, "two points"),
            ({"type": "click", "point": {"x": 1e12, "y": 0}}, "beyond"),
            ({"type": "click", "selector": "#none"}, "No element matches"),
            (
                {"type": "click", "selector": "//script[contains(., 'wheel')]"},
                "not a valid selector",
            ),
        ]:
            assert (await hand.do(json.dumps(action))).stop_reason is None
            assert feedback in hand.error
