"""`--agent FILE.py:NAME`, and who may give it."""

import json

import pytest
from pydantic import ValidationError

from green_service.console.job_request import JobRequest
from tests.support import callers
from tests.support.processes import refusal, result_of, webassay

AGENTS = """
import re
from pathlib import Path
from webassay import AgentProfile, Reply, Usage

print("loading")
Path("imported").touch()

def act(observation):
    print("thinking")
    bid = re.search(r"\\[(\\w+)\\] button", observation.axtree_txt)[1]
    return Reply(action=f"click({bid!r})", usage=Usage(input_tokens=10))

class Careful:
    profile = AgentProfile(observe=["axtree"], max_batch=2, model="m1")

    def __init__(self):
        self.has_waited = False

    async def act(self, observation):
        if self.has_waited:
            return act(observation)
        self.has_waited = True
        return ["noop(0)", "noop(1)"]

def quits(observation):
    raise SystemExit

def two(observation, page): ...
class Needy:
    def __init__(self, key): ...
    def act(self, observation): ...
number = 3
shared = Careful()

def hangs(observation):
    __import__("threading").Event().wait()

def silent(observation): ...

def looks(observation):
    return act(observation) if observation.screenshot else "noop()"
looks.profile = {"observe": ["axtree", "screenshot"]}

def pointing(observation): ...
pointing.profile = AgentProfile(dialect="anthropic", observe=["screenshot"])
"""
TASK = "miniwob.click-test"


@pytest.fixture
def home(tmp_path):
    (tmp_path / "mine.py").write_text(AGENTS)
    return tmp_path


def test_a_class_gets_an_object_for_each_episode_and_its_profile_is_its_card(home):
    result = result_of("run", TASK, "--seeds", 2, "--agent", "mine:Careful", cwd=home)
    assert (result["agent"], result["model"], result["score"]) == ("Careful", "m1", 2)
    assert [(e["steps"], e["details"]["n_actions"]) for e in result["episodes"]] == [(2, 3)] * 2


def test_a_stored_run_never_loads_its_function_by_itself(home):
    (home / "settings.yaml").write_text("agent: mine.py:act")
    limits = ["--seeds", 2, "--concurrency", 1, "--max-tokens", 10]
    stopped = result_of("run", TASK, "--config", "settings.yaml", *limits, cwd=home, status=1)
    (home / "imported").unlink()

    assert "--agent mine.py:act" in " ".join(refusal("resume", stopped["run_id"], cwd=home).split())
    assert not (home / "imported").exists()
    (home / "other.py").write_text(AGENTS)
    assert "cannot mix" in " ".join(
        refusal("resume", stopped["run_id"], "--agent", "other.py:act", cwd=home).split()
    )
    (home / "mine.py").write_text(AGENTS + "# edited")
    again = ["--agent", "mine.py:act", "--max-tokens", 100]
    resumed = result_of("resume", stopped["run_id"], *again, cwd=home)
    assert resumed["score"] == 2
    assert "mixes two versions" in " ".join(resumed["warnings"])


def test_a_profile_may_be_a_dict_and_doctor_takes_a_function(home):
    done = webassay("doctor", "--agent", "mine.py:looks", cwd=home)
    assert "carried out: click(" in done.stdout


@pytest.mark.parametrize(
    ("name", "said"), [("hangs", "No reply within 1 s"), ("silent", "returned no action")]
)
def test_a_function_that_gives_no_action_fails_its_episode_and_the_command_ends(home, name, said):
    done = webassay(
        "run", TASK, "--agent", f"mine.py:{name}", "--step-timeout", 1, "--json", cwd=home
    )
    [episode] = json.loads(done.stdout)["episodes"]
    assert episode["outcome"] == "agent_error"
    assert said in json.dumps(episode)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["mine.py:shared"], "all episodes would share"),
        (["mine.py:pointing", "--dialect", "qwen"], "would land elsewhere"),
        (["mine.py:pointing", "--actions", "bid"], "Add coord to --actions"),
        (["mine.py:pointing", "--observe", "axtree"], "Add screenshot to --observe"),
    ],
)
def test_a_set_up_that_could_only_score_wrongly_is_refused(home, flags, said):
    assert said in " ".join(refusal("run", TASK, "--agent", *flags, cwd=home).split())


def test_a_function_that_exits_fails_only_its_episode(home):
    done = webassay("run", TASK, "--agent", "mine.py:quits", "--json", cwd=home)
    assert json.loads(done.stdout)["episodes"][0]["outcome"] == "agent_error"


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ("mine.py:akt", "Did you mean 'act'?"),
        ("absent.py:act", "Cannot import 'absent.py'"),
        ("mine.py:two", "must take one argument"),
        ("mine.py:Needy", "made with no arguments"),
        ("mine.py:number", "must be a function"),
    ],
)
def test_a_function_that_cannot_work_is_refused_before_any_episode(home, reference, reason):
    assert reason in " ".join(refusal("run", TASK, "--agent", reference, cwd=home).split())
    assert not (home / "results").exists()


def test_no_request_variable_or_form_can_name_a_function(home, green):
    reference = f"{home / 'mine.py'}:act"
    (home / "request.json").write_text(json.dumps(callers.request_for(reference, tasks=[TASK])))
    assert "cannot name a function" in " ".join(
        refusal("run", "--config", "request.json", cwd=home).split()
    )
    assert "would run code" in " ".join(
        refusal("run", TASK, cwd=home, env={"WEBASSAY_AGENT": reference}).split()
    )
    assert callers.send(green, callers.request_for(reference))["status"]["state"] == "rejected"
    with pytest.raises(ValidationError, match="cannot name a function"):
        JobRequest(action="run", settings={"agent": reference})
    assert not (home / "imported").exists() and not (green.folder / "imported").exists()
