import json

from tests.long.external.installs import FAILED, PASSED, Install, outcomes
from tests.support.http import site
from tests.support.processes import refusal, result_of

ROWS = {
    "validation": [
        {"id": f"v{n}", "task": f"Which gym is number {n}?", "answer": "Oak Hall"}
        for n in range(33)
    ],
    "test": [
        {"id": f"t{n}", "task": f"Which hotel is number {n}?", "answer": None} for n in range(181)
    ],
}


def test_the_fetched_data_set_is_searched_played_and_scored_by_degrees(tmp_path):
    install = Install("assistantbench", tmp_path)
    assert "The data set" in refusal("run", "assistantbench.validation.0", **install.options({}))
    # `datasets` prefers a folder of the data set's name to the hub.
    (folder := tmp_path / "AssistantBench/AssistantBench").mkdir(parents=True)
    for split, rows in ROWS.items():
        (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    install.python("-m", "green_service.suites.assistantbench")
    found = result_of("tasks", "assistantbench", "--search", "gym 32?", **install.options({}))
    assert [task["task_name"] for task in found] == ["assistantbench.validation.32"]

    zone = "<script>document.write(Intl.DateTimeFormat().resolvedOptions().timeZone)</script>"
    with site({"/": zone}) as start:
        result, steps = install.play(
            *("assistantbench.validation.0", "assistantbench.test.0", "--repeats", 3),
            replies={
                "gym": [
                    ["noop(0)", "finish('Oak Hall')"],
                    ["send_msg_to_user('Oak Street')"],
                    ["finish('Elm')"],
                ],
                "hotel": [["finish('The Grand')"]] * 3,
            },
            env={"WEBASSAY_BENCHMARK_START_URL": start.url},
        )
    assert outcomes(result) == [PASSED, ("passed", 0.5), FAILED, *[("unscored", 0)] * 3]
    assert [episode["strict_success"] for episode in result["episodes"][:2]] == [True, False]
    assert "America/New_York" in steps[0]["axtree_txt"]
