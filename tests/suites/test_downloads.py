"""The suites that fetch their task file. No test here opens a task's address."""

import json
import os

import pytest

from green_service.records.config import Config
from green_service.records.task import Task
from green_service.runs.reruns import restore_access
from green_service.tasks.catalogue import Catalogue
from green_service.tasks.suite import suite_named
from tests.support.http import Response, site
from webassay.errors import InputError

COPIES = {
    "odysseys": "odysseys/odysseys.json",
    "st-webagentbench": "st_webagentbench/test.raw.json",
}


def chosen(name, **environ):
    return Catalogue({key: str(value) for key, value in environ.items()}).choose(
        Config(tasks=[name])
    )


@pytest.mark.parametrize(
    ("suite", "count"),
    [("odysseys", 200), pytest.param("st-webagentbench", 375, marks=pytest.mark.sweep)],
)
def test_the_file_is_fetched_once_and_again_if_it_is_damaged(suite, count, test_data, tmp_path):
    with site({f"/{suite_named(suite).path}": (test_data / COPIES[suite]).read_bytes()}) as mirror:
        environ = {"XDG_CACHE_HOME": tmp_path, "WEBASSAY_DOWNLOAD_MIRROR": mirror.url}
        tasks = chosen(suite, **environ)
        assert (len(tasks), tasks[0].name.partition(".")[0]) == (count, suite)
        assert chosen(tasks[0].name, **environ) == tasks[:1]
        assert len(mirror.requests) == 1
        next(tmp_path.rglob("*.json")).write_text("[]")
        assert len(chosen(suite, **environ)) == count
        assert len(mirror.requests) == 2
    stored = [Task.model_validate_json(task.model_dump_json()) for task in tasks]
    restore_access(stored, os.environ)
    assert stored == tasks


@pytest.mark.parametrize(
    ("answer", "said"),
    [("[]", "is not the published file"), (Response("", 404), "Cannot download")],
)
def test_a_bad_download_is_not_kept_and_names_the_way_round(answer, said, tmp_path):
    with (
        site({f"/{suite_named('odysseys').path}": answer}) as mirror,
        pytest.raises(InputError, match=f"{said}.*set WEBASSAY_ODYSSEYS_FILE"),
    ):
        chosen("odysseys", XDG_CACHE_HOME=tmp_path, WEBASSAY_DOWNLOAD_MIRROR=mirror.url)
    assert not list(tmp_path.iterdir())


def test_a_copy_needs_no_network_and_its_secrets_are_found_again_on_resume(tmp_path):
    file = tmp_path / "copy.json"
    entry = {
        "id": "a",
        "goal": "Look.",
        "start_url": "http://127.0.0.1:1",
        "headers": {"X-Key": "k"},
    }
    file.write_text(json.dumps([entry]))
    with site({}) as mirror:
        [task] = chosen(
            "odysseys", WEBASSAY_ODYSSEYS_FILE=file, WEBASSAY_DOWNLOAD_MIRROR=mirror.url
        )
    stored = Task.model_validate_json(task.model_dump_json())
    restore_access([stored], os.environ)
    assert (stored.name, stored.access.headers, mirror.requests) == (
        "odysseys.a",
        {"X-Key": "k"},
        [],
    )
