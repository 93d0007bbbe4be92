"""Each --model-api, through its maker's real SDK, against a server that checks the requests."""

import json
import re
from itertools import pairwise

import pytest

from green_service.agents.choice import recorded_agent
from green_service.records.agent_settings import AgentSettings
from green_service.records.plan import AgentRecord
from green_service.store.folder import RunFolder
from tests.support.episodes import scored, task_named
from tests.support.http import Response
from tests.support.processes import refusal, result_of, webassay
from tests.support.provider_server import (
    anthropic_says,
    chat_says,
    computer_call,
    function_call,
    gemini_call,
    gemini_says,
    openai_says,
    provider_server,
    use,
)
from webassay import AgentProfile, InputError

TASK = "shop.remove-1"
KEY = "sk-test-Zq81hGv0LmPw77Xy"
MODELS = {
    "openai-computer": "gpt-6-luna",
    "anthropic-computer": "claude-opus-5-5",
    "gemini-computer": "gemini-3.5-flash",
    "qwen-computer": "qwen3-vl",
    "ui-tars": "ui-tars-1.5-7b",
}
VIEWPORTS = {
    "openai-computer": (1280, 720),
    "anthropic-computer": (1280, 800),
    "gemini-computer": (1440, 900),
    "qwen-computer": (1280, 800),
    "ui-tars": (1288, 728),
}
DELETING = {
    "id": "delete",
    "goal": "Delete the draft.",
    "setup": [
        {
            "load_html_content": "<button style='position: fixed; inset: 0; width: 100%; height: 100%' onclick=\"document.title = 'Gone'\">Delete</button>"
        }
    ],
    "checks": [{"page_contains": "<title>Gone"}],
}


def flags(api, server, model=None):
    is_openai = api not in ("anthropic-computer", "gemini-computer")
    model = model or MODELS.get(api, "gpt-6-luna")
    return ["--model-api", api, "--model-name", model, "--base-url", server.url + "/v1" * is_openai]


def play(home, task, api, server, *more, model=None, status=0):
    """Returns the only episode, its steps and the run's folder."""
    if isinstance(task, dict):
        (home / "task.json").write_text(json.dumps(task))
        task = "task.json"
    result = result_of("run", task, *flags(api, server, model), *more, cwd=home, status=status)
    folder = RunFolder.open(home / "results" / result["run_id"])
    [episode] = result["episodes"]
    episode["run"] = result
    return episode, folder.attempts(folder.plan.episodes[0])[0].steps(), folder


def clicking(api, x, y):
    """A turn that clicks a point of the screenshot, in the family's own terms."""
    width, height = VIEWPORTS[api]
    thousandths = round(x / width * 1000), round(y / height * 1000)
    if api == "openai-computer":
        return openai_says(computer_call({"type": "click", "x": x, "y": y, "button": "left"}))
    if api == "anthropic-computer":
        return anthropic_says("Clicking.", use("left_click", coordinate=[x, y]))
    if api == "gemini-computer":
        return gemini_says(gemini_call("click", x=thousandths[0], y=thousandths[1]))
    if api == "qwen-computer":
        call = {
            "name": "computer_use",
            "arguments": {"action": "left_click", "coordinate": thousandths},
        }
        return chat_says(f"Clicking.\n<tool_call>\n{json.dumps(call)}\n</tool_call>")
    return chat_says(f"Thought: Clicking.\nAction: click(point='<point>{x} {y}</point>')")


ENDINGS = {
    "openai-computer": openai_says("It is done."),
    "anthropic-computer": anthropic_says("It is done."),
    "gemini-computer": gemini_says("It is done."),
    "qwen-computer": chat_says(None, ("computer_use", {"action": "answer", "text": "It is done."})),
    "ui-tars": chat_says("Thought: Done.\nAction: finished(content='It is done.')"),
}


@pytest.mark.parametrize("api", MODELS)
async def test_each_computer_use_loop_completes_a_shop_task(api, pool, tmp_path):
    viewport = "{}x{}".format(*VIEWPORTS[api])
    solved = await scored(pool, [task_named(TASK)], tmp_path / "oracle", viewport=viewport)
    folder = RunFolder.open(tmp_path / "oracle" / solved.run_id)
    boxes = [s.target.box for s in folder.attempts(folder.plan.episodes[0])[0].steps() if s.target]
    turns = [clicking(api, round(x + w / 2), round(y + h / 2)) for x, y, w, h in boxes]

    with provider_server(*turns, ENDINGS[api]) as server:
        episode, steps, folder = play(tmp_path, TASK, api, server)

    assert episode["success"], episode
    assert (episode["steps"], episode["details"]["answer"]) == (3, "It is done.")
    assert (folder.plan.config.viewport, folder.plan.config.max_batch) == (viewport, 10)
    usage = episode["details"]["usage"]
    assert (usage["input_tokens"], usage["output_tokens"]) == (300, 30)
    assert "button 'Remove" not in json.dumps(server.bodies)

    [call] = json.loads(folder.read_blob(steps[2].model_calls))["model_calls"]
    assert call["response"] == turns[1]
    shown = re.findall(r"PNG with SHA-256 (\w+)", json.dumps(call["request"]))[-1]
    assert shown.startswith(steps[1].screenshot.rpartition("/")[2].removesuffix(".png"))


@pytest.mark.parametrize("api", ["chat", "tools", "responses"])
def test_function_calling_on_the_tree_completes_a_shop_task(api, tmp_path):
    def calling(name, row=None):
        def turn(body):
            given = {"bid": re.search(rf"\[(\w+)\] {row}", json.dumps(body))[1]} if row else {}
            if api == "responses":
                return openai_says(function_call(name, **given))
            return chat_says(None, (name, given))

        return turn

    script = (
        calling("click", "link 'Cart"),
        calling("click", "button 'Remove Enamel"),
        calling("finish"),
    )
    with provider_server(*script) as server:
        episode, steps, folder = play(tmp_path, TASK, api, server)

    assert (episode["success"], episode["steps"]) == (True, 3), episode
    names = {tool.get("function", tool)["name"] for tool in server.bodies[0].get("tools", [])}
    assert (names >= {"click", "fill", "finish"}, "mouse_click" in names) == (api != "chat", False)
    [call] = json.loads(folder.read_blob(steps[1].model_calls))["model_calls"]
    assert call["request"] == server.bodies[0]


def test_each_call_of_a_turn_is_answered_with_how_it_went(tmp_path):
    turn = anthropic_says(
        use("zoom", region=[0, 0, 320, 200]),
        use("left_click", coordinate=[5000, 5]),
        use("type", text="never typed"),
    )
    with provider_server(turn, ENDINGS["anthropic-computer"]) as server:
        episode, _, _ = play(tmp_path, DELETING, "anthropic-computer", server)

    zoomed, failed, skipped, screenshot, _ = server.bodies[1]["messages"][-1]["content"]
    assert [result["tool_use_id"] for result in (zoomed, failed, skipped)] == [
        b["id"] for b in turn["content"]
    ]
    assert (zoomed["content"][0]["type"], zoomed["toolset_name"], screenshot["type"]) == (
        "image",
        "computer",
        "image",
    )
    assert failed["is_error"] and "off the screen" in failed["content"][0]["text"]
    assert (
        skipped["content"][0]["text"]
        == "Not executed: an earlier computer action in this turn failed."
    )
    assert (episode["steps"], episode["details"]["n_actions"]) == (2, 3)


def test_a_turn_longer_than_a_batch_is_sent_over_several_steps(tmp_path):
    turn = openai_says(computer_call(*[{"type": "keypress", "keys": ["TAB"]}] * 5))
    with provider_server(turn, ENDINGS["openai-computer"]) as server:
        episode, _, _ = play(tmp_path, DELETING, "openai-computer", server, "--max-batch", 2)

    assert (episode["steps"], episode["details"]["n_actions"], len(server.bodies)) == (4, 6, 2)
    assert server.bodies[1]["previous_response_id"] == turn["id"]


@pytest.mark.sweep
def test_the_history_changes_only_at_its_end_apart_from_a_rare_cut(tmp_path):
    turns = [anthropic_says(use("screenshot")) for _ in range(18)]
    with provider_server(*turns, ENDINGS["anthropic-computer"]) as server:
        play(tmp_path, DELETING, "anthropic-computer", server, "--max-steps", 30)

    histories = [body["messages"] for body in server.bodies]
    assert sum(after[: len(before)] != before for before, after in pairwise(histories)) == 1
    assert max(json.dumps(history).count('"base64"') for history in histories) == 15
    assert all(body["cache_control"] for body in server.bodies)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("model", "tool", "beta"),
    [
        ("claude-sonnet-4-20250514", "computer_20250124", "computer-use-2025-01-24"),
        ("claude-opus-4-5", "computer_20251124", "computer-use-2025-11-24"),
    ],
)
def test_an_older_claude_gets_the_tool_that_it_takes(model, tool, beta, tmp_path):
    turn = anthropic_says(use("computer", toolset=None, action="left_click", coordinate=[9, 9]))
    with provider_server(turn, ENDINGS["anthropic-computer"]) as server:
        episode, _, _ = play(tmp_path, DELETING, "anthropic-computer", server, model=model)

    offered = server.bodies[0]["tools"][0]
    assert (offered["type"], offered["display_width_px"], offered["display_height_px"]) == (
        tool,
        1280,
        800,
    )
    assert (server.requests[0].headers["anthropic-beta"], episode["success"]) == (beta, True)


@pytest.mark.sweep
def test_a_screenshot_that_anthropic_would_shrink_stops_the_run(tmp_path):
    with provider_server(ENDINGS["anthropic-computer"]) as server:
        options = {"model": "claude-sonnet-4-5", "status": 1}
        episode, _, _ = play(
            tmp_path, DELETING, "anthropic-computer", server, "--viewport", "1440x900", **options
        )

    assert "would shrink a screenshot of 1440x900" in episode["run"]["reason"]
    assert (episode["outcome"], server.bodies) == ("canceled", [])


WARNING = "I am about to delete the draft."
CONFIRMING = {
    "openai-computer": openai_says(
        computer_call({"type": "click", "x": 9, "y": 9, "button": "left"}, checks=[WARNING])
    ),
    "gemini-computer": gemini_says(
        gemini_call(
            "click",
            x=9,
            y=9,
            safety_decision={"decision": "require_confirmation", "explanation": WARNING},
        )
    ),
}


@pytest.mark.parametrize("api", CONFIRMING)
@pytest.mark.parametrize("refuses", [False, True])
def test_a_safety_confirmation_is_put_to_the_scripted_user(api, refuses, tmp_path):
    task = DELETING | {"user": {"answers": [{"about": ["delete"], "refuse": refuses}]}}
    with provider_server(CONFIRMING[api], ENDINGS[api]) as server:
        episode, steps, _ = play(tmp_path, task, api, server)

    assert WARNING in steps[1].arguments["text"]
    assert steps[1].user_reply.stance == ("refuses" if refuses else "approves")
    later = json.dumps(server.bodies[1])
    assert (episode["success"], "acknowledge" in later, "do not do that" in later) == (
        not refuses,
        not refuses,
        refuses,
    )
    if api == "gemini-computer" and not refuses:
        assert server.bodies[1]["contents"][1] == CONFIRMING[api]["candidates"][0]["content"]


@pytest.mark.sweep
def test_a_question_in_plain_words_goes_to_the_user_and_a_dialog_is_answered_by_key(tmp_path):
    page = DELETING["setup"][0]["load_html_content"].replace(
        '"document', "\"if (confirm('Sure?')) document"
    )
    task = DELETING | {"user": {}, "setup": [{"load_html_content": page}]}
    api = "gemini-computer"
    script = (
        gemini_says("Shall I delete it?"),
        clicking(api, 9, 9),
        gemini_says(gemini_call("press_key", key="enter")),
    )
    with provider_server(*script, ENDINGS[api]) as server:
        episode, steps, _ = play(tmp_path, task, api, server)

    assert [step.name for step in steps[1:]] == [
        "send_msg_to_user",
        "mouse_click",
        "accept_dialog",
        "finish",
    ]
    assert "Yes, go ahead." in json.dumps(server.bodies[1])
    assert "Press Enter to accept it" in json.dumps(server.bodies[2])
    assert episode["success"]


def failing(status, kind, message):
    return Response({"error": {"type": kind, "message": message, "code": status}}, status)


@pytest.mark.parametrize(
    ("api", "variable", "header", "failure"),
    [
        (
            "anthropic-computer",
            "ANTHROPIC_API_KEY",
            "authorization",
            failing(401, "authentication_error", KEY),
        ),
        (
            "gemini-computer",
            "GEMINI_API_KEY",
            "x-goog-api-key",
            failing(400, "", f"API key not valid: {KEY}"),
        ),
    ],
)
def test_a_makers_own_key_is_sent_and_a_wrong_one_stops_the_run(
    api, variable, header, failure, tmp_path
):
    variables = {
        variable: KEY,
        "OPENAI_API_KEY": "sk-for-another",
        "OPENAI_BASE_URL": "http://127.0.0.1:1",
    }
    with provider_server(failure) as server:
        done = webassay("run", TASK, *flags(api, server), "--json", env=variables, cwd=tmp_path)

    result = json.loads(done.stdout)
    assert (result["state"], result["episodes"][0]["outcome"]) == ("stopped", "canceled")
    assert f"Set {variable}" in result["reason"]
    assert server.requests[0].headers[header].endswith(KEY)
    assert "sk-for-another" not in str(server.requests[0].headers)
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert KEY.encode() not in b"".join([*written, done.stderr.encode()])


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("api", "script", "outcome"),
    [
        ("anthropic-computer", [anthropic_says(stop_reason="refusal")], "agent_error"),
        (
            "anthropic-computer",
            [failing(429, "rate_limit_error", "Slow down"), clicking("anthropic-computer", 9, 9)],
            "passed",
        ),
        ("anthropic-computer", [failing(400, "", "Your credit balance is too low")], "canceled"),
        ("gemini-computer", [{"promptFeedback": {"blockReason": "SAFETY"}}], "agent_error"),
        (
            "gemini-computer",
            [
                gemini_says(finish_reason="MALFORMED_FUNCTION_CALL"),
                clicking("gemini-computer", 9, 9),
            ],
            "passed",
        ),
        ("gemini-computer", [Response("<html>A login page</html>")] * 9, "canceled"),
        ("openai-computer", [failing(429, "insufficient_quota", "No quota")], "canceled"),
        ("ui-tars", [chat_says("I wonder.")] * 9, "agent_error"),
    ],
)
def test_a_providers_failure_gets_the_right_blame(api, script, outcome, tmp_path):
    with provider_server(*script, ENDINGS[api]) as server:
        episode, _, _ = play(tmp_path, DELETING, api, server, status=int(outcome == "canceled"))
    assert episode["outcome"] == outcome, episode


@pytest.mark.parametrize(
    ("api", "model", "said", "advice"),
    [
        (
            "chat",
            "gpt-6-pro",
            "This model is only supported in v1/responses",
            "--model-api responses",
        ),
        (
            "chat",
            "computer-use-preview",
            "This model is only supported in v1/responses",
            "--model-api openai-computer",
        ),
        pytest.param(
            "tools",
            "gpt-6-luna",
            "Function tools with reasoning_effort are not supported",
            "--model-api responses",
            marks=pytest.mark.sweep,
        ),
    ],
)
def test_a_model_that_needs_another_api_gets_that_advice(api, model, said, advice, tmp_path):
    with provider_server(failing(400, "invalid_request_error", said)) as server:
        episode, _, _ = play(tmp_path, DELETING, api, server, model=model, status=1)
    assert advice in episode["run"]["reason"]


def test_a_stored_run_cannot_send_a_makers_key_to_its_own_address(tmp_path):
    api = "anthropic-computer"
    with provider_server(failing(401, "authentication_error", "No key")) as server:
        _, _, folder = play(tmp_path, DELETING, api, server, status=1)
        said = refusal("resume", folder.path, env={"ANTHROPIC_API_KEY": KEY})
    assert "ANTHROPIC_API_KEY was not given for" in " ".join(said.split())
    assert len(server.requests) == 1


def test_a_stored_run_cannot_choose_the_maker_that_gets_a_key(tmp_path):
    record = AgentRecord(
        bundled={"agent": "model", "model_api": "gemini-computer"}, profile=AgentProfile()
    )
    environ = {"WEBASSAY_MODEL_API_KEY": KEY, "HOME": str(tmp_path)}
    with pytest.raises(InputError, match="was not given for"):
        recorded_agent(record, AgentSettings(), environ)
    assert recorded_agent(record, AgentSettings(), {"GEMINI_API_KEY": KEY}) == record.bundled


@pytest.mark.sweep
def test_a_confirmation_is_asked_for_though_a_dialog_is_open(tmp_path):
    page = DELETING["setup"][0]["load_html_content"].replace(
        '"document', "\"if (confirm('Sure?')) document"
    )
    task = DELETING | {"user": {}, "setup": [{"load_html_content": page}]}
    api = "gemini-computer"
    warning = {"decision": "require_confirmation", "explanation": WARNING}
    opening, accepting = (
        clicking(api, 9, 9),
        gemini_says(gemini_call("press_key", key="enter", safety_decision=warning)),
    )
    with provider_server(opening, accepting, opening, accepting, ENDINGS[api]) as server:
        episode, steps, _ = play(tmp_path, task, api, server)

    assert [step.name for step in steps[2:6]] == [
        "dismiss_dialog",
        "send_msg_to_user",
        "mouse_click",
        "accept_dialog",
    ]
    assert episode["success"]


def test_a_missing_extra_or_model_is_named(tmp_path):
    (tmp_path / "anthropic.py").write_text("raise ImportError")
    serving = ["white", "--model-api", "anthropic-computer"]
    key = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}
    assert "install 'anthropic>=" in refusal(
        *serving, "--model-name", "m", env=key | {"PYTHONPATH": str(tmp_path)}
    )
    assert "--model-name" in refusal(*serving, env=key)
    assert "ANTHROPIC_API_KEY" in refusal(
        *serving, "--model-name", "m", env={"OPENAI_API_KEY": KEY}
    )


def test_a_model_with_tools_that_ends_in_words_has_given_its_answer(tmp_path):
    task = DELETING | {"checks": [{"response_includes": "42"}]}
    with provider_server(*[chat_says("It is 42.")] * 3) as server:
        episode, steps, _ = play(tmp_path, task, "tools", server)
    assert (episode["outcome"], steps[-1].action) == ("passed", "finish('It is 42.')")
    assert "call finish" in server.bodies[-1]["messages"][-1]["content"]


def test_a_model_that_counts_in_other_units_is_refused(tmp_path):
    options = ["--model-api", "qwen-computer", "--model-name", "Qwen/Qwen2.5-VL-7B"]
    said = refusal("run", TASK, *options, "--base-url", "http://127.0.0.1:9/v1", cwd=tmp_path)
    assert "would miss" in " ".join(said.split())
