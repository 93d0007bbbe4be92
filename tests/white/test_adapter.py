import base64
import io
import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from tests.white.calling import reply_in, send, white, wishes
from webassay.actions import names_in
from webassay.errors import InputError
from white_service.adapter import adapt

AGENTS = Path(__file__).with_name("browsergym_agents.py")


@pytest.fixture(scope="module")
def parrot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parrot")
    shutil.copy(AGENTS, folder / "mine.py")
    with white("--agent-class", "mine:Parrot", cwd=folder) as (http, _):
        yield http


def step(http, context, answer, **fields):
    png = io.BytesIO()
    Image.new("RGB", (4, 3)).save(png, "PNG")
    raw = {"goal_object": [], "dom_object": {}, "axtree_object": {}, "extra_element_properties": {}}
    contents = {"screenshot.png": png.getvalue(), "raw.json": json.dumps(raw).encode()}
    files = [{"filename": k, "raw": base64.b64encode(v).decode()} for k, v in contents.items()]
    return reply_in(send(http, {"goal": answer, **fields}, context, files))


def test_the_card_asks_for_what_the_class_needs(parrot):
    asked = wishes(parrot)
    assert asked["observe"] == ["raw", "screenshot"]
    assert names_in(asked["actions"]) == names_in(["chat", "infeas", "bid", "nav", "tab"])


def test_green_gets_the_call_that_browsergym_would_pick_from_prose(parrot):
    reply = step(parrot, "prose", 'So I fill("7", value="a\\nb") and wait.')
    assert reply["action"] == "fill('7', value='a\\nb')"
    assert reply["usage"]["input_tokens"] == 7


def test_a_multi_action_is_played_a_call_a_step_until_one_fails(parrot):
    several = "click('1')\nclick('2')\nclick('3')"
    replies = [
        step(parrot, "multi", several),
        step(parrot, "multi", "go_back()"),
        step(parrot, "multi", "go_back()", last_action_error="Hidden"),
    ]
    assert [reply["action"] for reply in replies] == ["click('1')", "click('2')", "go_back()"]
    assert replies[2]["reasoning"] == f"{several} | Hidden"


def test_an_action_that_its_set_refuses_comes_back_as_browsergyms_error(parrot):
    assert step(parrot, "refused", "mouse_click(1, 2)")["action"] == "noop(0)"
    assert "NameError: Invalid action type" in step(parrot, "refused", "noop()")["reasoning"]


def test_none_ends_the_episode(parrot):
    assert step(parrot, "none", "")["action"] == "finish()"


def test_a_step_without_the_raw_page_fails_with_the_reason(parrot):
    status = send(parrot, {"goal": "noop()"})["status"]
    assert status["state"] == "TASK_STATE_FAILED"
    assert "8 MB" in status["message"]["parts"][0]["text"]


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ("Parrot", "module:Class"),
        ("no_such_module:Parrot", "No module named"),
        ("no/such/file.py:Parrot", "No such file"),
        (f"{AGENTS}:Parot", "Did you mean 'Parrot'"),
        (f"{AGENTS}:AgentInfo", "has no action_set"),
        (f"{AGENTS}:NeedsArguments", "without arguments"),
        (f"{AGENTS}:WritesPython", "HighLevelActionSet"),
        (f"{AGENTS}:Dancer", "cannot run: dance"),
    ],
    ids=lambda value: value.rpartition("/")[2],
)
def test_a_class_that_cannot_be_served_is_refused_with_the_reason(reference, reason):
    with pytest.raises(InputError, match=reason):
        adapt(reference)
