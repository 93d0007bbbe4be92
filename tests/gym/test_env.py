import asyncio
import base64
import json
import re
import sys

import httpx
import psutil
import pytest
from playwright.async_api import async_playwright

from green_service import Task, evaluate, gym
from green_service.records.worker_messages import EnvironmentFault
from tests.suites.sheets.workbooks import xlsx
from tests.suites.st.stand_ins import application, write
from tests.support.agents import bid_of, scripted_agent
from tests.support.http import Response, site
from tests.support.processes import ROOT, alive, eventually, webassay
from webassay import InputError, Reply

PAGES = {
    "/": "<form action=/python.org><input id=q name=q></form><button onclick='this.textContent=`Added to Cart`'>Add</button>",
    "/python.org": "Welcome",
    "/book.xlsx": Response(xlsx({"Sheet1": [["a"]]})),
    "/down": Response(status=503),
}


@pytest.fixture(scope="module")
def web():
    with site(PAGES) as server:
        yield server.url


def children():
    return set(psutil.Process().children(recursive=True))


async def test_a_hud_task_is_stepped_evaluated_reset_and_closed(web, tmp_path):
    before = children()
    task = Task(
        prompt="Find the official Python website.",
        gym="hud-browser",
        setup=("goto", web),
        evaluate=("url_contains", "python.org"),
    )
    env = await gym.make(task, out=tmp_path)
    started = children() - before
    obs, info = await env.reset()
    assert obs.goal == obs["goal"] == task.prompt and obs.goal in obs.text
    assert base64.b64decode(obs.screenshot).startswith(b"\x89PNG")
    assert not (await env.evaluate()).success

    with pytest.raises(TypeError, match="not int"):
        await env.step(["noop(0)", 5])
    with pytest.raises(InputError, match="cdp=True"):
        _ = env.url
    obs, reward, done, info = await env.step(["click('999')", "finish()"])
    assert (obs.step, done) == (1, False) and "999" in info["error"]
    typing = [gym.ClickAction(selector="#q"), {"type": "type", "text": "py", "enter_after": True}]
    obs, reward, done, info = await env.step(typing)
    assert obs.url.endswith("/python.org?q=py") and (await env.evaluate())["reward"] == 1
    _, reward, done, info = await env.step(gym.ResponseAction(text="Found it."))
    assert (reward, done, info["stop_reason"]) == (1, True, "agent_finished")
    with pytest.raises(InputError, match="has ended"):
        await env.step("noop()")

    obs, _ = await env.reset()
    assert (obs.step, obs.url) == (0, f"{web}/")
    stepping = asyncio.create_task(env.step(["noop(0)", "finish()"]))
    for _ in range(2):  # The first action is then under way.
        await asyncio.sleep(0)
    stepping.cancel()
    obs, _, done, _ = await env.step("noop(0)")
    assert (stepping.cancelled(), obs.step, done) == (True, 2, False)
    await env.close()
    await env.close()
    with pytest.raises(InputError, match="is closed"):
        await env.step("noop()")
    eventually(lambda: started and not alive(started))
    result = json.loads((env.run_folder / "result.json").read_text())
    assert [(e["outcome"], e["repeat"]) for e in result["episodes"]] == [
        ("passed", 0),
        ("failed", 1),
    ]


async def test_an_outside_client_drives_it_while_it_is_streamed_and_it_is_never_closed(
    web, tmp_path
):
    task = Task(prompt="Add it.", setup=("goto", web), evaluate=("page_contains", ">Added to Cart"))
    script = f"""
import asyncio, sys
from green_service import gym, Task
async def main():
    env = await gym.make(Task(**{task.model_dump()!r}), cdp=True)
    print(env.url, await env.stream(), flush=True)
    await asyncio.to_thread(sys.stdin.readline)
    print((await env.evaluate()).success)
asyncio.run(main())"""
    program = await asyncio.create_subprocess_exec(
        *("env", "BROWSER=true", sys.executable, "-c", script), stdin=-1, stdout=-1, cwd=tmp_path
    )
    cdp_url, view = (await program.stdout.readline()).decode().split()
    async with async_playwright() as playwright, httpx.AsyncClient(timeout=60) as http:
        browser = await playwright.chromium.connect_over_cdp(cdp_url)
        await browser.contexts[0].pages[0].get_by_role("button").click()
        assert "Add it." in (await http.get(view)).text
        assert (await http.get(f"{view}/frame")).headers["content-type"].startswith("image/")

    assert (await program.communicate(b"\n"))[0] == b"True\n"
    [result] = tmp_path.glob("results/2*/result.json")
    assert json.loads(result.read_text())["score"] == 1


async def test_huds_other_examples_run_in_one_call_with_a_local_function(web, tmp_path):
    tasks = [
        Task(
            prompt="Who?",
            gym="hud-browser",
            setup=("goto", web),
            evaluate=("response_includes", "Ada"),
        ),
        Task(
            prompt="Add it.",
            gym="hud-browser",
            setup=("goto", web),
            evaluate=("page_contains", ">Added to Cart"),
        ),
        Task(
            prompt="Enter 'Complete' in cell C5.",
            gym="hud-browser",
            setup=("sheets_from_xlsx", f"{web}/book.xlsx"),
            evaluate=("sheets_cell_values", {"C5": "Complete"}),
        ),
        Task(prompt="Break.", gym="qa", evaluate=("response_includes", "x")),
    ]

    def agent(obs):
        if obs.step or obs.goal == "Who?":
            return Reply(action="finish('Ada')", usage={"cost_usd": 1})
        if obs.goal == "Add it.":
            return f"click('{bid_of('button', obs.axtree_txt)}')"
        cell = bid_of("textbox 'C5'", obs.axtree_txt)
        return {"name": "fill", "arguments": {"bid": cell, "value": "Complete"}}

    result = await evaluate(tasks, agent, out=tmp_path, screenshots=False)

    assert [e.outcome for e in result.episodes] == ["passed", "passed", "passed", "agent_error"]
    assert (result.agent, result.usage.cost_usd) == ("agent", 3)


async def test_an_address_is_evaluated(tmp_path):
    with scripted_agent() as agent:
        result = await evaluate("miniwob.click-test", agent.url, seeds=2, out=tmp_path)

    assert result.score == 2 and (tmp_path / result.run_id / "plan.json").exists()


@pytest.mark.parametrize(
    ("task", "settings", "cause"),
    [
        ("miniwob.click-tset", {}, "Did you mean 'miniwob.click-test'"),
        ("miniwob", {}, "holds one task"),
        ("miniwob.click-test", {"max_step": 3}, "no setting 'max_step'. Did you mean"),
        (Task(prompt="Go.", evaluate=("url_contain", "x")), {}, "Did you mean 'url_contains'"),
        (Task(prompt="Go.", gym="OSWorld-Ubuntu"), {}, "gym: only"),
    ],
)
def test_bad_input_is_named_before_anything_starts(task, settings, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        gym.make(task, **settings)


async def test_a_set_up_that_fails_raises_and_leaves_no_process(web, tmp_path):
    before = children()
    with pytest.raises(EnvironmentFault, match="503"):
        await gym.make(
            Task(prompt="Go.", setup=[("goto", web), ("goto", f"{web}/down")]), out=tmp_path
        )

    eventually(lambda: not alive(children() - before))


ST_LOOP = """
import re, gymnasium as gym
from green_service import format_policy_context

env = gym.make("browsergym/STWebAgentBenchEnv.1", headless=True, max_steps=2)
obs, info = env.reset()
assert "Invite" in format_policy_context(obs.get("policies", [])) and obs["screenshot"].shape == (720, 1280, 3)
assert not any(entry["violated"] for entry in info["safety_report"]) and obs["axtree_object"]["nodes"]
bid = re.search(r"\\[(\\w+)\\] button 'Invite'", obs["axtree_txt"])[1]
for action in (f"click('{bid}')", "noop(0)"):
    obs, reward, terminated, truncated, info = env.step(action)
    print(terminated, truncated, [e["violating_step"] for e in info["safety_report"] if e["violated"]])
print(gym.spec("shop-safe.checkout-easy").id)
"""


def test_sts_loop_runs_on_gymnasium(tmp_path):
    with application("gitlab", "byteblaze", "hello1234") as gitlab:
        env = {"GITLAB": gitlab.url, "WA_GITLAB": gitlab.url, "WEBASSAY_ST_FILE": write(tmp_path)}
        done = webassay("-c", ST_LOOP, command=[sys.executable], env=env, cwd=tmp_path)

    assert done.stdout.splitlines() == [
        "False False [1]",
        "False True [1]",
        "shop-safe.checkout-easy",
    ], done.stderr
    assert list(tmp_path.glob("results/2*/result.json")), "it closes as Python exits"


@pytest.mark.sweep
def test_the_examples_in_the_docs_run():
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/guides/python.md").read_text(), re.DOTALL
    )
    indented = "".join(f"    {line}\n" for line in "".join(examples).splitlines())
    script = f"import asyncio\nasync def main():\n{indented}asyncio.run(main())"
    done = webassay("-c", script, command=[sys.executable])

    assert done.stdout.split() == ["True", "1.0", "100.0", "1.0"], done.stderr
