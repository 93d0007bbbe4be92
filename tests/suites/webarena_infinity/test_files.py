"""Finding, downloading and listing the applications. The only host here is a mirror on loopback."""

import os
import shutil

import pytest

from green_service.store.fingerprints import hash_files, task_hash
from green_service.suites.webarena_infinity.applications import read_checkout
from green_service.suites.webarena_infinity.release import RELEASE, Pinned, Release
from green_service.suites.webarena_infinity.source import CHECKOUT_VARIABLE, Source
from green_service.tasks.suite import suite_named
from tests.suites.webarena_infinity.notes import archive_of, chosen, own_tasks, write_checkout
from tests.support.http import DROP, Response, http_server
from tests.support.processes import refusal
from webassay.errors import InputError


@pytest.fixture
def checkout(tmp_path):
    return write_checkout(tmp_path / "checkout")


def release_of(checkout):
    applications = read_checkout(checkout, RELEASE)
    return Release("us/own", "c0ffee", {a.name: Pinned(a.sha256, "") for a in applications})


def source_for(release, mirror, cache):
    return Source({"XDG_CACHE_HOME": str(cache), "WEBASSAY_DOWNLOAD_MIRROR": mirror.url}, release)


def test_the_download_keeps_what_is_needed_and_is_repeated_only_if_damaged(
    checkout, tmp_path, capsys
):
    unwanted = ["top/apps/manuals/index.html", "top/apps/notes/js/../../../../../escaped"]
    archive = archive_of(checkout, unwanted)
    with http_server(lambda request: archive) as mirror:
        source = source_for(release_of(checkout), mirror, tmp_path / "cache")
        with pytest.raises(InputError, match="not on this machine"):
            source.application("notes")
        [notes] = source.applications()
        assert source.applications() == [source.application("notes")] == [notes]
        assert [request.path for request in mirror.requests] == ["/us/own/archive/c0ffee.tar.gz"]
        kept = {file.name for file in source.cache.parent.rglob("*")}
        assert "task_e1.py" in kept and kept.isdisjoint({"server.py", "manuals", "escaped"})

        next(source.cache.rglob("task_e1.py")).write_text("print('changed')")
        with pytest.raises(InputError, match="not on this machine"):
            source.application("notes")
        assert (source.applications(), len(mirror.requests)) == ([notes], 2)
    assert "Downloading WebArena-Infinity" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("missing", "Cannot download WebArena-Infinity .HTTP 404"),
        ("dropped", "Cannot download WebArena-Infinity"),
        ("a page", "not a whole .tar.gz archive"),
        ("cut short", "not a whole .tar.gz archive"),
        ("altered", "apps/notes differs from commit c0ffee"),
    ],
)
def test_a_bad_download_is_not_kept_and_names_the_way_round(fault, said, checkout, tmp_path):
    release = release_of(checkout)
    (checkout / "apps/notes/real-tasks/task_e1.py").write_text("print('changed')")
    answers = {
        "missing": Response("", 404),
        "dropped": DROP,
        "a page": "<p>Sign in to our network",
        "cut short": archive_of(checkout)[:400],
        "altered": archive_of(checkout),
    }
    with http_server(lambda request: answers[fault]) as mirror:
        source = source_for(release, mirror, tmp_path / "cache")
        with pytest.raises(InputError, match=f"{said}.*set {CHECKOUT_VARIABLE}"):
            source.applications()
    assert {file.name for file in source.cache.iterdir()} <= {"download.lock"}


def test_a_wrong_checkout_is_refused_with_what_is_wrong(checkout, tmp_path):
    release = release_of(write_checkout(checkout, "diary"))
    source = Source({CHECKOUT_VARIABLE: str(checkout)}, release)
    (checkout / "apps/notes/js/more.js").write_text("")
    with pytest.raises(InputError, match="apps/notes differs from commit c0ffee"):
        source.applications()
    shutil.rmtree(checkout / "apps/notes")
    with pytest.raises(InputError, match="it lacks apps/notes"):
        source.applications()
    said = refusal("run", "webarena-infinity", env={CHECKOUT_VARIABLE: checkout / "apps"})
    assert "it has no apps/NAME/index.html" in said and RELEASE.commit in said


def test_no_application_can_pass_for_a_published_one(tmp_path):
    for name in RELEASE.applications:
        write_checkout(tmp_path, name)
    with pytest.raises(InputError, match="differs from commit"):
        chosen(tmp_path, tmp_path / "cache")


@pytest.mark.parametrize(
    ("listed", "said"),
    [
        ("[", "JSON"),
        ('[{"id": "a", "instruction": "Go.", "verify": "../../x.py"}]', "the verifier of a"),
    ],
)
def test_a_broken_task_list_is_named(listed, said, checkout, tmp_path):
    (checkout / "apps/notes/real-tasks.json").write_text(listed)
    with pytest.raises(InputError, match=f"Mend apps/notes/real-tasks.json: .*{said}"):
        chosen(checkout, tmp_path / "cache")


def test_tasks_are_chosen_by_split_application_difficulty_and_id(checkout, tmp_path):
    write_checkout(checkout, "diary")

    def ids(**filters):
        tasks = chosen(checkout, tmp_path / "cache", **filters)
        return sorted(task.name.removeprefix("webarena-infinity.") for task in tasks)

    assert len(ids()) == 6 and ids() == ids(split=["real"])
    assert ids(split=["function"]) == ["diary.task_1", "notes.task_1"]
    assert ids(site=["diary"], tag=["hard", "easy"]) == ["diary.task_e1", "diary.task_h1"]
    assert ids(task_ids=["notes.task_1"]) == ["notes.task_1"]


def test_the_published_tasks_are_the_default_and_are_real_too(checkout, tmp_path):
    suite, tasks = suite_named("webarena-infinity"), own_tasks(checkout, tmp_path / "cache")
    tasks["task_e1"].split = "published"
    assert suite.default_tasks(list(tasks.values()), []) == [tasks["task_e1"]]
    assert len(suite.default_tasks(list(tasks.values()), ["notes"])) == 3


async def test_a_task_is_the_same_anywhere_until_its_pages_or_its_verifier_change(tmp_path):
    def task_in(name, **options):
        return own_tasks(write_checkout(tmp_path / name, **options), tmp_path / name)["task_e1"]

    def hash_of(task):
        return task_hash(task, hash_files([task]))

    first = task_in("a")
    assert hash_of(first) == hash_of(task_in("b")) != hash_of(task_in("c", script=""))
    (tmp_path / "a/apps/notes/real-tasks/task_e1.py").write_text("")
    environ = os.environ | {CHECKOUT_VARIABLE: str(tmp_path / "a"), "XDG_CACHE_HOME": str(tmp_path)}
    [problem] = await suite_named("webarena-infinity").preflight([first], environ)
    assert "has changed or gone since the run was planned" in problem
