import pytest
import yaml

from tests.support.processes import result_of, webassay

PAGE = {
    "load_html_content": "<p>The code is 4711.</p><button onclick=\"this.before('Sent' + 1)\">Submit</button>"
}
FLAWED = {
    "met": ({"checks": {"page_contains": "code"}, "solution": []}, "the goal is met at the start"),
    "unwinnable": (
        {"checks": {"response_is": "a"}, "solution": ["finish('b')"]},
        "its solution fails",
    ),
    "stale": (
        {"checks": {"response_is": "a"}, "solution": ["click(\"link 'Gone'\")"]},
        "no row of the tree",
    ),
    "dump": ({"checks": {"response_includes": "4711"}}, "'dump the page' passes"),
    "done": ({"checks": {"response_includes": "done"}}, "'say done' passes"),
    "submit": ({"checks": {"page_contains": "Sent1"}}, "'press Submit' passes"),
    "untagged": ({"checks": ["infeasible"]}, "'report infeasible' passes"),
    "echo": (
        {"goal": "Say whether the light is green.", "checks": {"response_includes": "green"}},
        "'echo the goal' passes",
    ),
    "leak": (
        {"goal": "Say zebra.", "checks": {"response_is": "zebra"}, "solution": ["finish('zebra')"]},
        "'zebra' is in what",
    ),
}
SOUND = {
    "exact": {"checks": {"response_is": "4711"}, "solution": ["finish('4711')"]},
    "impossible": {
        "checks": ["infeasible"],
        "tags": ["impossible"],
        "solution": ["report_infeasible('No.')"],
    },
    "judged": {"start_url": "https://never-opened.invalid", "rubrics": ["It is found."]},
}


@pytest.mark.slow
@pytest.mark.sweep
def test_each_flaw_is_found_and_sound_tasks_are_left_alone(tmp_path):
    tasks = {name: fields for name, (fields, _) in FLAWED.items()} | SOUND
    document = {
        "defaults": {"goal": "Do it.", "setup": [PAGE]},
        "tasks": [{"id": name} | fields for name, fields in tasks.items()],
    }
    (tmp_path / "tasks.yaml").write_text(yaml.safe_dump(document))
    report = result_of("audit", tmp_path / "tasks.yaml", status=1)
    for name, (_, problem) in FLAWED.items():
        assert any(
            f["task_name"] == name and problem in f["problem"] for f in report["findings"]
        ), name
    assert {finding["task_name"] for finding in report["findings"]} == FLAWED.keys()
    gaps = {gap["task_name"]: gap["problem"] for gap in report["not_checked"]}
    assert "no solution" in gaps["dump"] and "no checks" in gaps["judged"] and "exact" not in gaps


@pytest.mark.sweep
def test_miniwobs_colour_wheel_is_passed_by_submit_alone():
    done = webassay("audit", "miniwob.use-colorwheel")
    assert done.returncode == 1
    assert "(seed 0): the trivial agent 'press Submit' passes (but not strictly)" in done.stdout
