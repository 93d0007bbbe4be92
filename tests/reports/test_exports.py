import csv
import json
import shutil
from xml.etree import ElementTree

import pytest
from atif import Trajectory

from green_service.agents.scripted import ScriptedAgent
from green_service.reports.exports import FORMATS, export_run
from green_service.store.folder import RunFolder
from tests.support.agents import bid_of
from tests.support.episodes import page_task, scored
from tests.support.processes import ROOT, refusal, webassay
from webassay.errors import InputError

NAMES = ["../../up", "=A/b", "=a_b"]
ANSWER = "=1+1;@x\n\x00\x1b[31m\uffff</failure> 好"


def script(task, observation):
    usage = {"model": "m", "input_tokens": 10, "output_tokens": 2, "cost_usd": 0.5}
    click = f"click('{bid_of('button', observation.axtree_txt)}')"
    return [
        json.dumps({"action": click, "reasoning": "It says go.", "usage": usage}),
        "Hmm.",
        f"finish({'7' if task.name == NAMES[0] else ANSWER!r})",
    ][observation.step]


@pytest.fixture(scope="module")
async def played(pool, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs")
    task = page_task("<button>Go</button>", checks=[{"number": 7}])
    tasks = [task.model_copy(update={"name": name}) for name in NAMES]
    return out / (await scored(pool, tasks, out, ScriptedAgent("odd", script))).run_id


@pytest.fixture
def run(played, tmp_path):
    return RunFolder.open(shutil.copytree(played, tmp_path / "moved"))


def trajectories(folder):
    files = sorted(folder.glob("*/trajectory.json"))
    return {file.parent.name: Trajectory.model_validate_json(file.read_bytes()) for file in files}


def test_atif_is_valid_and_holds_the_steps_and_their_images(run):
    folder, warnings = export_run(run, "atif")
    found = trajectories(folder)
    assert list(found) == ["_.._up", "_A_b+1", "_a_b+2"] and warnings == []
    goal, click, mumble, finish = found["_.._up"].steps
    assert goal.message[0].text == "Do it." and click.reasoning_content == "It says go."
    assert [step.tool_calls[0].function_name for step in (click, finish)] == ["click", "finish"]
    assert mumble.tool_calls is None
    assert mumble.observation.results[0].content[0].text.startswith("Error: ")
    image = click.observation.results[0].content[-1].source.path
    assert (folder / "_.._up" / image).read_bytes().startswith(b"\x89PNG")
    assert found["_.._up"].final_metrics.total_cost_usd == click.metrics.cost_usd == 0.5
    assert found["_.._up"].extra["outcome"] == "passed"


def test_a_stored_run_with_policies_exports_as_atif(tmp_path):
    export_run(RunFolder.open(ROOT / "tests/fixtures/runs/format-1"), "atif", tmp_path)
    found = trajectories(tmp_path)["shop-safe.cancel-easy"]
    assert len(found.steps) == 7 and found.extra["violations"]


def test_online_mind2web_keeps_the_answer_out_of_the_actions(run):
    folder = export_run(run, "online-mind2web")[0] / "_.._up"
    result = json.loads((folder / "result.json").read_text())
    [action] = result["action_history"]
    assert action.startswith("<button> Go -> click(") and result["thoughts"] == ["It says go."]
    assert (result["task"], result["final_result_response"]) == ("Do it.", "7")
    (folder / "trajectory/step-0009.png").touch()
    export_run(run, "online-mind2web")
    assert len(list((folder / "trajectory").iterdir())) == 4


def test_no_csv_cell_is_a_formula(run):
    path, _ = export_run(run, "csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert [row["task_name"] for row in rows] == ["../../up", "'=A/b", "'=a_b"]
    assert [(row["success"], row["cost_usd"]) for row in rows[:2]] == [("1", "0.5"), ("0", "0.5")]
    assert rows[1]["answer"].startswith("'=1+1;'@x ") and rows[1]["answer"].endswith("好")
    assert "\x00" not in rows[1]["answer"]


def test_junit_parses_whatever_was_sent_and_fails_unplayed_episodes(run):
    shutil.rmtree(run.attempts(run.plan.episodes[2])[0].path)
    end = run.attempts(run.plan.episodes[1])[0].path / "end.json"
    end.write_text(json.dumps(json.loads(end.read_text()) | {"detail": ANSWER}))
    done = webassay("export", run.path, "--format", "junit", "--output", "-")
    root = ElementTree.fromstring(done.stdout)
    assert [root.get(count) for count in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "</failure> 好" in root.find(".//failure").text
    assert "=a_b seed 0 was not played" in done.stderr


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_run_exports_as_far_as_it_goes(run, name):
    first, second, _ = (run.attempts(episode)[0] for episode in run.plan.episodes)
    screenshot = first.steps()[0].screenshot
    (run.path / screenshot).unlink()
    steps = first.path / "steps.jsonl"
    steps.write_bytes(steps.read_bytes()[:-20])
    (second.path / "end.json").unlink()
    (run.path / "status.json").unlink()
    path, warnings = export_run(run, name)
    said = " ".join(warnings)
    assert path.exists() and "has not finished" in said and "=A/b seed 0 has no end record" in said
    if name not in ("csv", "junit"):
        assert "from step 3 on" in said
        # The agent was sent no screenshots, so its chat needs none.
        assert (f"lacks {screenshot}" in said) == (name != "chat")
    if name == "atif":
        assert [len(found.steps) for found in trajectories(path).values()] == [3, 4, 4]


@pytest.mark.parametrize("name", ["atif", "online-mind2web"])
def test_a_screenshot_that_was_cut_short_is_named_and_left_out(run, name):
    screenshot = run.attempts(run.plan.episodes[0])[0].steps()[0].screenshot
    (run.path / screenshot).write_bytes(cut := run.read_blob(screenshot)[:-20])
    path, warnings = export_run(run, name)
    assert f"has only part of {screenshot}" in " ".join(warnings)
    assert cut not in [image.read_bytes() for image in path.rglob("*.png")]


@pytest.mark.parametrize(
    ("name", "output"),
    [("csv", "result.json"), ("junit", "link"), ("atif", "episodes/x"), ("online-mind2web", ".")],
)
def test_the_record_is_never_overwritten(run, name, output):
    (run.path / "link").symlink_to("plan.json")
    with pytest.raises(InputError, match="Choose another --output"):
        export_run(run, name, run.path / output)


def test_a_task_named_after_a_run_does_not_replace_its_result(run):
    run = RunFolder.open(run.path.rename(run.path.with_name("_.._up")))
    with pytest.raises(InputError, match="a run's own folder"):
        export_run(run, "online-mind2web", run.path.parent)


def test_bad_requests_name_the_cure(run):
    with pytest.raises(InputError, match="Did you mean 'junit'"):
        export_run(run, "juint")
    with pytest.raises(InputError, match="must name a file"):
        export_run(run, "csv", run.path.parent)
    assert "is a folder" in refusal("export", run.path, "--format", "atif", "--output", "-")
