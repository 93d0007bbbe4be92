"""Many tasks from one: variables, cases and CSV files, and the other formats that load."""

import codecs
import csv
import io
import json
import sqlite3
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from green_service.tasks.formats import load_tasks, read_tasks
from green_service.tasks.spreadsheets import read_rows
from green_service.tasks.templates.values import Values
from tests.support.episodes import scored
from tests.support.http import site
from tests.support.processes import refusal, result_of, webassay
from webassay.calls import read_call
from webassay.errors import InputError

TEMPLATE = {
    "vars": {"base": "http://localhost:3000", "api": "{{base}}/api"},
    "defaults": {"start_url": "{{base}}/customers"},
    "tasks": [
        {
            "id": "add-{{name}}",
            "cases": "customers.csv",
            "goal": "Add {{name}}, in {{city}}.",
            "checks": {"http": {"url": "{{api}}?name={{name}}", "json": {"0.city": "{{city}}"}}},
        }
    ],
}
CUSTOMERS = 'name,city\nA/S Bø & Co,Oslo\n"Lee, Ann",Lima\n'


def loaded(tmp_path, document, given_vars=None, name="tasks.yaml"):
    text = document if isinstance(document, str) else yaml.safe_dump(document, sort_keys=False)
    (tmp_path / name).write_text(text)
    return load_tasks(tmp_path / name, {}, given_vars or {})


def test_each_case_is_a_task_and_a_given_variable_wins(tmp_path):
    (tmp_path / "customers.csv").write_text(CUSTOMERS)
    first, second = loaded(tmp_path, TEMPLATE, {"base": "http://localhost:4000"})

    assert (first.name, second.name) == ("add-A-S Bø & Co", "add-Lee, Ann")
    assert second.goal == "Add Lee, Ann, in Lima."
    assert first.needs == ["http://localhost:4000/customers"]
    assert first.checks[0]["url"] == "http://localhost:4000/api?name=A%2FS%20B%C3%B8%20%26%20Co"
    assert first.checks[0]["json"] == {"0.city": "Oslo"}


def test_cases_are_numbered_if_their_id_does_not_tell_them_apart(tmp_path):
    task = {"id": "sum", "goal": "{{n}}?", "cases": [{"n": 1}, {"n": 2}], "max_steps": "{{n}}"}
    assert [(t.name, t.max_steps) for t in loaded(tmp_path, task)] == [("sum-1", 1), ("sum-2", 2)]


def test_a_spreadsheet_s_numbers_and_booleans_are_no_text_in_a_query():
    _, params = Values({"on": "TRUE", "n": "4", "zip": "0150"}).query(
        "select {{on}}, {{n}}, {{zip}}"
    )
    assert list(params.values()) == [True, 4, "0150"]


def test_a_csv_file_of_tasks_takes_given_variables(tmp_path):
    [task] = loaded(
        tmp_path, "goal,start_url\nGo.,{{base}}/x\n", {"base": "http://a.test"}, "t.csv"
    )
    assert task.goal == "Go." and "http://a.test/x" in str(task.setup)


def test_braces_stay_in_a_file_that_has_no_variables(tmp_path):
    assert loaded(tmp_path, {"goal": "Type {{name}}."})[0].goal == "Type {{name}}."


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CUSTOMERS.replace("\n", "\r\n").encode(),
        CUSTOMERS.encode("utf-16"),
        CUSTOMERS.replace("\n", "\r").encode(),
        "sep=;\nname;city;\nA/S Bø & Co;Oslo;\n;;\nLee, Ann;Lima;".encode(),
        "\n name \tcity\nA/S Bø & Co\t Oslo\nLee, Ann\tLima\n\n".encode(),
    ],
)
def test_a_csv_file_as_people_save_it_gives_the_same_rows(tmp_path, content):
    (tmp_path / "saved.csv").write_bytes(content)
    assert read_rows(tmp_path / "saved.csv") == list(csv.DictReader(io.StringIO(CUSTOMERS)))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CUSTOMERS.encode("cp1252"), "line 2: this is not UTF-8"),
        (b"name,city\nLee, Ann,Lima\n", "line 2: a cell is in no named column"),
        (b"name,city\nLee\n", "ends before the column 'city'"),
        (b'name,city\n"Lee,Lima\n', "not valid CSV"),
        (b"name,name\na,b\n", "2 columns are named 'name'"),
        (b"name,city\n", "has no rows"),
    ],
)
def test_a_broken_csv_file_is_refused_with_the_cause(tmp_path, content, said):
    (tmp_path / "customers.csv").write_bytes(content)
    with pytest.raises(InputError, match=said):
        loaded(tmp_path, TEMPLATE)


ANY_VALUE = st.text(
    st.sampled_from([*"ab1 '\"`\\%&#?/;:-*[]{}$\n<é\U0001f600"]), min_size=1, max_size=12
)


@given(st.lists(st.tuples(ANY_VALUE, ANY_VALUE), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_table_reads_back(tmp_path_factory, rows, delimiter):
    file = tmp_path_factory.getbasetemp() / "table.csv"
    with file.open("w", newline="") as opened:
        csv.writer(opened, delimiter=delimiter).writerows(
            [("a", "b"), *((f"x{a}", b) for a, b in rows)]
        )
    assert read_rows(file) == [{"a": f"x{a}".strip(), "b": b.strip()} for a, b in rows]


@given(ANY_VALUE)
def test_a_value_stays_a_value(value):
    values = Values({"v": value}, from_a_case=["v"])

    address = urlsplit(values.address("http://a.test/{{v}}/x?q={{v}}"))
    assert list(map(unquote, address.path.split("/"))) == ["", value, "x"]
    assert parse_qs(address.query) == {"q": [value]}
    query, params = values.query("select '{{v}}', 'it''s {{v}}%' -- {{v}}")
    assert sqlite3.connect(":memory:").execute(query, params).fetchall() == [
        (value, f"it's {value}%")
    ]
    assert json.loads(values.body('{"a": "{{v}}"}')) == {"a": value}
    call, _ = read_call(values.reply("fill(\"textbox '{{v}}'\", '{{v}}')"))
    assert call.args == [f"textbox {value!r}", value]


async def test_a_value_stays_a_value_in_a_real_page(pool, tmp_path):
    task = {
        "cases": [{"v": 'O\'Brien "Jr" `${1}` \\ <b> (a+b) [1]*'}],
        "goal": "Press it.",
        "setup": {
            "load_html_content": '<button title="{{v}}" onclick="this.id=\'hit\'">{{v}}</button>'
        },
        "checks": [
            {"script": "[`{{v}}`, '{{v}}', \"{{v}}\", {{v}}].every((v) => v === hit.title)"},
            {"text_matches": {"selector": "#hit[title='{{v}}']", "pattern": "^{{v}}$"}},
            {"element_exists": "//button[@title='{{v}}']"},
            {"element_exists": "//button[@title={{v}}]"},
            {"element_exists": "text={{v}}"},
            {"script": "// The user's button.\nhit.title === {{v}} && 'a' === 'a'"},
            {"script": "/^{{v}}$/.test(hit.title.replace(/'/g, (x) => x)) && hit.title === {{v}}"},
        ],
        "solution": "click(\"button '{{v}}'\")",
    }
    result = await scored(pool, read_tasks(task, Path("t.yaml"), {}), tmp_path)
    assert result.score == 1, result.episodes[0]


@pytest.mark.parametrize(
    ("document", "said"),
    [
        (
            {
                "id": "a",
                "goal": "Go.",
                "vars": {"city": 1},
                "checks": {"page_contains": "{{ctiy}}"},
            },
            r"tasks.yaml: task 'a': checks.0.texts: no variable is named 'ctiy'. Did you mean 'city'",
        ),
        (
            {"goal": "{{n}}", "cases": [{"n": 1}, {"m": 2}]},
            "case 2: goal: no variable is named 'n'",
        ),
        ({"goal": "{{base}}", "vars": {"base": None}}, "--var base=VALUE"),
        (
            {"id": "a", "goal": "Go.", "start_url": "${BASE_URL}/x"},
            r"task 'a': start_url: \$\{...\} is not",
        ),
        ({"goal": "Go.", "setup": {"goto": "http://a.test/${X}"}}, r"setup.0.url: \$\{"),
        ({"goal": "Go.", "checks": {"url_contains": "${X}"}}, r"checks.0: text: \$\{"),
        (
            {"goal": "Go.", "cases": [{"k": "${KEY}"}], "headers": {"A": "{{k}}"}},
            "would read a variable",
        ),
        ({"goal": "Go.", "checks": {"ever": {"python": "a.py:b"}}}, "runs once"),
        (
            {"goal": "Go.", "checks": {"ever": {"element_exists": "text=Saved"}}},
            "cannot be watched",
        ),
        ({"goal": "Go.", "cases": [{"k": "{KEY}"}], "headers": {"A": "${{k}}"}}, "read a variable"),
        (
            {"goal": "Go.", "cases": [{"k": ".."}], "start_url": "http://a.test/b/{{k}}"},
            "another path",
        ),
        ({"goal": "Go.", "start_url": "{{base}}/x"}, "only in a file that has vars"),
        ({"goal": "Go.", "checks": {"script": {"expression": "1", "equal": 1}}}, "mean 'equals'"),
        (
            "goal: Go.\nchecks: {sql: {url: 'sqlite:///a', query: select a, b from c}}",
            "holds a comma",
        ),
        ("vars: {a: b}\ngoal: {{a}}", "Put quotes round"),
        ("id: a\ngoal:\u00a0Go.", "Line 2 has a no-break space"),
        ("goal:\u00a0Go.", "Line 1 has a no-break space"),
    ],
)
def test_a_mistake_is_refused_at_load_with_its_place(tmp_path, document, said):
    with pytest.raises(InputError, match=said):
        loaded(tmp_path, document)


def test_a_no_break_space_in_toml_is_named(tmp_path):
    with pytest.raises(InputError, match="Line 1 has a no-break space"):
        loaded(tmp_path, 'goal\u00a0= "Go."', name="tasks.toml")


def test_a_csv_file_of_tasks_has_a_column_for_each_field_or_check(tmp_path):
    table = """ID,Goal,Start URL,number,checks,solution,tags,max_steps
007,"How many, in all?",localhost:3000,"1,024",,finish('1024'),"a, b",5
b,Save.,,,"[{page_contains: Saved}, {url_contains: /done}]","click('1')
finish()",,
"""
    first, second = loaded(tmp_path, table, name="tasks.csv")
    assert (first.name, first.tags, first.max_steps) == ("007", ["a", "b"], 5)
    assert (first.needs, first.checks[0]["value"]) == (["http://localhost:3000"], "1024")
    assert [check["kind"] for check in second.checks] == ["page_contains", "url_contains"]
    assert second.solution == ["click('1')", "finish()"]
    with pytest.raises(InputError, match="no column named goal"):
        loaded(tmp_path, CUSTOMERS, name="tasks.csv")


def test_a_mistyped_solution_warns_and_stops_only_the_oracle_and_the_audit(tmp_path):
    task = {"goal": "Go.", "checks": {"response_is": "a"}, "solution": ["clik('1')", "finish('a')"]}
    (tmp_path / "t.yaml").write_text(yaml.safe_dump(task))
    listed = webassay("tasks", "t.yaml", cwd=tmp_path)
    assert listed.returncode == 0 and "solution.0: no action is named 'clik'" in listed.stderr
    assert "cannot follow" in refusal("run", "t.yaml", "--agent", "oracle", cwd=tmp_path)
    audit = webassay("audit", "t.yaml", cwd=tmp_path)
    assert audit.returncode == 1 and "mistyped" in audit.stdout


def test_a_variable_from_the_command_line_survives_a_rerun_unless_it_may_be_secret(tmp_path):
    task = {
        "id": "a",
        "vars": {"base": None, "key": None},
        "goal": "Look.",
        "start_url": "{{base}}/",
        "headers": {"X-Key": "{{key}}"},
        "checks": {"page_contains": "Welcome"},
        "solution": [],
    }
    (tmp_path / "t.yaml").write_text(yaml.safe_dump(task))
    key = ("--var", "key=let-me-in-now")
    with site(
        {"/": lambda r: "Welcome" if r.headers["X-Key"] == "let-me-in-now" else "No"}
    ) as server:
        run = ("run", "t.yaml", "--agent", "oracle", "--var", f"base={server.url}", *key)
        assert "named 'bsae'" in refusal(*run, "--var", "bsae=1", cwd=tmp_path)
        run_id = result_of(*run, cwd=tmp_path)["run_id"]
        assert "--var key=VALUE" in refusal("rerun", run_id, "a", cwd=tmp_path)
        assert result_of("rerun", run_id, "a", *key, cwd=tmp_path)["score"] == 1
    assert "let-me-in" not in (tmp_path / "results" / run_id / "plan.json").read_text()


def test_webvoyager_s_and_browser_use_s_files_load_for_a_judge(tmp_path):
    line = {
        "web_name": "Maps",
        "id": "Maps--0",
        "ques": "Find a park.",
        "web": "https://a.example/",
    }
    [task] = loaded(tmp_path, json.dumps(line) + "\n", name="data.jsonl")
    assert (task.name, task.goal, task.judge, task.tags) == (
        "Maps--0",
        "Find a park.",
        "trajectory",
        ["Maps"],
    )

    text = "name: Park\ntask: Find a park.\njudge_context:\n  - It must say: open\nmax_steps: 7"
    [task] = loaded(tmp_path, text, name="park.yaml")
    assert (task.name, task.max_steps, task.rubrics[0].requirement) == (
        "park",
        7,
        "It must say: open",
    )


def test_a_file_in_webarena_s_format_is_played_on_the_site_that_a_variable_names(tmp_path):
    def entry(number, **evaluation):
        return {
            "sites": ["shopping"],
            "task_id": number,
            "start_url": "__SHOPPING__/hours",
            "intent": "When does it close?",
            "eval": evaluation,
        }

    helper = {
        "url": "func:latest_order()",
        "locator": "",
        "required_contents": {"exact_match": "1"},
    }
    entries = [
        entry(1, eval_types=["url_match"], reference_url="__SHOPPING__/hours"),
        entry(2, eval_types=["program_html"], program_html=[helper]),
    ]
    (tmp_path / "config.json").write_text(json.dumps(entries))
    run = ("run", "config.json", "--agent", "noop")
    said = refusal(*run, cwd=tmp_path)
    assert "set WA_SHOPPING" in said and "from the suite `webarena`" in said
    with site({"/hours": "Until six"}) as server:
        result = result_of(*run, "--exclude", "2", cwd=tmp_path, env={"WA_SHOPPING": server.url})
    assert (result["score"], result["max_score"]) == (1, 1)
