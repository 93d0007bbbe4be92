import base64
import gzip
import io
import json
import random
import shutil
from pathlib import Path

import pytest
from a2a.types import Part
from google.protobuf.json_format import MessageToDict
from PIL import Image

from tests.support.http import site
from tests.support.processes import result_of, serving
from tests.white_service.calling import reply_in, send, white, wishes
from webassay.actions import names_in
from webassay.errors import InputError
from webassay.protocol import Observation
from webassay.wire import decode_step, encode_step
from white_service.adapter import adapt

AGENTS = Path(__file__).with_name("browsergym_agents.py")
PRESSER = f"{AGENTS}:ButtonPresser"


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
    assert "too large" in status["message"]["parts"][0]["text"]


@pytest.mark.sweep
def test_a_page_whose_raw_form_is_over_the_message_limit_is_played(tmp_path):
    items = "".join(f'<li><a href="/items/{n}">Item {n}</a>' for n in range(4000))
    page = (
        f"<button onclick=\"document.body.innerText = 'Pre' + 'ssed'\">Go</button><ul>{items}</ul>"
    )
    with site({"/": page}) as pages, serving("white", "--agent-class", PRESSER) as agent:
        task = {"id": "t", "goal": "Press Go.", "start_url": pages.url, "max_steps": 1}
        task["checks"] = [{"page_contains": "Pressed"}]
        (tmp_path / "tasks.yaml").write_text(json.dumps({"tasks": [task]}))
        result = result_of("run", tmp_path / "tasks.yaml", "--agent", agent.url)
    assert result["score"] == 1, result["episodes"][0]["error"]


def test_the_server_takes_a_packed_page_that_is_over_the_usual_request_limit(parrot):
    png = io.BytesIO()
    Image.new("RGB", (4, 3)).save(png, "PNG")
    raw = {"goal_object": [], "axtree_object": {}, "extra_element_properties": {}}
    raw["dom_object"] = random.Random(0).randbytes(9_000_000).hex()  # It packs to over 10 MB.
    observation = Observation(goal="go_back()", screenshot=png.getvalue(), raw=json.dumps(raw))
    parts = encode_step(observation, "", int(wishes(parrot)["max_raw_bytes"]))
    files = [MessageToDict(part) for part in parts if part.raw]
    assert reply_in(send(parrot, {"goal": "go_back()"}, files=files))["action"] == "go_back()"


def test_raw_is_packed_only_when_it_must_be_and_only_for_an_agent_that_asks():
    def names(size, max_raw_bytes):
        observation = Observation(goal="g", raw=b"0" * size)
        parts = encode_step(observation, "text", max_raw_bytes)
        if len(parts) == 3:
            assert decode_step(parts, max_raw_bytes) == observation
        return [part.filename for part in parts[2:]], "[cut: raw.json" in parts[0].text

    assert names(1000, 9_000_000) == (["raw.json"], False)
    assert names(9_000_000, 9_000_000) == (["raw.json.gz"], False)
    assert names(9_000_001, 9_000_000) == ([], True)
    assert names(9_000_000, None) == ([], True)


@pytest.mark.parametrize(
    ("packed", "reason"),
    [(gzip.compress(b"0" * 101), "over 100 bytes"), (gzip.compress(b"0")[:-5], "not a whole gzip")],
    ids=["too large", "cut short"],
)
def test_a_bad_packed_page_is_refused(packed, reason):
    parts = [Part(text='{"goal": "g"}'), Part(raw=packed, filename="raw.json.gz")]
    with pytest.raises(InputError, match=reason):
        decode_step(parts, 100)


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
