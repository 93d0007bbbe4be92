import base64
import json
import mimetypes
import os
import re
import sys
from importlib.metadata import distribution
from pathlib import Path

import httpx
import pytest

from green_service.workers.browsers import find_browser
from tests.support.agents import card, click_the_button, message, scripted_agent, task
from tests.support.http import DROP, Response, http_server, site
from tests.support.processes import free_port, refusal, result_of, serving, webassay

CLICK = "miniwob.click-test"
PAGES = Path(distribution("miniwob").locate_file("miniwob/html"))


def test_a_first_score_needs_no_key_home_or_short_temp_folder(tmp_path):
    (temp := tmp_path / ("t" * 150)).mkdir()
    browser = find_browser(os.environ)  # Playwright's own lies in the home folder.
    variables = {"HOME": tmp_path / "none", "TMPDIR": temp, "WEBASSAY_BROWSER": browser}
    done = webassay("run", CLICK, cwd=tmp_path, env=variables)
    assert done.returncode == 0, done.stderr
    assert "miniwob.click-test  1/1" in done.stdout and "no model" in done.stdout
    assert len(list(tmp_path.glob("results/*/result.json"))) == 1
    assert list(temp.iterdir()) == []


def test_the_step_message_and_the_record_follow_the_contract(tmp_path):
    def err_then_solve(step):
        action = "click('999')" if step["step"] == 0 else click_the_button(step)
        usage = {"model": "m-1", "input_tokens": 100, "output_tokens": 5, "cost_usd": 0.25}
        return message({"action": action, "reasoning": "Because.", "usage": usage})

    with scripted_agent(err_then_solve) as agent:
        flags = ["--seed", 3141, "--seed", 2718, "--observe", "axtree,html,screenshot,som,raw"]
        result = result_of("run", CLICK, *flags, "--agent", agent.url, "--out", tmp_path)
    second = next(step for step in agent.steps if step["step"] == 1)
    assert set(second) == {
        "protocol",
        "episode_id",
        "benchmark",
        "step",
        "max_steps",
        "goal",
        "policies",
        "chat_messages",
        "url",
        "open_pages_urls",
        "open_pages_titles",
        "active_page_index",
        "axtree_txt",
        "pruned_html",
        "focused_element_bid",
        "last_action",
        "last_action_error",
        "actions",
        "dialog",
        "downloads",
        "attachments",
    }
    assert (second["protocol"], second["last_action"]) == ("webassay/1", "click('999')")
    for fact in (second["goal"], second["axtree_txt"], second["last_action_error"], "fill('7'"):
        assert fact in second.text
    files = {
        part["file"]["name"]: base64.b64decode(part["file"]["bytes"])
        for part in second.message["parts"][2:]
    }
    assert list(files) == ["screenshot.png", "som.png", "raw.json"]
    contexts = [step.message["contextId"] for step in agent.steps]
    assert sorted(map(contexts.count, contexts)) == [2, 2, 2, 2]

    assert (result["score"], result["model"], result["usage"]["cost_usd"]) == (2, "m-1", 1.0)
    run = tmp_path / result["run_id"]
    lines = next(run.glob("episodes/*seed3141/attempt-1/steps.jsonl")).read_text().splitlines()
    start, wrong, right = map(json.loads, lines)
    assert (wrong["reasoning"], wrong["usage"]["input_tokens"], right["reward"]) == (
        "Because.",
        100,
        1,
    )
    assert "999" in wrong["error"] and wrong["agent_seconds"] > 0 < wrong["environment_seconds"]
    assert "button 'Click Me!'" in (run / start["axtree"]).read_text()
    assert (run / right["sent"]).read_text() in [step.text for step in agent.steps]
    for screenshot in result["episodes"][0]["details"]["screenshots"]:
        assert (run / screenshot).read_bytes().startswith(b"\x89PNG")


def test_each_way_of_replying_is_read_and_decoys_are_not():
    def reply(step):
        click, decoy = click_the_button(step), [message("finish('decoy')")]
        return [
            message("Thinking.", {"name": "click", "arguments": {"bid": 13}}),
            task("completed", said="Done!", artifact=[click], history=decoy),
            task("completed", said=click, history=decoy),
            task("working", said="finish('decoy')"),
            task("input-required", artifact=["noop(0)"], id="long"),
            task("input-required", said=click, artifact=["noop(0)"], id="long"),
        ][len(agent.steps) - 1]

    def on_poll(method, params):
        return task("completed", artifact=[click_the_button(agent.steps[-1])])

    with scripted_agent(reply, on_other=on_poll) as agent:
        result = result_of("run", CLICK, "--seeds", 5, "--concurrency", 1, "--agent", agent.url)
    assert [(e["outcome"], e["steps"]) for e in result["episodes"]] == [("passed", 1)] * 4 + [
        ("passed", 2)
    ]
    assert [step.message.get("taskId") for step in agent.steps] == [None] * 5 + ["long"]


@pytest.mark.sweep
def test_the_card_chooses_what_the_flags_leave_open():
    wishes = {"uri": "urn:webassay:agent:1", "params": {"observe": ["html"], "actions": ["nav"]}}
    with scripted_agent(
        lambda _: "finish()", card=lambda url: card(url, capabilities={"extensions": [wishes]})
    ) as agent:
        result = result_of(
            "run", CLICK, "--agent", agent.url, "--actions", "chat", "--no-screenshots"
        )
    [step], [episode] = agent.steps, result["episodes"]
    assert (step["axtree_txt"], step["actions"]) == ("", ["send_msg_to_user", "noop", "finish"])
    assert "<button" in step["pruned_html"]
    assert (episode["stop_reason"], episode["details"]["screenshots"]) == ("agent_finished", [])


def test_strict_success_refuses_what_browsergym_passes_wrongly():
    def lazy(step):
        if "greatest" in step["goal"] and step["step"] == 0:
            cards = re.findall(
                r'<div bid="(\w+)" class="card hidden"[^>]*>\s*<span[^>]*>\s*(\d+)',
                step["pruned_html"],
            )
            return f"click('{min(cards, key=lambda found: int(found[1]))[0]}')"
        return click_the_button(step)

    with scripted_agent(lazy) as agent:
        tasks = [
            "miniwob.use-colorwheel",
            "miniwob.use-colorwheel-2",
            "miniwob.find-greatest",
            CLICK,
        ]
        result = result_of("run", *tasks, "--concurrency", 2, "--agent", agent.url)
    assert [e["strict_success"] for e in result["episodes"]] == [False, False, False, True]
    assert (result["pass_rate"], result["strict_pass_rate"]) == (100, 25)


@pytest.mark.sweep
def test_flags_beat_the_file_which_beats_the_environment(tmp_path):
    (tmp_path / ".env").write_text("WEBASSAY_MAX_STEPS=1\nWEBASSAY_SEEDS=9\nWEBASSAY_REPEATS=2\n")
    (tmp_path / "run.yaml").write_text(
        f"tasks: {CLICK}\nmax_steps: 5\nseeds: [4]\nagent: noop\n", "utf-16"
    )
    result = result_of("run", "--config", "run.yaml", "--max-steps", 2, cwd=tmp_path)
    assert [(e["seed"], e["repeat"], e["steps"], e["stop_reason"]) for e in result["episodes"]] == [
        (4, 0, 2, "step_limit"),
        (4, 1, 2, "step_limit"),
    ]


@pytest.mark.sweep
def test_the_module_spellings_work():
    green, white = ([sys.executable, "-m", f"{colour}_service"] for colour in ("green", "white"))
    with serving("--a2a-server", "--host", "127.0.0.1", command=white) as agent:
        flags = ["--task", CLICK, "--max_steps", 3, "--model_name", "gpt-x", "--agent", agent.url]
        result = result_of(*flags, command=green)
    assert (result["score"], result["episodes"][0]["max_steps"]) == (1, 3)
    assert "no model" in result["model"] and "Ignored model_name" in result["warnings"][0]
    with serving("--a2a-server", "--card-url", "https://green.example", command=green) as server:
        assert (
            httpx.get(f"{server.url}/.well-known/agent.json").json()["url"]
            == "https://green.example"
        )


def test_miniwob_url_overrides_the_pages_and_a_dropped_connection_is_retried(baseline, tmp_path):
    def answer(request):
        if [r.path for r in server.requests].count(
            "/miniwob/enter-text.html"
        ) == 1 and "enter-text" in request.path:
            return DROP
        file = PAGES / request.path[1:]
        return (
            Response(file.read_bytes(), headers={"Content-Type": mimetypes.guess_type(file)[0]})
            if file.is_file()
            else Response(status=404)
        )

    with http_server(answer) as server:
        result = result_of(
            "run",
            "miniwob.enter-text",
            "--agent",
            baseline.url,
            "--out",
            tmp_path,
            env={"MINIWOB_URL": f"{server.url}/miniwob"},
        )
    assert (result["score"], result["episodes"][0]["attempts"]) == (1, 2)
    [first] = tmp_path.glob("*/episodes/*/attempt-1/end.json")
    assert json.loads(first.read_text())["stop_reason"] == "environment_fault"


def test_a_site_that_redirects_elsewhere_fails_the_preflight():
    def elsewhere(request):
        return Response(status=302, headers={"Location": server.url + request.path})

    with site({"/click-test.html": elsewhere}) as server:
        named = server.url.replace("127.0.0.1", "localhost")
        said = refusal("run", CLICK, env={"MINIWOB_URL": named})
    assert named in said and server.url in said


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["miniwob.click-tset"], {}, "Did you mean 'miniwob.click-test'?"),
        (["--seeds", "many"], {}, "seeds: must be a count"),
        (["--observe", "video"], {}, "'axtree', 'html'"),
        (["--agent", "basline"], {}, "Did you mean 'baseline'?"),
        (["--agent", "ftp://127.0.0.1"], {}, "http://"),
        (["--config", "missing.json"], {}, "missing.json"),
        (["--model-name", "gpt-4o"], {}, "OPENAI_API_KEY"),
        ([], {"WEBASSAY_BROWSER": "/no/browser"}, "/no/browser"),
        ([], {"WEBASSAY_BROWSER": "false"}, "does not start"),
        (["--out", "/dev/null/results"], {}, "Choose another --out"),
    ],
)
def test_bad_input_gets_one_message_and_no_run(tmp_path, arguments, env, cause):
    assert cause in refusal("run", *arguments, env=env, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_an_unreachable_agent_is_named():
    assert (url := f"http://127.0.0.1:{free_port()}") in refusal("run", "--agent", url)


def test_tasks_are_listed_without_a_browser():
    listed = json.loads(
        webassay("tasks", "miniwob", "--json", env={"WEBASSAY_BROWSER": "/no"}).stdout
    )
    assert len(listed) == 125 and listed[0]["task_name"] == "miniwob.ascending-numbers"
    assert "miniwob.login-user " in webassay("tasks", "miniwob.login-*").stdout


@pytest.mark.parametrize("command", ["", "run", "green", "white"])
def test_help_imports_nothing_heavy(command):
    done = webassay(*command.split(), "--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported
    assert imported.isdisjoint({"a2a", "openai", "numpy", "playwright", "httpx"})


@pytest.mark.sweep
def test_the_doctor_checks_the_install():
    assert "A MiniWoB page opens" in webassay("doctor").stdout
    broken = webassay("doctor", env={"WEBASSAY_BROWSER": "/no"})
    assert broken.returncode == 1 and "FAIL  WEBASSAY_BROWSER" in broken.stdout


def test_observations_do_not_depend_on_the_host_or_on_concurrency(tmp_path):
    script = "document.write(new Date(0), (1234.5).toLocaleString(), navigator.language, '<input type=date>')"
    task = {"goal": "Look.", "setup": ["load_html_content", f"<script>{script}</script>"]}
    (tmp_path / "t.json").write_text(json.dumps(task))

    def seen(concurrency, **env):
        with scripted_agent(lambda _: "finish()") as agent:
            flags = ["--agent", agent.url, "--concurrency", concurrency]
            result_of(
                "run",
                tmp_path / "t.json",
                "miniwob.enter-time",
                "miniwob.choose-date",
                *flags,
                env=env,
            )
        return sorted(step.text for step in agent.steps)

    abroad = {"TZ": "Asia/Tokyo", "LANG": "de_DE.UTF-8", "LC_ALL": "de_DE.UTF-8", "LANGUAGE": "de"}
    assert seen(1) == seen(3, **abroad)
