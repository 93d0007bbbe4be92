"""The real browser-use, in an environment of its own, with a scripted model."""

import asyncio
import json
import re
import shlex

import pytest

from green_service import Task, gym
from tests.support.environments import LIGHT_DISTRIBUTION, kept_environment, new_environment
from tests.support.http import site
from tests.support.model_server import Failure, model_server
from tests.support.processes import ROOT, result_of, serving, webassay

RECIPE = ROOT / "deploy/agents/browser_use_agent.py"
BROWSER_USE = "browser-use==0.13.14"
NO_OUTSIDE_CALLS = {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "BROWSER_USE_CALCULATE_COST": "false",
    "BROWSER_USE_DISABLE_EXTENSIONS": "true",
}
HUDS_EXAMPLE = """
import asyncio, sys
from browser_use import Agent, Browser, ChatOpenAI
agent = Agent(task=sys.argv[1], llm=ChatOpenAI(model="gpt-4o"), browser=Browser(cdp_url=sys.argv[2]), use_judge=False)
asyncio.run(agent.run())
"""


@pytest.fixture(scope="module")
def python():
    return kept_environment("browser-use", BROWSER_USE)


def settings_for(model, home):
    return NO_OUTSIDE_CALLS | {
        "OPENAI_BASE_URL": model.base_url,
        "OPENAI_API_KEY": "scripted",
        "BROWSER_USE_CONFIG_DIR": home / "browser-use",
    }


def does(*actions):
    notes = dict.fromkeys(["thinking", "evaluation_previous_goal", "memory", "next_goal"], "")
    return json.dumps(notes | {"action": actions})


def index_of(pattern, request):
    """The number that browser-use gave to the first element that fits."""
    page = request.text.rpartition("<browser_state>")[2]
    found = re.search(rf"\[(\d+)\]{pattern}", page)
    assert found, page
    return int(found[1])


def wanted(request):
    return re.search(r'Add (\d) of "(.+?)" to the cart', request.text)


def types(pattern, text, request):
    return {"input": {"index": index_of(pattern, request), "text": text}}


def clicks(pattern, request):
    return {"click": {"index": index_of(pattern, request)}}


DONE = does({"done": {"text": "It is in the cart.", "success": True}})
SHOPPING = [
    does({"navigate": {"url": "http://shop.localhost/"}}),
    lambda r: does(types("<input[^>]*search", wanted(r)[2], r), {"send_keys": {"keys": "Enter"}}),
    lambda r: does(clicks(rf"<a[^>]*>\s*{re.escape(wanted(r)[2])}", r)),
    lambda r: does(
        types("<input[^>]*number", wanted(r)[1], r), clicks(r"<button[^>]*Add [^>]*cart", r)
    ),
    DONE,
]


def played(python, model, home):
    agent = {"command": [str(python), str(RECIPE)], "model": "scripted"}
    (home / "agents.json").write_text(json.dumps({"agents": {"browser-use": agent}}))
    return result_of(
        *("run", "shop.add-1", "--config", "agents.json", "--agent", "browser-use"),
        cwd=home,
        env=settings_for(model, home),
    )


def test_the_recipe_completes_a_shop_task(python, tmp_path):
    with model_server(*SHOPPING) as model:
        result = played(python, model, tmp_path)

    [episode] = result["episodes"]
    assert (episode["outcome"], episode["error"]) == ("passed", ""), episode
    assert [request.images for request in model.requests] == [1] * len(SHOPPING)
    assert result["usage"]["input_tokens"] == 100 * len(SHOPPING)


def test_the_light_distribution_installs_beside_it_and_serves_the_recipe(tmp_path):
    python = new_environment(tmp_path / "env", BROWSER_USE, LIGHT_DISTRIBUTION)
    arguments = ["--command", shlex.join([str(python), str(RECIPE)]), "--model-name", "scripted"]
    light = [python.with_name("webassay")]
    with (
        model_server(*SHOPPING) as model,
        serving("white", *arguments, command=light, env=settings_for(model, tmp_path)) as white,
    ):
        [episode] = result_of("run", "shop.add-1", "--agent", white.url)["episodes"]

    assert (episode["outcome"], episode["error"]) == ("passed", ""), episode


def test_a_model_that_refuses_is_the_agents_error(python, tmp_path):
    with model_server(Failure(401, "Wrong key.")) as model:
        [episode] = played(python, model, tmp_path)["episodes"]

    assert episode["outcome"] == "agent_error" and "Wrong key." in episode["error"], episode


async def test_huds_cdp_example(python, tmp_path):
    page = "<button onclick='this.textContent=`Added to Cart`'>Add</button>"
    with (
        site({"/": page}) as web,
        model_server(lambda r: does(clicks("<button", r)), DONE) as model,
    ):
        task = Task(
            prompt="Add it.",
            gym="hud-browser",
            setup=("goto", web.url),
            evaluate=("page_contains", ">Added to Cart"),
        )
        async with gym.make(task, cdp=True, out=tmp_path) as env:
            done = await asyncio.to_thread(
                webassay,
                *("-c", HUDS_EXAMPLE, task.prompt, env.url),
                command=[python],
                env=settings_for(model, tmp_path),
            )

            assert (await env.evaluate()).success, done.stderr
