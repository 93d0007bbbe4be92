"""Each model family's calls, as webassay's own, on a screen of 1280 by 720."""

import json
from typing import get_args

import pytest
from anthropic.types import ComputerMemberName
from hypothesis import given
from hypothesis import strategies as st
from openai.types.responses.response_computer_tool_call import Action as OpenAiAction

from green_service.actions.dialects import Screen
from green_service.actions.dialects.anthropic import AnthropicActions
from green_service.actions.dialects.openai import OpenAiActions
from green_service.actions.dialects.ui_tars import resized
from green_service.actions.moves import Vetter
from green_service.actions.replies import read_parts
from green_service.records.task import Reach, Task
from webassay.actions import SIGNATURES, names_in

TASK = Task(name="t", driver="none", reach=Reach(public=True))
SCREEN = Screen(1280, 720, pointer=(30, 40))


def understood(reply, dialect=None, screen=SCREEN, allowed=tuple(SIGNATURES)):
    """The actions that a reply stands for, or else why it is refused."""
    read = read_parts([reply if isinstance(reply, str) else json.dumps(reply)], max_batch=10)
    vetter = Vetter(TASK, allowed, dialect=dialect, screen=screen)
    moves = [move for call in read.calls for move in vetter.moves(call)]
    errors = [read.problem, *(move.error for move in moves)]
    return f"refused: {''.join(errors)}" if any(errors) else "; ".join(m.written for m in moves)


def tool_use(name, **arguments):
    return {
        "type": "tool_use",
        "id": "t1",
        "name": name,
        "toolset_name": "computer",
        "input": arguments,
    }


def gemini(name, **arguments):
    return {"functionCall": {"name": name, "args": arguments}}


def qwen(action, **arguments):
    call = {"name": "computer_use", "arguments": {"action": action, **arguments}}
    return f"Let me see.\n<tool_call>\n{json.dumps(call)}\n</tool_call>"


def points(*pairs):
    return [{"x": x, "y": y} for x, y in pairs]


OPENAI = [
    ({"type": "click", "x": 100, "y": 100, "button": "left"}, "mouse_click(100, 100)"),
    (
        {"type": "click", "x": 1, "y": 2, "button": "wheel", "keys": ["CTRL"]},
        "mouse_click(1, 2, button='middle', modifiers=['Control'])",
    ),
    ({"type": "click", "x": 1, "y": 2, "button": "back"}, "go_back()"),
    ({"type": "double_click", "x": 1, "y": 2, "keys": None}, "mouse_dblclick(1, 2)"),
    ({"type": "move", "x": 1, "y": 2}, "mouse_move(1, 2)"),
    ({"type": "scroll", "x": 1, "y": 2, "scroll_x": 0, "scroll_y": 300}, "scroll_at(1, 2, 0, 300)"),
    ({"type": "keypress", "keys": ["CTRL", "A"]}, "keyboard_press('Control+a')"),
    ({"type": "keypress", "keys": ["ARROWLEFT"]}, "keyboard_press('ArrowLeft')"),
    (
        {"type": "drag", "path": points((1, 2), (3, 4)), "keys": ["SHIFT"]},
        "mouse_drag_path([[1, 2], [3, 4]], modifiers=['Shift'])",
    ),
    (
        {
            "type": "computer_call",
            "call_id": "c",
            "pending_safety_checks": [],
            "actions": [{"type": "move", "x": 1, "y": 2}, {"type": "keypress", "keys": ["ENTER"]}],
        },
        "mouse_move(1, 2); keyboard_press('Enter')",
    ),
]
ANTHROPIC = [
    (tool_use("left_click", coordinate=[5, 6]), "mouse_click(5, 6)"),
    (tool_use("computer", action="left_click", coordinate=[5, 6]), "mouse_click(5, 6)"),
    (tool_use("right_click"), "mouse_click(30, 40, button='right')"),
    (
        tool_use("triple_click", coordinate=[5, 6], text="ctrl+shift"),
        "mouse_tripleclick(5, 6, modifiers=['Control', 'Shift'])",
    ),
    (
        tool_use("left_click_drag", start_coordinate=[1, 2], coordinate=[3, 4]),
        "mouse_drag_and_drop(1, 2, 3, 4)",
    ),
    (tool_use("left_mouse_down"), "mouse_down(30, 40)"),
    (
        tool_use("scroll", scroll_direction="up", scroll_amount=3, coordinate=[5, 6]),
        "scroll_at(5, 6, 0, -300)",
    ),
    (tool_use("scroll", scroll_direction="right", scroll_amount=1), "scroll(100, 0)"),
    (
        tool_use("key", text="Page_Down", repeat=2),
        "keyboard_press('PageDown'); keyboard_press('PageDown')",
    ),
    (tool_use("key", text="Tab Return"), "keyboard_press('Tab'); keyboard_press('Enter')"),
    (
        tool_use("hold_key", text="shift+Right", duration=2),
        "keyboard_hold('Shift+ArrowRight', hold_ms=2000)",
    ),
    (tool_use("zoom", region=[0, 0, 1280, 360]), "zoom(0, 0, 1280, 360)"),
    (tool_use("wait", duration=2), "noop(2000)"),
    (tool_use("finish", text="42"), "finish('42')"),
]
NAMED = [
    ("openai", {"type": "type", "text": "hi"}, "keyboard_type('hi')"),
    ("openai", {"type": "wait"}, "noop(1000)"),
    (
        "openai",
        {"type": "drag", "path": points((1, 2), (3, 4), (5, 6))},
        "mouse_drag_path([[1, 2], [3, 4], [5, 6]])",
    ),
    ("anthropic", {"action": "left_click", "coordinate": [5, 6]}, "mouse_click(5, 6)"),
    ("gemini", gemini("click_at", x=500, y=500), "mouse_click(640, 360)"),
    ("gemini", gemini("click", x=1000, y=0, intent="Open it"), "mouse_click(1279, 0)"),
    ("gemini", gemini("mouse_down", x=500, y=500), "mouse_down(640, 360)"),
    ("gemini", gemini("scroll_at", x=500, y=500, direction="down"), "scroll_at(640, 360, 0, 576)"),
    (
        "gemini",
        gemini("scroll", x=500, y=500, direction="left", magnitude=100),
        "scroll_at(640, 360, -128, 0)",
    ),
    (
        "gemini",
        gemini("type_text_at", x=0, y=0, text="a", press_enter=True),
        "mouse_click(0, 0); keyboard_press('ControlOrMeta+a'); keyboard_type('a'); keyboard_press('Enter')",
    ),
    ("gemini", gemini("key_combination", keys="control+c"), "keyboard_press('Control+c')"),
    (
        "gemini",
        gemini("drag_and_drop", x=0, y=0, destination_x=500, destination_y=500),
        "mouse_drag_and_drop(0, 0, 640, 360)",
    ),
    ("gemini", gemini("navigate", url="example.com"), "goto('https://example.com')"),
    ("gemini", gemini("go_back", intent="Return"), "go_back()"),
    (
        "anthropic",
        {"name": "computer", "input": {"action": "left_click"}, "coordinate": [5, 6]},
        "mouse_click(5, 6)",
    ),
    ("gemini", "click(bid='12')", "click('12')"),
    ("qwen", qwen("left_click", coordinate=[500, 250]), "mouse_click(640, 180)"),
    ("qwen", qwen("scroll", pixels=200), "scroll(0, -200)"),
    (
        "qwen",
        qwen("left_click_drag", coordinate=[500, 500]),
        "mouse_drag_and_drop(30, 40, 640, 360)",
    ),
    ("qwen", qwen("key", keys=["ctrl", "enter"]), "keyboard_press('Control+Enter')"),
    ("qwen", qwen("answer", text="42"), "finish('42')"),
    ("qwen", qwen("terminate", status="failure"), "report_infeasible('The agent gave up.')"),
    ("qwen", qwen("wait", time=1) + qwen("screenshot"), "noop(1000); screenshot()"),
    (
        "qwen",
        "<tool_call>\n<function=computer_use>\n<parameter=action>\ntype\n</parameter>\n<parameter=text>\n1.50\n</parameter>\n</function>\n</tool_call>",
        "keyboard_type('1.50')",
    ),
    (
        "ui-tars",
        "Thought: There.\nAction: click(point='<point>644 364</point>')",
        "mouse_click(640, 360)",
    ),
    (
        "ui-tars",
        "Action: left_double(start_box='<|box_start|>(644,364)<|box_end|>')",
        "mouse_dblclick(640, 360)",
    ),
    (
        "ui-tars",
        "Action: type(content='it's here\\n')",
        "keyboard_type(\"it's here\"); keyboard_press('Enter')",
    ),
    ("ui-tars", "Action: hotkey(key='ctrl c')", "keyboard_press('Control+c')"),
    (
        "ui-tars",
        "Action: scroll(point='<point>644 364</point>', direction='down')",
        "scroll_at(640, 360, 0, 500)",
    ),
    (
        "ui-tars",
        "Action: hotkey(key='tab')\n\nfinished(content='42')",
        "keyboard_press('Tab'); finish('42')",
    ),
]


@pytest.mark.parametrize(
    ("dialect", "reply", "meant"),
    [
        *((dialect, *row) for dialect in ("openai", None) for row in OPENAI),
        *((dialect, *row) for dialect in ("anthropic", None) for row in ANTHROPIC),
        *NAMED,
    ],
)
def test_a_familys_call_is_read_as_it_was_meant(dialect, reply, meant):
    assert understood(reply, dialect) == meant


@pytest.mark.parametrize(
    ("reply", "dialect"),
    [
        (gemini("click_at", x=500, y=500), "gemini"),
        (gemini("click", x=500, y=500), "gemini"),
        (qwen("left_click", coordinate=[5, 5]), "qwen"),
        ("Thought: There.\nAction: click(point='<point>644 364</point>')", "ui-tars"),
    ],
)
def test_points_that_may_not_be_pixels_are_refused_until_the_dialect_is_named(reply, dialect):
    said = understood(reply)
    assert said.startswith("refused") and dialect in said.partition("sets dialect to")[2]


@pytest.mark.parametrize(
    ("dialect", "reply", "reason"),
    [
        (None, {"type": "click", "x": 100}, "y: Missing"),
        (None, {"type": "click", "x": 1, "y": 2, "count": 2}, "count: Unexpected"),
        (None, {"type": "click", "coordinate": [5, 6]}, "coordinate"),
        (None, {"type": "click", "point": {"x": 5}}, "point.y"),
        (None, {"type": "click", "text": "OK"}, "no use for 'text'"),
        (None, {"type": "type", "text": "a", "point": {"x": 1, "y": 2}}, "no use for 'point'"),
        (None, {"type": "click", "x": 1281, "y": 2}, "off the screen, which is 1280x720"),
        ("gemini", gemini("click", x=1001, y=5), "far corner is (1000, 1000)"),
        ("qwen", qwen("left_click", coordinate=[-1, 5]), "off the screen"),
        ("qwen", qwen("left_clik"), "Did you mean 'left_click'?"),
        ("ui-tars", "Action: click(point='here')", "Give one place"),
        ("anthropic", tool_use("key", text="Hyper"), "no key named"),
        ("anthropic", tool_use("hold_key", text="a", duration=31), "0 to 30 seconds"),
        ("anthropic", tool_use("zoom", region=[9, 9, 5, 5]), "top left corner"),
        (None, "keyboard_hold('Enter+Shift', 0)", "Only modifiers"),
        ("anthropic", tool_use("_click"), "not allowed here"),
    ],
)
def test_a_call_that_cannot_be_done_whole_is_refused_with_the_reason(dialect, reply, reason):
    said = understood(reply, dialect)
    assert said.startswith("refused") and reason in said


def test_a_click_where_the_mouse_is_needs_the_mouse_to_have_been_somewhere():
    assert "Give a coordinate" in understood(tool_use("left_click"), screen=Screen(1280, 720))


def test_a_benchmarks_own_actions_stand_in_where_they_can():
    def in_miniwob(reply):
        return understood(reply, "anthropic", allowed=names_in(["miniwob_all"]))

    scrolling = tool_use("scroll", scroll_direction="down", scroll_amount=1, coordinate=[5, 6])
    assert in_miniwob(scrolling) == "mouse_move(5, 6); scroll(0, 100)"
    assert in_miniwob(tool_use("screenshot")) == "noop(0)"
    assert "takes no modifiers" in in_miniwob(
        tool_use("left_click", coordinate=[5, 6], text="shift")
    )


def test_every_action_in_the_makers_sdks_has_a_translation():
    assert set(get_args(ComputerMemberName)) <= vars(AnthropicActions).keys()
    models = get_args(get_args(OpenAiAction)[0])
    assert {get_args(m.model_fields["type"].annotation)[0] for m in models} <= vars(
        OpenAiActions
    ).keys()


@pytest.mark.parametrize(
    ("size", "seen"),
    [((1280, 720), (1288, 728)), ((1440, 900), (1428, 896)), ((200, 200), (280, 280))],
)
def test_ui_tars_sees_whole_patches(size, seen):
    assert resized(*size) == seen


VALUES = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=8)
ARGUMENTS = st.dictionaries(
    st.sampled_from(
        [
            "x",
            "y",
            "coordinate",
            "text",
            "keys",
            "key",
            "point",
            "direction",
            "action",
            "region",
            "path",
            "pixels",
            "content",
            "duration",
            "self",
        ]
    ),
    VALUES | st.lists(VALUES, max_size=4),
    max_size=3,
)
NAMES = st.sampled_from(
    [
        "click",
        "left_click",
        "scroll",
        "key",
        "type",
        "drag",
        "zoom",
        "hotkey",
        "computer",
        "computer_use",
        "hold_key",
        "wait",
    ]
)


@given(
    st.sampled_from([None, "openai", "anthropic", "gemini", "qwen", "ui-tars"]),
    st.sampled_from(["name", "type"]),
    NAMES,
    ARGUMENTS,
)
def test_any_call_gives_actions_or_a_reason(dialect, key, name, arguments):
    assert understood({key: name, **arguments}, dialect).removeprefix("refused: ").encode()


def test_a_call_in_pixels_is_not_read_in_another_familys_units():
    assert "form of the dialect anthropic" in understood(
        {
            "type": "tool_use",
            "name": "computer_use",
            "input": {"action": "left_click", "coordinate": [5, 5]},
        },
        "qwen",
    )
    assert "form of the dialect openai" in understood(
        {"type": "click", "x": 550, "y": 50}, "gemini"
    )
