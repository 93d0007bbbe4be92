"""`protocol: published`, and what a benchmark's pages may load."""

import asyncio
import json
from pathlib import Path

import pytest

from green_service.agents.local import LocalAgent
from green_service.records.config import Config
from green_service.records.task import Reach, Task
from green_service.tasks.catalogue import Catalogue
from green_service.tasks.suite import suite_named, suite_of
from tests.support.agents import card, scripted_agent
from tests.support.episodes import plan_for, playing, scored, task_from, task_named
from tests.support.http import site
from tests.support.model_server import Failure, model_server
from tests.support.processes import refusal, result_of, serving, webassay
from webassay.actions import names_in
from webassay.errors import InputError
from webassay.protocol import EXTENSION_URI, AgentProfile

MODULES = Path(__file__).with_name("modules")
DOOR = (
    """<button onclick="if (confirm('Sure?')) document.title = 'Open'">Knock</button><img src={}>"""
)


def card_asking_for(actions, **more):
    extension = {"uri": EXTENSION_URI, "params": {"actions": actions, **more}}
    return lambda url: card(url, capabilities={"extensions": [extension]})


@pytest.mark.parametrize("protocol", [[], ["--protocol", "published"]], ids=["own", "published"])
def test_each_difference_from_browsergym_follows_the_protocol(protocol):
    def confirm(step):
        if step["dialog"]:
            return "accept_dialog()"
        return "finish()" if step["step"] else f"click('{step.bid('button')}')"

    def behave(step):
        if step["episode_id"] not in scripts:
            scripts[step["episode_id"]] = waiting.pop(0)
        return scripts[step["episode_id"]](step)

    scripts, waiting = {}, [confirm, lambda _: f"goto('{outside.url}')", lambda _: "Hmm."]
    with (
        site({}) as outside,
        site({"/": DOOR.format(outside.url)}) as door,
        scripted_agent(behave, card=card_asking_for(["bid", "nav"])) as agent,
    ):
        env = {"PYTHONPATH": MODULES, "DOORWAY": door.url, "WEBASSAY_BENCHMARK_ORIGINS": door.url}
        result = result_of(
            *("run", "doorways.front", "--benchmark-module", "doorways", "--agent", agent.url),
            *("--repeats", 3, "--concurrency", 1, "--max-steps", 4, *protocol),
            env=env,
        )
    endings = [(e["outcome"], e["stop_reason"], e["steps"]) for e in result["episodes"]]
    if protocol:
        assert endings == [
            ("failed", "agent_finished", 2),
            ("failed", "task_done", 1),
            ("failed", "step_limit", 4),
        ]
        assert "new_tab" in agent.steps[0]["actions"]
        assert agent.steps[0]["goal"].endswith("Slow motion: True")
        assert any("max_steps" in warning for warning in result["warnings"])
    else:
        assert endings == [
            ("passed", "task_done", 2),
            ("failed", "step_limit", 4),
            ("agent_error", "unusable_replies", 3),
        ]
        assert agent.steps[0]["actions"] == names_in(["bid", "nav"])

    blocked = outside.url.removeprefix("http://")
    assert not outside.requests
    assert result["episodes"][0]["details"]["blocked_requests"] == {blocked: 1}
    [warning] = [warning for warning in result["warnings"] if blocked in warning]
    assert "WEBASSAY_BENCHMARK_ORIGINS" in warning


def test_published_seeds_alone_mention_the_protocol_and_other_actions_contradict_it():
    run = ("run", "miniwob.click-test", "--agent", "noop")
    assert "leave out actions" in refusal(*run, "--protocol", "published", "--actions", "bid")
    result = result_of(*run, "--seeds", "published", "--num-instances", 1, "--max-steps", 1)
    assert any("--protocol published" in warning for warning in result["warnings"])


@pytest.mark.parametrize("task", ["miniwob.click-test", "shop.add-1"])
def test_each_wish_of_the_card_that_the_protocol_sets_aside_gets_a_warning(task):
    wishes = card_asking_for(["bid", "coord"], viewport="1440x900", max_batch=3)
    with scripted_agent(lambda _: "finish()", card=wishes) as agent:
        result = result_of("run", task, "--agent", agent.url, "--protocol", "published")

    assert [warning for warning in result["warnings"] if "card" in warning] == [
        "Ignored actions bid,coord in the agent's card: protocol 'published' uses each task's own.",
        "Ignored viewport 1440x900 in the agent's card: protocol 'published' uses each task's own.",
        "Ignored max_batch 3 in the agent's card: protocol 'published' allows one action a step.",
    ]


def test_a_wish_of_the_card_that_is_met_gets_no_warning():
    task = task_named("miniwob.click-test")

    def warnings(profile, **settings):
        def act(observation):
            return "finish()"

        act.profile = profile
        return plan_for([task], LocalAgent(act), **settings).warnings

    assert warnings(AgentProfile(actions=["bid"], viewport="1440x900", max_batch=3)) == []
    assert warnings(AgentProfile(actions=task.actions, max_batch=1), protocol="published") == []


def test_the_maps_back_ends_and_the_operators_origins_are_open_to_its_pages():
    environ = {
        "WA_MAP": "http://lab:3000",
        "WA_GITLAB": "http://lab:8023",
        "WEBASSAY_BENCHMARK_ORIGINS": "http://tiles.lab:81",
    }
    on_map, on_gitlab = Catalogue(environ).choose(Config(tasks=["webarena.7", "webarena.44"]))
    wanted = {f"http://lab:{port}" for port in (8080, 8085, 5000, 5001, 5002)}
    assert wanted | {"http://tiles.lab:81"} <= set(on_map.reach.back_ends)
    assert on_gitlab.reach.back_ends == ["http://tiles.lab:81"]
    warm_ups = suite_of(on_map).warm_ups(environ)
    assert [task.name for task in warm_ups] == ["webarena.533"]


async def test_a_page_reaches_a_back_end_that_the_agent_is_not_offered(pool):
    with site({"/": "Tile"}) as tiles, site({"/": f"<iframe src={tiles.url}></iframe>"}) as home:
        task = task_from(start_url=home.url, allowed_origins=[])
        task.reach.back_ends = [tiles.url]
        async with playing(pool, task) as hand:
            assert "Tile" in hand.tree
            await hand.do(f"goto('{tiles.url}')")
            assert "refused" in hand.error


async def test_two_runs_on_one_deployment_take_turns_by_the_whole_run(pool, tmp_path):
    paths = [f"/{run}{number}" for run in "ab" for number in range(3)]
    with site(dict.fromkeys(paths, "Page")) as server:

        def play(own_paths):
            tasks = [
                Task(
                    name=path,
                    goal="Look.",
                    setup={"steps": [{"kind": "goto", "url": server.url + path}]},
                    reach=Reach(origins=[server.url]),
                    holds=[server.url],
                    rank=rank,
                )
                for rank, path in enumerate(own_paths)
            ]
            return scored(pool, tasks, tmp_path, LocalAgent(lambda _: "finish()"))

        await asyncio.gather(play(paths[:3]), play(paths[3:]))
    assert [request.path for request in server.requests if request.path in paths] == paths


def test_an_agent_in_agentlabs_form_is_told_its_benchmark(tmp_path):
    agents = Path(__file__).parents[1] / "white_service/browsergym_agents.py"
    with serving("white", "--agent-class", f"{agents}:PARROT_ARGS") as white:
        webassay("run", "miniwob.click-test", "--agent", white.url, "--out", tmp_path)
    [steps] = tmp_path.glob("*/episodes/*/*/steps.jsonl")
    thought = json.loads(steps.read_text().splitlines()[1])["reasoning"]
    actions = sorted(set(names_in(["miniwob_all"])) - {"finish"})
    assert thought == repr(["miniwob", False, actions])


def judged_task():
    return Task(name="t", driver="arena", setup={"judge_model": "gpt-4-1106-preview"})


def only_a_reasoning_model(request):
    if request.body["model"] != "gpt-6-luna":
        return Failure(404, "The model does not exist.", "model_not_found")
    if "temperature" in request.body:
        return Failure(
            400, "Unsupported value: 'temperature' does not support 0.", "unsupported_value"
        )
    return "OK"


async def test_the_preflight_finds_a_judge_that_answers_and_never_replaces_a_named_one():
    with model_server() as server:
        server.on_check = only_a_reasoning_model
        environ = {"WEBASSAY_BENCHMARK_JUDGE_BASE_URL": server.base_url, "OPENAI_API_KEY": "agents"}
        [warning] = await suite_named("webarena").prepare([task := judged_task()], environ)
        assert task.setup["judge_model"] == "gpt-6-luna" and "gpt-6-luna is used" in warning
        assert server.checks[-1].body.keys() == {"model", "messages"}
        assert "agents" not in server.checks[-1].headers["authorization"]

        environ["WEBASSAY_BENCHMARK_JUDGE_MODEL"] = "gpt-4-1106-preview"
        with pytest.raises(InputError, match="WEBASSAY_BENCHMARK_JUDGE_MODEL"):
            await suite_named("webarena").prepare([judged_task()], environ)
