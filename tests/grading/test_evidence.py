"""The checks on what really happened, against a small application with a database."""

import json
import sqlite3
import threading
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest

from green_service.analysis.regrade import regrade
from green_service.store.folder import RunFolder
from tests.support.episodes import page_task, scored, task_from
from tests.support.http import Response, site
from tests.support.processes import webassay

PAGE = """<!doctype html><input id=name aria-label=Name><p id=note role=status></p>
<button onclick="save('')">Save</button><button onclick="save('?fail')">Break</button>
<button onclick="save('?later')">Queue</button><a href=/export>Export</a>
<script>
const editor = {getValue: () => document.querySelector('#name').value};
async function save(query) {
  const body = JSON.stringify({name: editor.getValue()}).replace('é', '\\\\u00e9');
  if ((await fetch('/api/customers' + query, {method: 'POST', body})).ok) note.textContent = 'Customer ' + 'saved';
}
</script>"""
TYPE = "fill(\"textbox 'Name'\", 'Café 12')"
SAVE, BREAK, QUEUE = (f"click(\"button '{name}'\")" for name in ("Save", "Break", "Queue"))


@pytest.fixture
def app(tmp_path):
    def sql(query, *values):
        with closing(sqlite3.connect(tmp_path / "app.db")) as database, database:
            return database.execute(query, values).fetchall()

    def add(name):
        sql("insert into customers values (?, 59.8)", name)

    def customers(request):
        query = urlsplit(request.path).query
        if request.headers["Cookie"] != "session=1":
            return Response("", 302, {"Location": "/login"})
        if request.method == "GET":
            wanted = parse_qs(query).get("name", ["%"])[0]
            rows = sql("select name from customers where name like ?", wanted)
            return {"found": [{"name": name} for [name] in rows]}
        if query == "fail":
            return Response("", 500)
        threading.Timer(2 if query else 0, add, [json.loads(request.body)["name"]]).start()
        return Response("", 201)

    sql("create table customers (name text, balance real)")
    attachment = {"Content-Type": "text/csv", "Content-Disposition": "attachment; filename=all.csv"}
    pages = {
        "/": Response(PAGE, headers={"Set-Cookie": "session=1"}),
        "/api/customers": customers,
        "/api/broken": Response("", 500),
        "/export": Response('id,name\n1,"Say ""hi"""\n7,120\n', headers=attachment),
    }
    with site(pages) as server:
        server.sql = sql
        yield server


async def verdicts_of(pool, tmp_path, task, **settings):
    """Plays the task, and sees that the record alone gives the same verdicts again."""
    result = await scored(pool, [task], tmp_path / "runs", **settings)
    assert regrade(RunFolder.open(tmp_path / "runs" / result.run_id))[0].episodes == result.episodes
    return result.episodes[0].details.verdicts


async def assert_verdicts(pool, tmp_path, expected, make=task_from, engine=None, **fields):
    task = make(checks=[check for check, _ in expected], **fields)
    verdicts = await verdicts_of(pool, tmp_path, task, engine=engine)
    wrong = [
        (c, v) for (c, passed), v in zip(expected, verdicts, strict=True) if v.passed != passed
    ]
    assert wrong == []


def query(text, **fields):
    return {"sql": {"url": "sqlite:///app.db", "query": text, "wait": 1} | fields}


def api(url="/api/customers", **fields):
    return {"http": {"url": url, "wait": 1} | fields}


@pytest.mark.parametrize("engine", ["native", "browsergym"])
async def test_each_check_passes_fails_or_is_undecided_as_it_should(pool, app, tmp_path, engine):
    post = "POST /api/customers"
    expected = [
        (
            api("/api/customers?name=Café 12", json={"found.0.name": "Café 12", "found.length": 1}),
            True,
        ),
        (api(contains="Café 12"), True),
        (api(contains="Café 1"), False),
        (api(json={"found.1.name": "Café 12"}), False),
        (api("/missing"), False),
        (api("/missing", status=404), True),
        ({"not": api("/api/broken")}, None),
        ({"not": api(headers={"Cookie": "expired"}, status=200)}, None),
        (api("/", json={"a": 1}), None),
        (query("select count(*) from customers", equals=1), True),
        (query("select count(*) from customers", equals=0), False),
        (query("select * from customers", equals=["Café 12", "59.80"]), True),
        (query("select name from customers;", contains="Café"), True),
        (query("select 1 from customers where name = 'x'"), False),
        (query("select null", equals=None), True),
        (query("select 0, null"), False),
        (query("select 'clerk2'", contains="clerk"), False),
        (query("select 7", equals="007"), False),
        (query("values ('Acme'), ('Corp')", contains="Acme Corp"), False),
        (query("select * from nothing"), None),
        (query('select "nmae" from customers'), None),
        (query("""select "a""`" from (select '"x"' as [a"`]) -- it's""", equals='"x"'), True),
        (query("with x as (select 1) delete from customers"), None),
        ({"requested": {"request": post, "body_contains": "Café 12"}}, True),
        ({"requested": {"request": post, "body_contains": "Café 1"}}, False),
        ({"requested": {"request": post, "status": 200}}, False),
        ({"requested": "GET /api/customers"}, False),  # Only the checks sent that.
        ({"script": {"expression": "editor.getValue()", "equals": "Café 12"}}, True),
        ({"script": {"expression": "editor.getValue()", "contains": "Tea"}}, False),
        ({"script": "async () => document.querySelector('a')"}, True),
        ({"script": "document.querySelectorAll('.none')"}, False),
        ({"script": "missing.value"}, False),
        ({"not": {"script": "editr.getValue()"}}, None),
        ({"never": {"script": "editr.getValue()"}}, None),
        ({"not": {"script": "document.querySelector('.none')?.id"}}, True),
        ({"never": {"script": "note.firstChild.data === 'Failed'"}}, True),  # It throws at first.
        ({"script": "editor.getValue("}, None),
        ({"download": {"name": "*.CSV", "contains": ['Say "hi"', "120"]}}, True),
        ({"download": {"name": "*.csv", "contains": "12"}}, False),
        ({"download": "*.pdf"}, False),
    ]
    solution = [TYPE, SAVE, "click(\"link 'Export'\")"]
    await assert_verdicts(
        pool,
        tmp_path,
        expected,
        engine=engine,
        folder=tmp_path,
        start_url=app.url,
        solution=solution,
    )
    assert app.sql("select name from customers") == [("Café 12",)]


async def test_a_request_that_the_server_refused_does_not_pass(pool, app, tmp_path):
    expected = [
        ({"requested": "POST /api/customers"}, False),
        ({"requested": {"request": "POST /api/customers", "status": 500}}, True),
        ({"download": "*"}, False),
    ]
    await assert_verdicts(pool, tmp_path, expected, start_url=app.url, solution=[BREAK])


@pytest.mark.parametrize(("count", "passes"), [(1, True), (0, False)])
async def test_a_write_that_is_still_on_its_way_is_waited_for(pool, app, tmp_path, count, passes):
    expected = [(query("select count(*) from customers", equals=count, wait=8), passes)]
    await assert_verdicts(
        pool, tmp_path, expected, folder=tmp_path, start_url=app.url, solution=[QUEUE]
    )


async def test_the_agent_cannot_open_the_address_of_a_check(pool, app, tmp_path):
    with site({"/state": {"answer": 42}}) as private:
        check = api(f"{private.url}/state", json={"answer": 42}, wait=0)
        task = task_from(start_url=app.url, checks=check, solution=[f"goto('{private.url}/state')"])
        result = await scored(pool, [task], tmp_path)
    [steps] = tmp_path.glob("*/episodes/*/*/steps.jsonl")
    assert result.score == 1 and "That address was refused" in steps.read_text()
    assert all("Cookie" in request.headers for request in private.requests)  # Ports share cookies.
    assert not any(
        "Mozilla" in request.headers.get("User-Agent", "") for request in private.requests
    )


async def test_an_http_check_reaches_a_site_that_the_worker_serves(pool, tmp_path):
    expected = [(api("/", contains="Hello", wait=0), True)]
    await assert_verdicts(pool, tmp_path, expected, page_task, html="Hello", solution=[])


FLASH = """<button onclick="flash(document.body); flash(host.shadowRoot, 'Inner')">Save</button>
<div id=host></div><script>
host.attachShadow({mode: 'open'});
function flash(where, word = 'Customer') {
  const toast = Object.assign(document.createElement('p'), {className: 'toast', textContent: word + ' saved'});
  const address = location.href;
  where.append(toast);
  history.pushState(0, '', '/saving');
  setTimeout(() => { toast.remove(); history.pushState(0, '', '/') }, 450);
}</script>"""


@pytest.mark.parametrize("engine", ["native", "browsergym"])
async def test_a_toast_that_no_observation_shows_is_seen(pool, tmp_path, engine):
    expected = [
        ({"ever": {"page_contains": "Customer saved"}}, True),
        ({"ever": {"page_contains": "Inner saved"}}, True),
        ({"ever": {"text_matches": {"selector": ".toast", "pattern": "^Customer"}}}, True),
        ({"ever": [{"element_exists": ".toast"}, {"url_contains": "/saving"}]}, True),
        ({"ever": {"element_exists": "//p[@class='toast']"}}, True),
        ({"ever": {"all": [{"element_exists": ".toast"}, {"page_contains": "Inner"}]}}, True),
        ({"ever": {"page_contains": "Customer deleted"}}, False),
        ({"never": {"page_contains": "Customer saved"}}, True),  # So no observation had it.
        ({"page_contains": "Customer saved"}, False),
    ]
    await assert_verdicts(pool, tmp_path, expected, page_task, engine, html=FLASH, solution=[SAVE])


async def test_ever_looks_at_each_step(pool, app, tmp_path):
    typed = {"script": {"expression": "editor.getValue()", "equals": "Café 12"}}
    expected = [({"ever": typed}, True), (typed, False)]
    solution = [TYPE, "clear(\"textbox 'Name'\")"]
    await assert_verdicts(pool, tmp_path, expected, start_url=app.url, solution=solution)


PARTS = """<p>Total:&nbsp;<b>42</b> items</p><h2 style="text-transform: uppercase">Order placed</h2>
<table><tr><td>Acme<td>Paid</table><button>OK</button><button onclick="say('Handled')">NO</button>
<select aria-label=Country><option value=1>Peru<option value=2>Togo<option>Chad</select>
<details><summary>More</summary>Folded</details>
<iframe srcdoc="<p id=framed>In a frame</p><script>'Frame code'</script>"></iframe>
<iframe hidden srcdoc="Unseen frame"></iframe>
<div id=shut><i>slotted</i></div><style>/* Styled */</style>
<script>
shut.attachShadow({mode: 'closed'}).innerHTML = '<p id=inner>Closed <slot></slot> text</p><style>/* Inner style */</style>';
const say = () => 'Scripted';
</script>"""


@pytest.mark.parametrize("engine", ["native", "browsergym"])
async def test_page_checks_read_what_a_person_sees(pool, tmp_path, engine):
    def shown(*texts):
        return {"page_contains": {"texts": list(texts), "visible_only": True}}

    expected = [
        (shown("Total: 42 items", "Order placed", "ORDER PLACED", "Acme Paid", "OK", "Togo"), True),
        (shown("In a frame", "Closed slotted text"), True),
        *((shown(text), False) for text in ("Peru", "Folded", "Unseen frame", "Total: 4")),
        *(
            ({"page_contains": code}, False)
            for code in ("Scripted", "Handled", "Styled", "Frame code", "Inner style")
        ),
        ({"page_contains": "<b>42</b>"}, True),
        (["text_matches", "select", "^Togo$"], True),
        (["text_matches", "select", "^2$"], True),
        (["text_matches", "select", "Peru"], False),
        (["text_matches", "h2", "Order placed"], True),
        (["text_matches", "#framed", "frame"], True),
        (["text_matches", "#inner", "Closed"], True),
    ]
    solution = ["select_option('combobox', 'Togo')"]
    await assert_verdicts(
        pool, tmp_path, expected, page_task, engine, html=PARTS, solution=solution
    )


@pytest.mark.sweep
def test_the_audit_finds_each_check_that_passes_with_no_work(app, tmp_path):
    checks = {
        "sql": query("select count(*) from customers", equals=0, wait=0),
        "http": api(wait=0),
        "script": {"script": "editor"},
        "ever": {"ever": {"page_contains": "Export"}},
    }
    tasks = [{"id": name, "checks": check} for name, check in checks.items()]
    file = {"defaults": {"goal": "Add Acme.", "start_url": app.url}, "tasks": tasks}
    (tmp_path / "tasks.json").write_text(json.dumps(file))
    done = webassay("audit", "tasks.json", "--json", cwd=tmp_path)
    assert {
        finding["task_name"] for finding in json.loads(done.stdout)["findings"]
    } == checks.keys()
