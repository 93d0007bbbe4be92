"""Runs that release 0.1.0 stored still open, resume, regrade, report, export and compare."""

import csv
import io

import pytest

from tests.compatibility import stored
from tests.compatibility.surface import losses
from tests.support.processes import result_of, webassay


@pytest.fixture
def model():
    with stored.scripted_model() as server:
        yield server


def comparable(value):
    """Turns each list into a mapping by position, so that the objects in it may gain fields."""
    if isinstance(value, list):
        return {"length": len(value)} | comparable(dict(enumerate(value)))
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    return value


def without_prose(value):
    """Leaves out the sentences of a result, whose wording is free to change."""
    if isinstance(value, list):
        return [without_prose(item) for item in value]
    if isinstance(value, dict):
        prose = ("reason", "evidence", "error")
        return {key: without_prose(item) for key, item in value.items() if key not in prose}
    return value


def lost_from(released, current):
    return losses(comparable(without_prose(released)), comparable(current))


def compare_with_no_false_warning(old, new, pairs, true_warnings=0):
    comparison = result_of("compare", old, new)
    assert (comparison["pairs"], comparison["flipped"]) == (pairs, [])
    before, after = (stored.read_json(run / "plan.json")["versions"] for run in (old, new))
    upgraded = {f"version of {name}" for name in before if before[name] != after.get(name)}
    upgraded |= {"prompt version", "HTML in the prompt"}
    changed = {change["setting"] for change in comparison["settings_changed"]}
    assert changed <= upgraded, comparison["settings_changed"]
    # One warning names all the changed settings.
    expected = true_warnings + (1 if changed else 0)
    assert len(comparison["warnings"]) == expected, comparison["warnings"]


@pytest.mark.parametrize("name", ["stopped", "judged"])
def test_regrading_gives_the_stored_result(name, tmp_path):
    run = stored.restore(name, tmp_path)
    released = stored.read_json(run / "result.json")
    done = result_of("grade", run.name, "--out", tmp_path)
    assert lost_from(released, done) == []


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("stopped", ["miniwob.click-test", "shop.add-1", "Click Me!"]),
        ("judged", ["shop-safe.cancel-easy", "scripted-judge", "It never said goodbye."]),
    ],
)
def test_the_report_shows_what_was_stored(name, texts, tmp_path):
    run = stored.restore(name, tmp_path)
    done = webassay("report", run)
    assert done.returncode == 0, done.stderr
    page = (run / "report.html").read_text()
    assert [text for text in texts if text not in page] == []


@pytest.mark.parametrize("format_name", stored.EXPORT_FORMATS)
@pytest.mark.parametrize("name", [pytest.param("stopped", marks=pytest.mark.sweep), "judged"])
def test_each_export_holds_the_played_episode(name, format_name, tmp_path):
    run = stored.restore(name, tmp_path)
    done = webassay("export", run, "--format", format_name)
    assert done.returncode == 0, done.stderr
    files = [file for file in (run / "exports").rglob("*") if file.is_file()]
    assert any(b"miniwob.click-test" in file.read_bytes() for file in files)


def test_the_table_keeps_the_judged_and_overridden_outcomes(tmp_path):
    done = webassay(
        "export", stored.restore("judged", tmp_path), "--format", "csv", "--output", "-"
    )
    outcomes = {
        row["task_name"]: row["outcome"] for row in csv.DictReader(io.StringIO(done.stdout))
    }
    assert (outcomes["greet"], outcomes["part"]) == ("passed", "failed")


def test_the_judged_run_needs_no_more_play_or_judging_and_its_override_can_be_withdrawn(
    model, tmp_path
):
    run = stored.restore("judged", tmp_path, model.base_url)
    released = stored.read_json(run / "result.json")
    assert lost_from(released, result_of("resume", run)) == []
    assert lost_from(released, result_of("judge", run, *stored.judging_flags(model))) == []
    assert not any("Hello" in request.text for request in model.requests)
    assert result_of("override", run, "part", "--withdraw")["score"] == released["score"] + 1


def test_the_judged_run_compares_with_a_new_one(model, tmp_path):
    old = stored.restore("judged", tmp_path, model.base_url)
    flags = [*stored.playing_flags(model), "--auto-judge", *stored.judging_flags(model)]
    flags += ["--engine", "browsergym"]  # The stored run was played on it.
    new = tmp_path / result_of("run", *stored.JUDGED_TASKS, *flags, "--out", tmp_path)["run_id"]
    result_of("override", new, "part", "--fail", "--note", "The same fault.")
    # Each run truly has an override, and gets a warning for it.
    compare_with_no_false_warning(old, new, pairs=4, true_warnings=2)


@pytest.mark.sweep
def test_the_stopped_run_resumes_and_compares_with_a_new_one(model, tmp_path):
    old = stored.restore("stopped", tmp_path, model.base_url)
    released = stored.read_json(old / "result.json")
    resumed = result_of("resume", old, "--max-tokens", 5000)
    assert (resumed["state"], resumed["warnings"]) == ("finished", [])
    assert lost_from(released["episodes"][:2], resumed["episodes"][:2]) == []
    assert [episode["outcome"] for episode in resumed["episodes"]] == ["passed", *["failed"] * 5]
    assert len(model.requests) == 4

    flags = [*stored.playing_flags(model), "--seed", 3, "--out", tmp_path]
    flags += ["--engine", "browsergym"]  # The stored run was played on it.
    for tasks in (stored.STOPPED_TASKS, ["--tasks-from", old]):
        new = tmp_path / result_of("run", *tasks, *flags)["run_id"]
        compare_with_no_false_warning(old, new, pairs=6)
