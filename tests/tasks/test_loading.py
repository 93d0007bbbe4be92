import json
import os
import re
from contextlib import suppress

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from green_service.grading.checks import CHECKS
from green_service.tasks.formats import load_tasks, native
from green_service.tasks.formats.calls import read_checks, setup_kinds
from green_service.tasks.formats.schema import task_schema
from tests.support.episodes import task_from
from tests.support.processes import ROOT
from webassay.errors import InputError

TWO = [{"id": "a", "goal": "Café?\nYes.", "checks": [{"response_is": "007"}]}, {"goal": "B"}]


def load(tmp_path, content, name="tasks.json", encoding="utf-8"):
    text = content if isinstance(content, str) else json.dumps(content)
    (tmp_path / name).write_bytes(text.encode(encoding))
    return load_tasks(tmp_path / name, os.environ)


@pytest.mark.parametrize(
    ("file", "count", "rubrics", "checks"),
    [
        ("hud/doc_example_tasks.json", 22, 0, 22),
        ("hud/sheetbench_tasks.json", 50, 0, 50),
        ("hud/remote_browser_test_task.json", 1, 0, 1),
        ("odysseys/odysseys.json", 200, 1225, 0),
        ("real_world_bench/real_world_bench.json", 31, 154, 0),
        ("online_mind2web/Online_Mind2Web.json", 299, 0, 0),
    ],
)
def test_real_files_load_whole(test_data, file, count, rubrics, checks):
    tasks = load_tasks(test_data / file, os.environ)
    assert (len(tasks), sum(len(t.rubrics) for t in tasks), sum(len(t.checks) for t in tasks)) == (
        count,
        rubrics,
        checks,
    )
    assert all(task.goal and (task.checks or task.judge) for task in tasks)


def test_operators_notes_and_calibration_keys_are_never_loaded(test_data):
    file = test_data / "real_world_bench/real_world_bench.json"
    loaded = json.dumps([task.model_dump() for task in load_tasks(file, os.environ)])
    notes = [task["note"] for task in json.loads(file.read_text()) if task.get("note")]
    assert notes and not any(json.dumps(note)[1:-1] in loaded for note in notes)
    assert "llm_verified" not in loaded and "validation_note" not in loaded


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        (
            "tasks.json",
            json.dumps(TWO, ensure_ascii=False, indent=1).replace("\n", "\r\n"),
            "utf-8-sig",
        ),
        ("tasks.json", json.dumps({"tasks": TWO}, ensure_ascii=False), "utf-16"),
        ("tasks.json", "\n\n".join(map(json.dumps, TWO)), "utf-8"),
        ("tasks.jsonl", "\r\n".join(map(json.dumps, TWO)) + "\r\n", "utf-8"),
        ("tasks.yaml", yaml.dump_all(TWO), "utf-8"),
        (
            "tasks.yml",
            "- id: a\r\n  goal: |\r\n    Café?\r\n    Yes.\r\n  checks: {response_is: 007}\r\n- goal: B",
            "utf-16",
        ),
        ("tasks.txt", json.dumps(TWO), "utf-8"),
    ],
)
def test_a_file_loads_alike_however_it_was_saved(tmp_path, name, text, encoding):
    tasks = load(tmp_path, text, name, encoding)
    assert tasks == load(tmp_path, TWO)
    assert [task.name for task in tasks] == ["a", "tasks.1"]


@pytest.mark.parametrize(
    "written", ["no", "1.10", "12:30", "2026-01-02", "0x10", "1e3", "42", "1.5"]
)
def test_yaml_values_stay_as_they_are_written(tmp_path, written):
    [task] = load(tmp_path, f"goal: g\nchecks:\n- response_is: {written}", "t.yaml")
    assert task.checks[0]["text"] == written


@pytest.mark.parametrize(
    "form",
    [
        ["page_contains", ["a", "b"]],
        [["page_contains", ["a", "b"]]],
        {"function": "page_contains", "args": ["a", "b"]},
        [{"function": "page_contains", "args": [["a", "b"]], "id": "x"}],
        {
            "name": "evaluate",
            "arguments": {"name": "page_contains", "arguments": {"search_terms": ["a", "b"]}},
        },
        {"page_contains": ["a", "b"]},
        {"page_contains": {"texts": ["a", "b"]}},
        {"kind": "page_contains", "texts": ["a", "b"]},
    ],
)
def test_each_form_of_a_call_reads_alike(form):
    assert read_checks(form, "") == [
        {"kind": "page_contains", "texts": ["a", "b"], "visible_only": False, "in_fields": False}
    ]


@pytest.mark.parametrize(
    ("call", "fields"),
    [
        (["selector_history", "#a", 0], {"selector": "#a", "index": 0}),
        (["selector_history", 0, "#a"], {"selector": "#a", "index": 0}),
        (["history_length", 3], {"exactly": 3}),
        (["history_length", {"min_length": 1, "max": 2}], {"min": 1, "max": 2}),
        (["cookie_match", "a", "1", "b", "2"], {"cookies": {"a": "1", "b": "2"}}),
        (["cookie_match", {"cookies": "yes"}], {"cookies": {"cookies": "yes"}}),
        (["raw_last_action_is", "type", {"text": "x"}], {"action": {"type": "type", "text": "x"}}),
        (["raw_last_action_is", {"type": "click"}], {"action": {"type": "click"}}),
        (
            ["verify_type_action", {"selector": "#q", "value": "x"}],
            {"selector": "#q", "value": "x"},
        ),
        ({"number": "$1,024.00"}, {"value": "1024.00"}),
    ],
)
def test_huds_argument_orders_and_aliases(call, fields):
    assert fields.items() <= read_checks(call, "")[0].items()


def test_a_hud_task_set_with_secrets(tmp_path):
    secret = {"https://*.example.com": {"x_pass": "hunter2"}}
    entry = {
        "prompt": "Log in.",
        "setup": ["goto", "example.com"],
        "sensitive_data": secret,
        "evaluate": None,
    }
    [task] = load(tmp_path, {"id": "set", "name": "A set", "tasks": [entry]})
    assert task.setup["steps"] == [{"kind": "goto", "url": "https://example.com"}]
    assert "x_pass" in task.goal and task.access.secrets[0].hosts == [
        "example.com",
        "*.example.com",
    ]
    assert "hunter2" not in f"{task.model_dump_json()}{task!r}"


def test_bu_and_stealth_shapes(tmp_path):
    answered, walled = load(
        tmp_path,
        [
            {"task_id": 7, "confirmed_task": "How many?", "category": "GAIA", "answer": 12},
            {
                "task_id": "s",
                "confirmed_task": "Open <website>a.example/x</website>",
                "category": "Vendor",
            },
        ],
    )
    assert (answered.name, answered.judge, answered.reference_answer, answered.tags) == (
        "7",
        "answer",
        "12",
        ["GAIA"],
    )
    assert (walled.judge, walled.setup["steps"][0]["url"]) == ("access", "https://a.example/x")


def test_where_a_task_may_go(monkeypatch):
    assert task_from(start_url="localhost:3000/a").reach.model_dump() == {
        "origins": ["http://localhost:3000"],
        "public": True,
        "back_ends": [],
    }
    narrowed = task_from(start_url="https://a.example", allowed_origins=["cdn.example"])
    assert (narrowed.reach.origins, narrowed.reach.public, narrowed.needs) == (
        ["https://a.example", "https://cdn.example"],
        False,
        [],
    )
    monkeypatch.setenv("BENCHMARK_SITES_ORIGIN", "http://127.0.0.1:9/")
    assert task_from(local_site="tickets").needs == ["http://127.0.0.1:9/tickets"]


BOMB = "a: &a [x, x]\n" + "".join(
    f"{chr(98 + n)}: &{chr(98 + n)} [*{chr(97 + n)}, *{chr(97 + n)}, *{chr(97 + n)}]\n"
    for n in range(20)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("[]", "holds 0 tasks"),
        ("goal: [", "not valid YAML"),
        ("goal: a\ngoal: b", "line 2: .*'goal' is given twice"),
        ("goal: !!python/object/apply:os.getpid []", "not valid YAML"),
        (BOMB, "aliases expanded"),
        ("&a [*a]", "aliases expanded"),
        ("[" * 100 + "]" * 100, "nests more than"),
        ("- just words", "task 't.0': a task must be an object"),
        ("id: x\ngoal: g\nchekcs: []", "task 'x': chekcs: .* Did you mean 'checks'"),
        ("id: x\ngoal: ' '", "task 'x': goal"),
        ("id: ../x\ngoal: g", "looks like a path"),
        ("- {id: x, goal: g}\n- {id: x, goal: h}", "2 tasks have the id 'x'"),
        ("goal: g\nchecks: [{url_contain: a}]", "checks.0: .*Did you mean 'url_contains'"),
        ("goal: g\nchecks: [{any: [{text_matches: {selector: a}}]}]", "checks.0: any.0: pattern"),
        ("goal: g\nchecks: [{response_match: '('}]", "not a regular expression"),
        ("goal: g\nchecks: [{response_match: '((a{999}){999}){999}'}]", "counted repeats"),
        ("goal: g\nchecks: [{page_contains: ''}]", "texts"),
        ("goal: g\nstart_url: file:///etc/hostname", "start_url: .*only whole http"),
        ("goal: g\nsetup: [{goto: 'javascript:go()'}]", "setup.0.url"),
        ("goal: g\nstart_url: http://169.254.169.254/", "link-local"),
        ("goal: g\nstart_url: http://me:pw@a.example/", "Use basic_auth"),
        ("goal: g\nsolution: [press the button]", "solution.0"),
        ("tasks: [{goal: g}]\ndefault: {}", "default: beside 'tasks'"),
        ("prompt: p\ngym: OSWorld-Ubuntu", "gym: only"),
        ("prompt: p\nevaluate: [nope, 1]", "evaluate.0"),
        ("task_id: a\nconfirmed_task: c\nattachments: [../x]", "attachments.0"),
        (
            "task_id: a\nconfirmed_task: c\nrubrics: {R1: {requirement: r}}",
            "rubrics.R1.verification",
        ),
    ],
)
def test_an_error_names_the_file_task_and_field(tmp_path, text, message):
    with pytest.raises(InputError, match=f"t.yaml.*{message}"):
        load(tmp_path, text, "t.yaml")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.yaml", "tasks:\n\t- goal: g", "line 2: this is not valid YAML.*Indent with spaces"),
        ("t.yaml", "```yaml\ngoal: g\n```", "line 1: this is not valid YAML.*code fences"),
        ("t.json", '\n{"goal": "g",\n"id": }', "line 3: this is not valid JSON"),
        ("t.json", '\n{"goal": "g"}\n{"goal": }', "read as JSON Lines, line 3 is not valid"),
    ],
)
def test_a_syntax_error_names_its_line_and_the_likely_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text, name)


WORDS = st.sampled_from(
    [
        *CHECKS,
        *setup_kinds(),
        "function",
        "args",
        "name",
        "arguments",
        "kind",
        "selector",
        "",
        "/",
        "http://[",
    ]
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | WORDS
    | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=6,
)
KEYS = st.sampled_from(
    [
        *native.TaskEntry.model_fields,
        "evaluate",
        "sensitive_data",
        "metadata",
        "gym",
        "website",
        "tasks",
    ]
)


@given(
    st.sampled_from(["goal", "prompt", "confirmed_task"]),
    st.dictionaries(KEYS, VALUES, max_size=2),
    VALUES,
)
def test_any_file_loads_or_is_refused_clearly(tmp_path_factory, goal_key, fields, calls):
    for more in (fields, {"checks": calls}, {"setup": calls}):
        with suppress(InputError):
            for task in load(tmp_path_factory.getbasetemp(), {goal_key: "g"} | more):
                task.model_dump_json()


def test_the_published_schema_is_current_and_fits_the_docs_examples(tmp_path):
    schema = task_schema()
    assert json.loads((ROOT / "docs/task.schema.json").read_text()) == schema
    examples = re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/guides/tasks.md").read_text(), re.DOTALL
    )
    assert len(examples) > 1
    for example in examples:
        jsonschema.validate(yaml.safe_load(example), schema)
        assert load(tmp_path, example, "example.yaml")
    for wrong in ({"goal": "g", "chekcs": []}, {"goal": "g", "checks": [{"nope": 1}]}, {"id": "x"}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)
