"""Back-end checks with credentials, through the installed command, and on a real PostgreSQL."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from green_service.net.databases import DatabaseError, run_query
from tests.deploy.tools import from_debian
from tests.support.http import Response, site
from tests.support.processes import eventually, free_port, refusal, result_of, webassay

PASSWORD = "p@ss/word-4711"


@pytest.fixture(scope="module")
def postgres():
    """The port of a new server, whose user `app` has a password and a table of customers."""
    from_debian("pg_createcluster", "postgresql")
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = initdb.parent
    port = free_port()
    user = "nobody" if os.getuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        making = [initdb, "data", "-U", "app", "--pwfile=password", "-A", "scram-sha-256", "-N"]
        subprocess.run([*making, "-E", "UTF8", "--no-locale"], check=True, **options)
        serving = [
            programs / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            "",
        ]
        with subprocess.Popen(serving, **options) as server:
            try:
                psql = [programs / "psql", f"host=127.0.0.1 port={port} user=app dbname=postgres"]
                table = """create table customers (name text, balance numeric, since date, vip bool);
                    insert into customers values ('O''Brien', 59.80, '2025-03-04', true)"""
                env = os.environ | {"PGPASSWORD": PASSWORD}
                eventually(lambda: not subprocess.run([*psql, "-c", table], env=env).returncode)
                yield port
            finally:
                server.terminate()


def everything_in(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_postgresql_is_asked_with_a_case_s_values_and_its_password_is_kept_nowhere(
    postgres, tmp_path
):
    url = f"postgresql://app:${{DB_PASSWORD}}@127.0.0.1:{postgres}/postgres"
    query = """select balance, since, vip, 'at :noon'::text from customers
        where name = '{{name}}' and name like '%' and balance > {{least}} and since = '{{day}}'::date"""
    task = {
        "goal": "Look.",
        "cases": [
            {"name": name, "least": "5", "day": "2025-03-04"}
            for name in ("O'Brien", "x' or '1'='1")
        ],
        "checks": {
            "sql": {"url": url, "query": query, "equals": [59.8, "2025-03-04", True, "at :noon"]}
        },
        "solution": [],
    }
    (tmp_path / "tasks.yaml").write_text(yaml.safe_dump(task))
    run = ("run", "tasks.yaml", "--agent", "oracle")

    result = result_of(*run, cwd=tmp_path, env={"DB_PASSWORD": PASSWORD})
    assert [episode["outcome"] for episode in result["episodes"]] == ["passed", "failed"]
    assert b"word-4711" not in everything_in(tmp_path / "results")
    assert "needs the environment variable DB_PASSWORD" in refusal(*run, cwd=tmp_path)
    said = refusal(*run, cwd=tmp_path, env={"DB_PASSWORD": "wrong-one"})
    assert "password authentication failed" in said and "wrong-one" not in said


def test_postgresql_is_only_read(postgres):
    url = f"postgres://app:p%40ss%2Fword-4711@127.0.0.1:{postgres}/postgres"
    deleting = "with gone as (delete from customers returning 1) select count(*) from gone"
    with pytest.raises(DatabaseError, match="read-only"):
        run_query(url, deleting, {}, Path())
    assert run_query(url, "select count(*) from customers", {}, Path()) == [[1]]


def test_an_api_gets_the_task_s_credentials_and_the_record_does_not(tmp_path):
    def echo(request):
        sent = [
            request.path,
            request.headers["X-Site"],
            request.headers["X-Api"],
            request.body.decode(),
        ]
        expected = [
            "/echo?key=query%26secret",
            "site-secret-1",
            "api-secret-22",
            '{"pin": "pin-secret-3"}',
        ]
        return Response({"sent": sent, "ok": sent == expected})

    check = {
        "url": "${API}/echo?key=${QUERY_KEY}",
        "method": "post",
        "headers": {"X-Api": "${API_KEY}"},
        "body": {"pin": "x_pin"},
        "json": {"ok": True},
    }
    with site({"/": "Home", "/echo": echo}) as server:
        task = {
            "goal": "Look.",
            "start_url": server.url,
            "headers": {"X-Site": "${SITE_KEY}"},
            "secrets": {"x_pin": "${PIN}"},
            "checks": [{"http": check}, {"url_match": f"{server.url}/"}],
            "solution": [],
        }
        (tmp_path / "tasks.yaml").write_text(yaml.safe_dump(task))
        env = {"API": server.url, "QUERY_KEY": "query&secret", "API_KEY": "api-secret-22"}
        env |= {"SITE_KEY": "site-secret-1", "PIN": "pin-secret-3"}
        result = result_of("run", "tasks.yaml", "--agent", "oracle", cwd=tmp_path, env=env)

    stored = everything_in(tmp_path / "results")
    assert result["score"] == 1 and b"${API_KEY}" in stored
    assert not [secret for secret in (b"26secret", b"-secret-") if secret in stored]
    assert result_of("grade", result["run_id"], cwd=tmp_path) == result


def test_a_variable_s_value_that_a_check_looks_for_is_not_hidden_from_it(tmp_path):
    check = {"url": "/api", "headers": {"X-Tenant": "${TENANT}"}, "json": {"name": "Acme Ltd"}}
    with site({"/": "Home", "/api": {"name": "Acme Ltd"}}) as server:
        task = {"goal": "Look.", "start_url": server.url, "checks": {"http": check | {"wait": 0}}}
        (tmp_path / "tasks.yaml").write_text(yaml.safe_dump(task))
        result = result_of(
            "run", "tasks.yaml", "--agent", "noop", cwd=tmp_path, env={"TENANT": "acme"}
        )
    assert result["score"] == 1


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ({"http": "http://127.0.0.1:1/?key=${OPENAI_API_KEY}"}, "may not read OPENAI_API_KEY"),
        ({"http": "/api"}, "there is no start_url"),
        ({"sql": {"url": "sqlite:///lost.db", "query": "select 1"}}, "there is no file"),
        ({"sql": {"url": "postgresql://me:hunter22@db/x", "query": "select 1"}}, "as ${NAME}"),
        ({"sql": {"url": "sqlite:///a.db", "query": "select 1; drop table a"}}, "only reads"),
        ({"sql": {"url": "sqlite:///a.db", "query": "delete from a"}}, "only reads"),
    ],
)
def test_a_check_that_cannot_work_is_refused_before_the_run(tmp_path, check, said):
    (tmp_path / "tasks.yaml").write_text(yaml.safe_dump({"goal": "Look.", "checks": check}))
    done = webassay("run", "tasks.yaml", "--agent", "noop", cwd=tmp_path)
    assert done.returncode == 2 and said in " ".join(done.stderr.split())
    assert "hunter22" not in done.stderr and [f.name for f in tmp_path.iterdir()] == ["tasks.yaml"]
