"""Each setting of release 0.1.0 is still read, as a variable, a key of a file and a flag."""

import json
import sys

import httpx
import pytest

from tests.compatibility import stored
from tests.support.agents import scripted_agent
from tests.support.callers import request_for, said, send
from tests.support.processes import refusal, result_of, serving

# Each config key, with its text in a variable and the value that the plan then records.
CONFIG = {
    "tasks": ("miniwob.click-* miniwob.enter-text,shop", ["miniwob.click-*", "miniwob.enter-text", "shop"]),
    "task_ids": ("click-test,click-button", ["click-test", "click-button"]),
    "exclude": ('["miniwob.click-button"]', ["miniwob.click-button"]),
    "tag": ("original", ["original"]),
    "site": ("miniwob", ["miniwob"]),
    "split": ("test,train", ["test", "train"]),
    "limit": ("1", 1),
    "seeds": ("[3, 7]", [3, 7]),
    "repeats": ("2", 2),
    "num_instances": ("2", 2),
    "shard_index": ("1", 1),
    "num_shards": ("2", 2),
    "max_steps": ("4", 4),
    "observe": ("axtree,html", ["axtree", "html"]),
    "actions": ("bid,nav", ["bid", "nav"]),
    "screenshots": ("0", False),
    "trace": ("true", True),
    "drive": ("false", False),
    "stock_waits": ("1", True),
    "concurrency": ("1", 1),
    "step_timeout": ("121", 121),
    "browser_timeout": ("91.5", 91.5),
    "episode_timeout": ("901", 901),
    "max_tokens": ("5000", 5000),
    "max_cost": ("2.5", 2.5),
    "model_name": ("gpt-4o", "gpt-4o"),  # max_cost needs a model whose price is known.
}  # fmt: skip
JUDGE = {"model": "scripted-judge", "mode": "agent", "images": 3, "concurrency": 2, "timeout": 99}
WHITE_VARIABLES = [
    "TEMPERATURE",
    "MAX_OUTPUT_TOKENS",
    "MAX_PROMPT_TOKENS",
    "MODEL_TIMEOUT",
    "USE_AXTREE",
    "USE_HTML",
    "USE_SCREENSHOT",
    "CHAT_MODE",
    "MAX_COST",
    "MAX_TOKENS",
]
GREEN_VARIABLES = ["MAX_RUNNING", "MAX_QUEUED", "MAX_EPISODES", "MAX_CONCURRENCY", "ALLOW_DRIVE"]


def as_flags(settings):
    flags = []
    for key, value in settings.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, list):
            for item in value:
                flags += ["--seed" if key == "seeds" else f"--{flag}", item]
        else:
            flags += [f"--{flag}", value]
    return flags


def plan_in(out):
    [plan] = out.glob("*/plan.json")
    return stored.read_json(plan)


@pytest.mark.parametrize("source", ["variables", "file", "flags"])
def test_every_setting_of_a_run_reaches_its_plan(source, tmp_path):
    config = {key: value for key, (_, value) in CONFIG.items()}
    out = tmp_path / "out"
    with stored.scripted_model() as model:
        model.play("finish()")
        judge = JUDGE | {"base_url": model.base_url}
        agent = {"agent": "model", "base_url": model.base_url, "reasoning_effort": "low"}
        agent |= {"temperature": 0.5, "max_output_tokens": 77}
        others = agent | {f"judge_{key}": value for key, value in judge.items()}
        others |= {"auto_judge": True, "judge_api_key": "judge-key", "fail_under": 50}
        variables, flags = {"OPENAI_API_KEY": "agent-key"}, ["--out", out]
        if source == "variables":
            texts = {key: text for key, (text, _) in CONFIG.items()} | others | {"out": out}
            variables |= {f"WEBASSAY_{key.upper()}": text for key, text in texts.items()}
            flags = []
        elif source == "file":
            (tmp_path / "settings.json").write_text(json.dumps(config | others))
            flags += ["--config", tmp_path / "settings.json"]
        else:
            flags += as_flags(config | others)
        # The run finishes with no pass, so only fail_under can give this exit status.
        result = result_of("run", *flags, env=variables, status=1)
    plan = plan_in(out)
    assert (result["state"], result["max_score"]) == ("finished", 1)
    assert {key: plan["config"][key] for key in config} == config
    assert {key: plan["judge"][key] for key in judge} == judge
    asked = {request.body["model"]: request for request in model.checks + model.requests}
    assert asked["scripted-judge"].headers["authorization"] == "Bearer judge-key"
    sent = asked["gpt-4o"].body
    assert (sent["temperature"], sent["reasoning_effort"]) == (0.5, "low")
    assert 77 in (sent.get("max_tokens"), sent.get("max_completion_tokens"))


def test_a_flag_beats_the_file_which_beats_the_environment_which_beats_dotenv(tmp_path):
    (tmp_path / ".env").write_text(
        "WEBASSAY_MAX_STEPS=101\nWEBASSAY_STEP_TIMEOUT=101\nWEBASSAY_BROWSER_TIMEOUT=101\n"
        "WEBASSAY_EPISODE_TIMEOUT=101\nWEBASSAY_AGENT_TOKEN=from-dotenv\n"
    )
    variables = {
        f"WEBASSAY_{key}": 102 for key in ("MAX_STEPS", "STEP_TIMEOUT", "BROWSER_TIMEOUT")
    } | {"WEBASSAY_SEEDS": "1", "WEBASSAY_OBSERVE": '["axtree"]', "WEBASSAY_LIMIT": ""}
    with scripted_agent() as agent:
        (tmp_path / "request.toml").write_text(
            f'[participants]\nagent = "{agent.url}"\n'
            '[config]\ntask_name = "miniwob.click-test"\nmax_steps = 103\nstep_timeout = 103\n'
        )
        flags = ["--config", "request.toml", "--max-steps", 104]
        result_of("run", *flags, env=variables, cwd=tmp_path)
    config = plan_in(tmp_path / "results")["config"]
    keys = ["max_steps", "step_timeout", "browser_timeout", "episode_timeout"]
    assert [config[key] for key in keys] == [104, 103, 102, 101]
    assert (config["tasks"], config["seeds"]) == (["miniwob.click-test"], 1)
    assert (config["observe"], config["limit"]) == (["axtree"], None)
    assert agent.steps[0].request.headers["authorization"] == "Bearer from-dotenv"


@pytest.mark.parametrize(
    ("command", "variable"),
    [
        *((["white", "--port", 0], f"WEBASSAY_{name}") for name in WHITE_VARIABLES),
        *((["green", "--port", 0], f"WEBASSAY_{name}") for name in GREEN_VARIABLES),
    ],
)
def test_a_server_refuses_a_bad_value_in_each_of_its_variables(command, variable):
    message = refusal(*command, env={variable: "nonsense"}, timeout=90)
    name = variable.removeprefix("WEBASSAY_").lower()
    assert name in message.lower().replace("-", "_")


@pytest.mark.parametrize(
    ("command", "variable"),
    [
        (["green", "--port", 0], "WEBASSAY_CONFIG"),
        (["green", "--port", 0], "WEBASSAY_TASK_FILES"),
        (["run", "miniwob.click-test", "--agent", "noop"], "WEBASSAY_BROWSER"),
        (["run", "gitea.open-issue-easy", "--agent", "oracle"], "WEBASSAY_GITEA"),
        (["tasks", "odysseys"], "WEBASSAY_ODYSSEYS_FILE"),
        (["tasks", "st-webagentbench"], "WEBASSAY_ST_FILE"),
        (["tasks"], "WEBASSAY_BENCHMARK_MODULES"),
    ],
)
def test_a_variable_that_names_something_missing_is_refused(command, variable):
    # If a file's variable were no longer read, the download would go to this mirror.
    with scripted_agent() as mirror:
        variables = {variable: "is_missing", "WEBASSAY_DOWNLOAD_MIRROR": mirror.url}
        assert "is_missing" in refusal(*command, env=variables, timeout=90)


def test_green_takes_its_address_token_and_allowed_agents_from_variables():
    variables = {
        "WEBASSAY_TOKEN": "let-me-in",
        "WEBASSAY_ALLOW_AGENT": "one.test,two.test",
        "WEBASSAY_HOST": "127.0.0.2" if sys.platform == "linux" else "127.0.0.1",
    }
    with serving("green", env=variables) as green, scripted_agent() as agent:
        assert httpx.URL(green.url).host == variables["WEBASSAY_HOST"]
        assert httpx.post(green.url, json={}).status_code == 401
        task = send(green, request_for(agent), headers={"Authorization": "Bearer let-me-in"})
    assert (task["status"]["state"], agent.requests) == ("rejected", []), said(task)


def test_white_takes_its_card_token_and_model_from_variables():
    with stored.scripted_model() as model:
        variables = {
            "WEBASSAY_TOKEN": "let-me-in",
            "WEBASSAY_CARD_URL": "http://named.test/",
            "WEBASSAY_MODEL_NAME": "scripted",
            "WEBASSAY_BASE_URL": model.base_url,
            "WEBASSAY_USE_HTML": "1",
            "WEBASSAY_USE_SCREENSHOT": "1",
            "WEBASSAY_TEMPERATURE": "",
        }
        with serving("white", env=variables) as white:
            [port] = {c.laddr.port for c in white.family()[0].net_connections() if not c.raddr}
            assert httpx.post(f"http://127.0.0.1:{port}", json={}).status_code == 401
            card = httpx.get(f"http://127.0.0.1:{port}/.well-known/agent-card.json").json()
    assert card["url"].rstrip("/") == "http://named.test"
    extensions = {found["uri"]: found for found in card["capabilities"]["extensions"]}
    asked = extensions["urn:webassay:agent:1"]["params"]
    assert asked["model"] == "scripted"
    assert {"html", "screenshot"} <= set(asked["observe"])


def test_the_console_takes_its_token_and_folder_from_variables(tmp_path):
    run = stored.restore("judged", tmp_path)
    variables = {"WEBASSAY_TOKEN": "let-me-in", "WEBASSAY_OUT": tmp_path}
    with serving("console", env=variables) as console:
        assert httpx.get(console.url).status_code == 401
        assert (
            run.name in httpx.get(console.url, headers={"Authorization": "Bearer let-me-in"}).text
        )
