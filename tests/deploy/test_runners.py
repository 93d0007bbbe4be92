"""The files for AgentBeats' two runners, played by real services."""

import json
import shlex
import subprocess
import tomllib
from contextlib import contextmanager
from pathlib import Path

import duckdb
import httpx
import json5
import pytest

from deploy.check_images import instructions
from green_service.records.config import Config
from green_service.runs.planning import plan_episodes
from green_service.runs.settings import SETTINGS, given, ignored_warnings
from green_service.tasks.catalogue import Catalogue
from tests.deploy import amber
from tests.support.agents import scripted_agent
from tests.support.environments import python_with_sdk_03
from tests.support.http import Response, http_server
from tests.support.processes import ROOT, serving

FILES = ROOT / "deploy/agentbeats"
SCENARIO, GREEN, WHITE = (
    json5.loads((FILES / f"{name}.json5").read_text()) for name in ("scenario", "green", "white")
)
GATEWAY = SCENARIO["components"]["gateway"]["config"]
ROLE = GATEWAY["participant_roles"]["purple1"]
BASELINE_ID, IDLE_ID, OWN_ID = (f"019e0000-0000-7000-8000-00000000000{n}" for n in (1, 2, 3))


def image_entry(role):
    return json.loads(dict(instructions(ROOT / f"Dockerfile.{role}"))["ENTRYPOINT"])


def container(command, env=None):
    """The command after its init, moved to a free port on loopback: the last flag wins."""
    return serving(*command[command.index("webassay") + 1 :], "--host", "127.0.0.1", env=env)


def component(manifest):
    """Starts it as Amber would when the deployer sets nothing."""
    return container(shlex.split(manifest["program"]["entrypoint"]), amber.environment(manifest))


@contextmanager
def gateway_proxy(agent):
    """Yields the participant's address. It keeps Host, and adds the role to the card's URLs."""

    def forward(request):
        if not request.path.startswith(f"/{ROLE}"):
            return Response("Unknown route", 404)
        url = agent.url + request.path.removeprefix(f"/{ROLE}")
        reply = http.request(
            request.method, url, content=request.body, headers=request.headers.items()
        ).json()
        for entry in [reply, *reply["supportedInterfaces"]] if request.method == "GET" else []:
            entry["url"] += f"/{ROLE}"
        return reply

    with httpx.Client(timeout=200) as http, http_server(forward) as proxy:
        yield f"{proxy.url}/{ROLE}"


def submission(green, agent_url, agent_id, num_shards, **config):
    """The file that the runner stores: every shard's rows, joined."""
    config = GATEWAY["assessment_config"] | config | {"num_shards": num_shards}
    agent_url = amber.address_as_received(GREEN, agent_url)
    requests = [
        json.dumps({"participants": {ROLE: agent_url}, "config": config | {"shard_index": index}})
        for index in range(num_shards)
    ]
    caller = [python_with_sdk_03(), Path(__file__).with_name("peers") / "gateway_03.py"]
    done = subprocess.run([*caller, green.url, *requests], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    shards = json.loads(done.stdout)
    assert [(s["status"], len(s["results"])) for s in shards] == [("completed", 1)] * num_shards
    rows = [row for shard in shards for row in shard["results"]]
    return {"status": "completed", "participants": {ROLE: agent_id}, "results": rows}


@pytest.fixture(scope="module")
def submissions():
    with (
        component(GREEN) as green,
        component(WHITE) as white,
        gateway_proxy(white) as address,
        scripted_agent(lambda _: "finish()") as idle,
    ):
        # The baseline cannot drag. Seven episodes over three shards make the shards unequal.
        tasks = {"tasks": ["miniwob.click-test", "miniwob.drag-box"], "seeds": 4, "concurrency": 2}
        yield {
            "the-scenarios-own": submission(green, address, OWN_ID, 1, num_instances=2),
            "baseline": submission(green, address, BASELINE_ID, 3, num_instances=7, **tasks),
            "with-an-empty-shard": submission(
                green, idle.url, IDLE_ID, 2, num_instances=1, **tasks
            ),
        }


@pytest.mark.slow
def test_shards_cover_each_episode_once(submissions):
    rows = submissions["baseline"]["results"]
    played = sorted((e["task_name"], e["seed"]) for row in rows for e in row["episodes"])
    assert played == [("miniwob.click-test", n) for n in range(4)] + [
        ("miniwob.drag-box", n) for n in range(3)
    ]
    assert [(row["max_score"], row["warnings"]) for row in rows] == [(3, []), (2, []), (2, [])]


@pytest.fixture(params=["", ", filename = true"], ids=["the documented table", "with filename"])
def leaderboard(request, tmp_path):
    """Stores submissions as the runner does, and gives each query's rows."""

    def tables(files):
        for name, content in files.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            database.execute(
                f"CREATE TABLE results AS SELECT * FROM read_json_auto(?{request.param})",
                [f"{tmp_path}/*.json"],
            )
            return {
                board["name"]: [
                    (str(id), *rest) for id, *rest in database.sql(board["query"]).fetchall()
                ]
                for board in json.loads((FILES / "leaderboard.json").read_text())
            }

    return tables


@pytest.mark.slow
def test_the_scenarios_own_request_ends_in_a_row_of_the_leaderboard(submissions, leaderboard):
    """Only what the runner itself adds is added: the shard's numbers and `num_instances`."""
    own = submissions["the-scenarios-own"]
    [result] = own["results"]
    assert (result["max_score"], result["warnings"]) == (2, [])
    rate, task = result["pass_rate"], result["episodes"][0]["task_name"]
    assert leaderboard({"own": own}) == {
        "Overall": [(OWN_ID, rate, result["strict_pass_rate"], 2, 1, 0, "no model (baseline)")],
        "By task": [(OWN_ID, task, rate, 2)],
    }


@pytest.mark.slow
def test_the_leaderboard_adds_the_shards_up(submissions, leaderboard):
    files = {name: submissions[name] for name in ("baseline", "with-an-empty-shard")}
    tables = leaderboard(files | {"again": submissions["baseline"]})
    baseline = (BASELINE_ID, 57.1, 57.1, 7, 2, 0, "no model (baseline)")
    assert tables == {
        "Overall": [baseline, baseline, (IDLE_ID, 0, 0, 1, 1, 0, "unknown")],
        "By task": [
            (BASELINE_ID, "miniwob.click-test", 100, 8),
            (IDLE_ID, "miniwob.click-test", 0, 1),
            (BASELINE_ID, "miniwob.drag-box", 0, 6),
        ],
    }


@pytest.mark.parametrize(("role", "manifest"), [("green", GREEN), ("white", WHITE)])
def test_a_manifest_runs_the_images_own_command_on_its_endpoint(role, manifest):
    program = manifest["program"]
    [endpoint] = program["network"]["endpoints"]
    flags = ["--host", "0.0.0.0", "--port", str(endpoint["port"])]
    assert shlex.split(program["entrypoint"]) == image_entry(role) + flags
    assert manifest["provides"][manifest["exports"]["a2a"]]["endpoint"] == endpoint["name"]


def test_the_scenario_names_only_what_the_manifests_declare():
    parts = SCENARIO["components"]
    ours = {
        name: json5.loads((FILES / parts[name]["manifest"]).read_text()) for name in ("green", ROLE)
    }
    for name, manifest in ours.items():
        assert parts[name]["config"].keys() == manifest["config_schema"]["properties"].keys()
        assert "proxy" in manifest["slots"]
        assert {"to": f"#{name}.proxy", "from": "#gateway.proxy", "weak": True} in SCENARIO[
            "bindings"
        ]
    for slot, name in GATEWAY["participant_roles"].items():
        assert {"to": f"#gateway.{slot}", "from": f"#{name}.a2a"} in SCENARIO["bindings"]
    assert SCENARIO["metadata"]["agentbeats_ids"].keys() == ours.keys()
    assert GREEN["metadata"]["participant_roles"] == [ROLE]


@pytest.mark.parametrize("manifest", [GREEN, WHITE, SCENARIO], ids=["green", "white", "scenario"])
def test_a_manifest_keeps_ambers_rules(manifest):
    assert list(amber.broken_rules(manifest)) == []


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"manifest_version": "0.1.0"}, "needs manifest_version 0.2.0"),
        ({"program": GREEN["program"] | {"env": {}}}, "never names the slot proxy"),
        ({"slots": {}}, "slots.proxy is not declared"),
    ],
)
def test_the_rules_catch_a_broken_manifest(change, problem):
    [broken] = amber.broken_rules(GREEN | change)
    assert problem in broken


def test_the_docs_name_each_secret_as_the_workflow_wants_it():
    """The workflow puts AMBER_CONFIG_ before the name of each of the repository's secrets."""
    docs = (ROOT / "docs/guides/deployment.md").read_text()
    for name in SCENARIO["config_schema"]["properties"]:
        assert f"secret named `{name.upper()}`" in " ".join(docs.split())


def test_both_scenarios_ask_for_the_same_625_episodes():
    older = tomllib.loads((FILES / "scenario.toml").read_text())
    assert older["config"] == GATEWAY["assessment_config"] == GREEN["metadata"]["assessment_config"]
    assert [participant["name"] for participant in older["participants"]] == [ROLE]
    config, warnings = (
        Config.from_values(given(older["config"])),
        ignored_warnings(given(older["config"]), SETTINGS),
    )
    assert config.protocol == "published"  # or each entrant's card would choose its own actions
    assert (len(plan_episodes(config, Catalogue({}).choose(config))), warnings) == (625, [])


def test_the_scenarios_for_webarena_infinity_differ_only_in_what_they_play():
    usual, older = (
        tomllib.loads((FILES / f"{name}.toml").read_text())
        for name in ("scenario", "webarena-infinity")
    )
    config = older["config"]
    assert older == usual | {"config": config}
    newer = json5.loads((FILES / "webarena-infinity.json5").read_text())
    gateway = newer["components"]["gateway"]
    assert gateway["config"] == GATEWAY | {"assessment_config": config}
    gateway["config"] = GATEWAY
    assert newer == SCENARIO
    assert Config.from_values(given(config)).tasks == ["webarena-infinity"]
    assert ignored_warnings(given(config), SETTINGS) == []


@pytest.mark.parametrize("role", ["green", pytest.param("white", marks=pytest.mark.sweep)])
def test_an_image_takes_the_compose_runners_flags(role):
    flags = ["--host", "0.0.0.0", "--port", "9009", "--card-url", "http://some-agent:9009"]
    with container(image_entry(role) + flags, {"OPENAI_API_KEY": ""}) as server:
        card = httpx.get(f"{server.url}/.well-known/agent-card.json", timeout=60).json()
    assert card["url"] == "http://some-agent:9009"
