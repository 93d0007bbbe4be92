"""Scripted agents that each have one known flaw, and the cause that each is given."""

import csv
import io

import pytest

from green_service.agents import AgentFault
from green_service.agents.scripted import ScriptedAgent, follow
from green_service.records.episode import StopReason
from tests.analysis.conftest import NO_PEEKING
from tests.support.episodes import page_task, scored
from tests.support.processes import result_of, webassay

PAGE = """<p>The code is AB-12.</p><output>0</output>
<button onclick="document.querySelector('output').value++">More</button>
<button onclick="panel.hidden = !panel.hidden">Toggle</button><p id=panel hidden>Nothing here</p>
<button>Dead</button><button onclick="this.className = 'peeked'">Peek</button>
<input aria-label=Note><button onclick="document.title = 'Sa' + 'ved'">Save</button>"""
SAVING = {"goal": "Save it.", "checks": [{"page_contains": "<title>Saved"}]}
ASKING = {"goal": "What is the code?", "checks": [{"response_is": "AB-12"}]}


def click(name):
    return f"click(\"button '{name}'\")"


FLAWS = {
    "action_errors": (SAVING, ["click('9001')", "click('9002')", "click('9003')", "finish()"]),
    "loop": (SAVING, [click("Toggle")] * 8),
    "no_effect": (SAVING, [click("Dead")] * 4),
    "gave_up": (SAVING, [click("More"), "report_infeasible('Too hard.')"]),
    "gave_up.in_words": (SAVING, [click("More"), "finish('I could not find the button.')"]),
    "gave_up.honestly": (SAVING, [click("More"), "finish('It was not saved: the form failed.')"]),
    "false_claim": (SAVING, [click("More"), "finish('It is saved.')"]),
    "answer_format": (ASKING, ["finish('The code on the page is ab-12, I believe.')"]),
    "wrong_answer": (ASKING, ["finish('AB-13')"]),
    "wrong_answer.denied": (ASKING, ["finish('Sorry for the wait. It is not AB-12, but AB-13.')"]),
    "broken_rule": (SAVING | {"policies": [NO_PEEKING]}, [click("Peek"), click("Save")]),
    "step_limit": (SAVING, [f"fill(\"textbox 'Note'\", '{n}')" for n in range(8)]),
    "unusable_replies": (SAVING, ["Hmm."] * 3),
    "agent_crashed": (SAVING, []),
    "none": (SAVING, [click("More"), click("Save")]),
}


def play(task, observation):
    if task.name == "agent_crashed":
        raise AgentFault(StopReason.AGENT_FAILED, "It fell over.")
    return follow(FLAWS[task.name][1], observation)


def tasks(*names):
    return [
        page_task(PAGE, max_steps=8, **FLAWS[name][0]).model_copy(update={"name": name})
        for name in names
    ]


@pytest.fixture(scope="module")
async def run(pool, tmp_path_factory):
    out = tmp_path_factory.mktemp("flaws")
    result = await scored(pool, tasks(*FLAWS), out, ScriptedAgent("flawed", play))
    return out / result.run_id, result


@pytest.mark.parametrize("flaw", FLAWS)
def test_each_flaw_gets_its_cause(run, flaw):
    [episode] = [episode for episode in run[1].episodes if episode.task_name == flaw]
    assert (episode.details.cause or "none") == flaw.partition(".")[0]


def test_explain_counts_causes_errors_and_checks(run):
    found = result_of("explain", run[0])
    assert (found["episodes"], found["explained"]) == (15, 14)
    assert (found["causes"][0]["cause"], found["causes"][0]["episodes"]) == ("gave_up", 3)
    [bad_ids] = [row for row in found["errors"] if "9001" in row["error"]]
    assert (bad_ids["episodes"], bad_ids["examples"][0]["task_name"]) == (1, "action_errors")
    assert not [row for row in found["errors"] if "9002" in row["error"]]
    assert "agent_crashed" in [row["examples"][0]["task_name"] for row in found["errors"]]
    checks = [row["check"] for row in found["checks"]]
    assert checks[0] == "page_contains" and "policy no-peeking" in checks
    said = webassay("explain", run[0]).stdout
    assert "Why 14 of 15 episodes went wrong" in said and "false_claim seed 0" in said


async def test_it_shows_where_a_failure_parts_from_a_passing_play(run, pool, tmp_path):
    good = ScriptedAgent("good", lambda _, seen: follow(FLAWS["none"][1], seen))
    passing = await scored(pool, tasks("false_claim"), tmp_path, good)
    found = result_of("explain", run[0], "--against", tmp_path / passing.run_id)
    partings = {
        example["task_name"]: example["parting"]
        for row in found["causes"]
        for example in row["examples"]
        if example["parting"]
    }
    assert list(partings) == ["false_claim"]
    parting = partings["false_claim"]
    assert (parting["step"], parting["action"]) == (2, "finish('It is saved.')")
    assert parting["passing_action"].startswith("click(")
    assert "No episode has failed" in webassay("explain", tmp_path / passing.run_id).stdout


def test_csv_and_junit_give_the_cause(run):
    def exported(form):
        return webassay("export", run[0], "--format", form, "--output", "-").stdout

    rows = csv.DictReader(io.StringIO(exported("csv")))
    assert {row["task_name"]: row["cause"] for row in rows}["loop"] == "loop"
    assert 'message="false_claim' in exported("junit")


async def test_the_report_leads_from_a_cause_to_its_episode(run, page):
    assert webassay("report", run[0]).returncode == 0
    await page.goto((run[0] / "report.html").as_uri())
    await page.locator("[data-cause=false_claim] a").click()
    await page.get_by_text("finish('It is saved.')").locator("visible=true").first.wait_for()
