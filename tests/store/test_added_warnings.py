"""A warning that a resume adds reaches later results, and changes nothing that a checksum shows."""

import json

from green_service.records.damage import Part, Problem
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from tests.compatibility import stored

WARNING = "The default model is now another."


def result_on_reopening(run):
    folder = RunFolder.open(run)
    return build_result(folder, folder.current_status())


def new_run(out):
    plan = RunFolder.open(stored.restore("stopped", out / "old")).plan
    return RunFolder.create(out, plan).path


def edit_plan(run, **changes):
    path = run / "plan.json"
    path.write_text(json.dumps(stored.read_json(path) | changes))


def test_a_run_stored_without_checksums_is_not_taken_for_damaged(tmp_path):
    run = stored.restore("stopped", tmp_path)
    RunFolder.open(run).add_warnings([WARNING])
    result = result_on_reopening(run)
    assert (result.warnings, result.is_damaged) == ([WARNING], False)


def test_an_intact_plan_stays_intact_and_guarded(tmp_path):
    run = new_run(tmp_path)
    RunFolder.open(run).add_warnings([WARNING])
    result = result_on_reopening(run)
    assert (result.warnings, result.is_damaged) == ([WARNING], False)
    edit_plan(run, model="another")
    assert RunFolder.open(run).plan_is_altered


def test_an_edited_plan_stays_altered(tmp_path):
    run = new_run(tmp_path)
    edit_plan(run, model="another")
    RunFolder.open(run).add_warnings([WARNING])
    result = result_on_reopening(run)
    assert WARNING in result.warnings
    assert [(found.part, found.problem) for found in result.damage] == [
        (Part.PLAN, Problem.ALTERED)
    ]


def test_each_warning_is_kept_once_and_no_other_field_changes(tmp_path):
    run = stored.restore("stopped", tmp_path)
    before = stored.read_json(run / "plan.json")
    folder = RunFolder.open(run)
    folder.add_warnings([WARNING, WARNING])
    folder.add_warnings([WARNING, "Another."])
    assert folder.plan.warnings == [WARNING, "Another."]
    assert stored.read_json(run / "plan.json") == before | {"warnings": folder.plan.warnings}
