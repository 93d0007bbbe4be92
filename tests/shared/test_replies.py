import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from green_service.actions.moves import MAX_WAIT_MS
from green_service.actions.replies import read_parts
from green_service.records.task import Reach, Task
from tests.support.episodes import read_move
from webassay.actions import SIGNATURES
from webassay.calls import Call
from webassay.protocol import Reply, Usage
from webassay.replies import read_reply

TASK = Task(
    name="t",
    driver="none",
    actions=[],
    reach=Reach(origins=["http://localhost:3000"], public=True),
    attachments={"cv.pdf": "/somewhere/cv.pdf"},
)


def move(*parts, allowed=tuple(SIGNATURES)):
    return read_move(parts, TASK, allowed)


@pytest.mark.parametrize(
    "reply",
    [
        'click("12")',
        "  click('12');\n",
        "click(12)",
        "click(12.0)",
        "click(bid='12')",
        "It is the only button.\nclick('12')",
        "It is the only button.\n`click('12')`",
        "I will press it. ```click('12')```",
        "I will press it. ```python click('12')``` Done.",
        "Press it.\n```python\nclick('12')\n```\nThat should do.",
        "```\r\n# the button\r\nclick('12')  # here\r\n```",
        "<think>click('5') is wrong</think><action>click('12')</action>",
        "<action>\nclick('12')\n</action>",
        "Earlier I sent\n```\nclick('5')\n```\nso now\n```\nclick('12')\n```",
        "```click('12')```\nIn Python that is ```print('x')```",
        '{"action": "click(\'12\')"}',
        '{"name": "click", "arguments": {"bid": 12.0}}',
        '{"name": "click", "arguments": "{\\"bid\\": \\"12\\"}"}',
        '{"action": {"name": "click", "arguments": {"bid": "12", "button": null}}}',
        'Here:\n```json\n{\n "action": "click(\\"12\\")"\n}\n```',
        'Sure. <json>{"name": "click", "arguments": {"bid": "12"}}</json>',
    ],
)
def test_every_reply_form_gives_the_same_action(reply):
    assert (move(reply).written, move(reply).error) == ("click('12')", "")


@pytest.mark.parametrize(
    "reply",
    [
        "",
        'I won\'t click("5")',
        'Do not click("5")',
        'click("5") would be a mistake.',
        'issue #1: click("5")',
        "click('5')\nOn second thought, no.",
        "click('5')\nclick('6')",
        "```\nfill('1', 'a'); click('6')\n```",
        "click(__import__('os').getpid())",
        "click('1' + '2')",
        "noop(inf)",
        "page.click('5')",
        "click(" + "[" * 60 + "]" * 60 + ")",
        '{"action": ' * 5000,
        '{"reasoning": "no action here"}',
        "click('" + "x" * 300_000 + "')",
    ],
)
def test_what_is_not_one_call_is_no_action(reply):
    assert (move(reply).action, move(reply).written) == (None, "")
    assert move(reply).error


@pytest.mark.parametrize(
    ("reply", "feedback"),
    [
        ("clik('1')", "Did you mean 'click'?"),
        ("click()", "click(bid, button='left'"),
        ("click('1', bid='2')", "Wrong arguments"),
        ("click('1', colour='red')", "Wrong arguments"),
        ("click('\"] , [id')", "an element's id"),
        ("click('1', button='top')", "'left', 'middle' or 'right'"),
        ("noop(1e999)", "ordinary size"),
        ('{"name": "noop", "arguments": {"wait_ms": NaN}}', "ordinary size"),
        ("scroll('a', 1)", "must be a number"),
        ("mouse_click(1e9, 1)", "beyond"),
        ("tab_focus(-1)", "whole number"),
        (f"keyboard_type('{'x' * 2001}')", "over 2000"),
        (f"fill('1', '{'x' * 50_001}')", "over 50000"),
        ("upload_file('1', '/etc/hostname')", "attachments"),
        ("upload_file('1', ['cv.pdf', '../cv.pdf'])", "attachments"),
        ("mouse_upload_file(1, 1, '/somewhere/cv.pdf')", "attachments"),
    ],
)
def test_a_refused_action_is_explained(reply, feedback):
    assert move(reply).action is None
    assert feedback in move(reply).error


@pytest.mark.parametrize(
    "url",
    [
        "javascript:core.endEpisode(1)",
        " JaVaScRiPt:alert(1)",
        "java\nscript:alert(1)",
        "file:///etc/hostname",
        "view-source:https://example.com",
        "data:text/html,hi",
        "chrome://version",
        "example.com",
        "http://localhost:8000/",
        "http://LOCALHOST.:8000/",
        "http://127.0.0.1:3000/",
        "http://[::1]:8000/",
        "http://10.0.0.1/",
        "http://169.254.169.254/",
        "http://[::ffff:169.254.169.254]/",
        "http://localhost:8000\\@example.com/",
        "http://localhost:3000@localhost:8000/",
        "http://example.com:99999/",
    ],
)
def test_an_address_outside_the_task_is_refused(url):
    assert "refused" in move(f"goto({url!r})").error


@pytest.mark.parametrize("url", ["http://localhost:3000/a?b=c\\d", "https://bücher.example/"])
def test_an_address_inside_the_task_is_allowed(url):
    assert move(f"goto({url!r})").action.arguments == {"url": url}


def test_an_action_outside_the_set_is_refused():
    assert "Use: click, finish" in move("hover('1')", allowed=["click", "finish"]).error


def test_a_wait_is_capped():
    assert move("noop(7000)").action.arguments == {"wait_ms": MAX_WAIT_MS}


def test_answer_is_finish():
    assert move("answer('42')").written == "finish('42')"


def test_a_raw_line_break_inside_quotes_is_kept():
    assert move('finish("a\nb) # c")').action.arguments == {"text": "a\nb) # c"}


def test_reasoning_and_usage_are_read_across_parts():
    read = read_parts(["I see one button.", '{"action": "noop()", "usage": {"input_tokens": 7.0}}'])
    assert (read.reasoning, read.usage.input_tokens, read.usage.cost_usd) == (
        "I see one button.",
        7,
        None,
    )
    assert move("cli", "ck('1", "2')").written == "click('12')"


@pytest.mark.parametrize(
    ("reported", "kept"),
    [
        ({"input_tokens": 308.7, "cost_usd": 2}, {"input_tokens": 309, "cost_usd": 2}),
        ({"output_tokens": "12", "cost_usd": "0.5"}, {"output_tokens": 12, "cost_usd": 0.5}),
        ({"prompt_tokens": 3, "completion_tokens": 4}, {"input_tokens": 3, "output_tokens": 4}),
        ({"model": "m" * 300, "cost_usd": 2}, {"model": "m" * 200, "cost_usd": 2}),
        ({"model": 4, "cost_usd": 2}, {"cost_usd": 2, "dropped": ["model"]}),
        ({"input_tokens": 1, "cost_usd": -5}, {"input_tokens": 1, "dropped": ["cost_usd"]}),
        ({"cost_usd": 2, "dropped": ["<b>", {}]}, {"cost_usd": 2}),
        ("lots", {"dropped": ["usage"]}),
        *(
            ({"input_tokens": bad, "cost_usd": 2}, {"cost_usd": 2, "dropped": ["input_tokens"]})
            for bad in ("many", True, [1], float("nan"), 10**11, 10**400)
        ),
    ],
)
def test_a_bad_usage_value_is_named_and_costs_neither_the_others_nor_the_action(reported, kept):
    read = read_parts([json.dumps({"action": "noop()", "usage": reported})])
    assert (str(*read.calls), read.usage.model_dump(exclude_none=True)) == ("noop()", kept)


def test_an_authors_own_usage_says_over_the_wire_what_it_dropped():
    reply = Reply(action="noop()", usage=Usage(input_tokens=7.2, output_tokens=-1, cost_usd=2))
    total = Usage.total([read_parts(reply.as_texts()).usage] * 2)
    assert (total.input_tokens, total.cost_usd, total.dropped) == (14, 4, ["output_tokens"])


TRICKY = st.lists(
    st.sampled_from(["\n", "'", '"', "\\", ")", "#", "```", "</action>", "😀", "click('9')"])
    | st.text()
).map("".join)


@given(TRICKY, st.sampled_from(["{}", "So:\n{}", "So ```{}``` it is", "<action>{}</action>"]))
def test_any_text_arrives_unchanged(text, form):
    for call in (str(Call("finish", [text])), f"finish({json.dumps(text)})"):
        assert move(form.format(call)).action.arguments == {"text": text}
    assert move(json.dumps({"action": str(Call("finish", [text]))})).action.arguments == {
        "text": text
    }


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["action", "name", "arguments", "usage", "bid", "text", "x"]), inner
        )
    ),
    max_leaves=8,
)
JUNK = st.lists(st.sampled_from([*"()[]{}'\"\\,=\n`#1.e", "click", "fill(", "```", "\ud800"])).map(
    "".join
)
CALLS = st.builds(
    lambda name, arguments: json.dumps({"name": name, "arguments": arguments}),
    st.sampled_from(list(SIGNATURES)),
    JSON,
)


@given(JUNK | JSON.map(json.dumps) | CALLS)
def test_any_reply_gives_an_action_or_feedback_that_can_be_stored(reply):
    read = move(reply)
    assert bool(read.action) != bool(read.error)
    whole = read_parts([reply])
    f"{whole.text}{whole.reasoning}{read.written}{read.error}".encode()


CLICK = '{"name": "click", "arguments": {"bid": "12"}}'
OPENAI_CALL = {
    "id": "c1",
    "type": "function",
    "function": {"name": "click", "arguments": '{"bid": "12"}'},
}


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Perhaps\n```\nfinish('no')\n```\nor not.</think>\nclick('12')",
        "<think>Perhaps\n```\nfinish('no')\n```\n</think>click('12')",
        "<thinking>\n<action>click('5')</action></thinking> click('12')",
        "The tag was in the prompt.\n```click('5')```\n</think>\nclick('12')",
        f"<think>Hm.</think>{CLICK}",
        "```click('12')```\n<think>\n```click('5')```\n</think>",
        "click('12')\n<think>Or was it another?</think>",
        json.dumps({"action": "<think>```click('5')```</think>click('12')"}),
        "It is the only button.\nAction: click('12')",
        "**Action:** `click('12')`",
        "click(\u201c12\u201d)",
        "click(\u201812\u2019)",
        json.dumps(OPENAI_CALL),
        json.dumps({"role": "assistant", "content": None, "tool_calls": [OPENAI_CALL]}),
        json.dumps(
            [
                {"type": "text", "text": "Hm."},
                {"type": "tool_use", "id": "t", "name": "click", "input": {"bid": "12"}},
            ]
        ),
        '{"type": "function_call", "call_id": "c", "name": "click", "arguments": "{\\"bid\\": 12}"}',
        f"I will click.\n<tool_call>\n{CLICK}\n</tool_call>",
        "<tool_call><function=click><parameter=bid>12</parameter></function></tool_call>",
        '{"action": "click", "action_input": {"bid": "12"}}',
        '{"action": "click", "bid": "12", "reason": "It is the only one", "confidence": 0.9}',
        '{"type": "click", "bid": "12"}',
        '{"click": {"bid": "12"}}',
        '{"role": "assistant", "content": "I will click", "action": "click(12)", "url": "/"}',
        '{"action": "click(12)", "actions": ["hover(1)"]}',
        "```click('12')```\nNext I will use\n```fill(bid, value)```",
        "```click('12')```\n```print(end='x')```",
        "The page mentions a <think> tag.\n```click('12')```",
        f"<tool_call>{CLICK.replace('12', '3')}</tool_call> failed, so now\n```click('12')```",
    ],
)
def test_a_reply_whose_meaning_is_plain_is_carried_out(reply):
    assert (move(reply).written, move(reply).error) == ("click('12')", "")


@pytest.mark.parametrize(
    "parts",
    [
        ["<think>I could\n```\nclick('5')\n```\nbut no.</think>\nI am not sure."],
        ["<think>I could\n```\nclick('5')\n```\nand then"],
        ["<think>I could\n", "```click('5')```", "\nbut no.</think>"],
        ["<thi", "nk>", "```click('5')```", "</th", "ink>"],
        ["```click('5')```\nNo, rather\n```click('6'```"],
        [f"<tool_call>{CLICK}</tool_call><tool_call>{{broken</tool_call>"],
        [f"{CLICK}\n{CLICK}"],
        [CLICK, CLICK.replace("12", "13")],
        [f"<tool_call>{CLICK}}}</tool_call><tool_call>{CLICK}</tool_call>"],
        ["Action: fill('3', 'a')\nAction: click('4')"],
        ["```click('3')```\nNo wait.\n```json\n{\"action\": \"click('12')\",}\n```"],
        ["```click('3')```\nNo wait.\nAction: click('12'"],
        ["```\nfill('1', 'a')\nclick(2x)\nclick('3')\n```"],
        ['{"action": "finish()", "message": "42"}'],
        ['{"action": "finish", "reason": "42"}'],
        ['{"action": "click", "bid": "1", "double": true}'],
        ["a(content='x',b=1)\n" * 10_400],
        ["a()\n" * 49_000 + "b("],
        ["click(bid='1', bid='2')"],
        ['{"name": "finish", "arguments": {"text": "a"}, "input": {"text": "b"}}'],
        ['{"action": "finish", "result": "42"}'],
    ],
)
def test_a_draft_or_a_part_of_what_was_asked_is_never_carried_out(parts):
    assert move(*parts).action is None
    assert move(*parts).error


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "finish", "parameters": {"text": "42"}},
        {"type": "tool_use", "id": "t", "name": "finish", "input": {"text": "42"}},
        {"action": "finish", "text": "42"},
        {"action": "finish()", "text": "42"},
        {"action": "finish()", "answer": "42"},
        {"name": "finish", "arguments": {}, "text": "42"},
        {"type": "finish", "text": "42"},
        {"action": "finish", "answer": "42"},
        {"action": "finish()", "arguments": {"text": "42"}},
        {"action": {"name": "finish"}, "arguments": {"text": "42"}},
        {"function": {"name": "finish"}, "text": "42"},
        {"functionCall": {"name": "finish", "args": {"text": "42"}}},
    ],
)
def test_an_answer_is_read_wherever_the_json_has_it(fields):
    assert move(json.dumps(fields)).written == "finish('42')"


def test_thinking_is_kept_as_reasoning_and_a_tag_inside_an_argument_is_text():
    assert read_parts(["<think>One button.</think>click('1')"]).reasoning == "One button."
    for text in ("</think>", "<think>", "it\u2019s \u201cso\u201d"):
        assert move(str(Call("finish", [text]))).action.arguments == {"text": text}
    assert move("finish(\u2018it\u2019s so\u2019)").action.arguments == {"text": "it\u2019s so"}


@pytest.mark.parametrize(
    "reply",
    [
        "```\nhover('1')\nclick('12')\n```",
        "hover('1'); click('12')",
        """["hover('1')", "click('12')"]""",
        f"""{{"actions": ["hover('1')", {CLICK}]}}""",
        f"<tool_call>hover('1')</tool_call>\nAnd then:\n<tool_call>{CLICK}</tool_call>",
    ],
)
def test_a_batch_is_read_whole_or_not_at_all(reply):
    assert [call.name for call in read_parts([reply], max_batch=2).calls] == ["hover", "click"]
    assert read_parts([reply]).calls == ()
    assert "this reply has 2. None was carried out" in read_parts([reply]).problem


@given(
    st.lists(
        st.sampled_from(
            ["```click('5')```", "\nclick('5')\n", CLICK, "<tool_call>", "<think>", "So"]
        )
    ).map("".join)
)
def test_nothing_inside_think_tags_is_ever_carried_out(thoughts):
    assert read_parts([f"<think>{thoughts}</think>"], max_batch=50).calls == ()
    assert move(f"<think>{thoughts}</think>click('12')").written == "click('12')"


def test_notes_beside_an_action_are_no_arguments_and_a_call_sent_twice_is_one():
    assert (
        move('{"type": "action", "action": "go_back", "why": "Wrong page"}').written == "go_back()"
    )
    assert (
        move('{"type": "response", "text": "42", "status": "done", "id": 1}').action.name
        == "finish"
    )
    assert (
        move('{"action": "click(12)", "arguments": {"button": "right"}}').written
        == "click('12', button='right')"
    )
    assert move(CLICK, CLICK).written == "click('12')"


@pytest.mark.parametrize(
    ("reply", "bids"),
    [
        ("<action>click('5')</action>\n<action>click('6')</action>", ["5", "6"]),
        ("```\nclick('4')\n```\n```python\nclick('5')\n```\n```click('6')```", ["4", "5", "6"]),
        ("Action: click('5')\nAction: click('6')", ["5", "6"]),
        ("```click('5')```\nNo, the other:\n```click('6')```", ["6"]),
        ("<action>click('5'</action>\n<action>click('6')</action>", []),
    ],
)
def test_blocks_with_nothing_between_them_are_a_batch(reply, bids):
    assert [call.args[0] for call in read_reply(reply, max_batch=5).calls] == bids


def test_a_whole_message_of_geminis_is_read():
    call = {"functionCall": {"name": "click", "args": {"bid": "5"}}}
    message = {"role": "model", "parts": [{"text": "Going on.", "thought": True}, call]}
    assert read_reply(json.dumps(message)).call.kwargs == {"bid": "5"}


def test_a_familys_call_is_not_passed_over_for_a_withdrawn_one():
    reply = "```click('1')```\nNo, rather:\n```left_double(start_box='(1,2)')```"
    assert read_reply(reply).call.name == "left_double"


def test_an_answer_under_a_notes_name_is_not_dropped():
    assert move('{"action": "finish", "description": "It is 7."}').error
