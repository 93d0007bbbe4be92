"""WebArena-Infinity's real files, from the checkout that WEBASSAY_WEBARENA_INFINITY names."""

import os
from collections import Counter
from pathlib import Path

import pytest

from green_service.store.folder import RunFolder
from green_service.suites.webarena_infinity.release import RELEASE
from green_service.suites.webarena_infinity.source import CHECKOUT_VARIABLE, Source
from green_service.suites.webarena_infinity.verifiers import run_verifier
from tests.suites.webarena_infinity.notes import archive_of, chosen
from tests.support.http import http_server
from tests.support.processes import result_of

CHECKOUT = Path(os.environ.get(CHECKOUT_VARIABLE, "")).expanduser().absolute()
pytestmark = pytest.mark.skipif(
    not os.environ.get(CHECKOUT_VARIABLE), reason=f"{CHECKOUT_VARIABLE} names no checkout"
)
MET_AT_THE_START = {
    f"webarena-infinity.{application}.task_{task}"
    for application, tasks in {
        "elation-clinical-records": ["20"],
        "elation-patient-communication": ["h4"],
        "figma-slides": ["e19"],
        "handshake-career-exploration": ["e15", "m4", "h17"],
        "paypal-my-wallet": ["45"],
        "superhuman-general": ["e3", "e8", "m9", "m13", "m14", "h46"],
        "xero-invoicing": ["m20"],
    }.items()
    for task in tasks
}


def test_the_splits_have_the_published_sizes(tmp_path):
    def count(**filters):
        return len(chosen(CHECKOUT, tmp_path, **filters))

    assert [count(), count(split=["real"]), count(split=["function"])] == [1260, 1620, 737]
    assert count(site=["figma-slides"], tag=["easy"]) == 20


def test_the_download_from_a_mirror_gives_the_same_tasks(tmp_path):
    archive = archive_of(CHECKOUT)
    with http_server(lambda request: archive) as mirror:
        env = {"XDG_CACHE_HOME": tmp_path, "WEBASSAY_DOWNLOAD_MIRROR": mirror.url}
        listed = result_of("tasks", "webarena-infinity", env=env)
    assert [task["task_name"] for task in listed] == [t.name for t in chosen(CHECKOUT, tmp_path)]


def test_doing_nothing_passes_fourteen_tasks_and_none_strictly(tmp_path):
    """Plays those and five more of each application, and then asks all the other verifiers too."""
    tasks = chosen(CHECKOUT, tmp_path, ["webarena-infinity.*"])
    sample = set(MET_AT_THE_START)
    for application in RELEASE.applications:
        others = [t.name for t in tasks if t.site == application and t.name not in sample]
        sample.update(others[:5])
    options = ["--agent", "noop", "--max-steps", 1, "--out", tmp_path / "runs"]
    env = {CHECKOUT_VARIABLE: CHECKOUT}
    episodes = result_of("run", *sample, *options, env=env, timeout=1200)["episodes"]
    assert Counter(e["outcome"] for e in episodes) == {"passed": 14, "failed": 65}
    assert {e["task_name"] for e in episodes if e["success"]} == MET_AT_THE_START
    assert not any(e["strict_success"] for e in episodes)

    folder = RunFolder.open(next((tmp_path / "runs").iterdir()))
    first_states = {}
    for planned in folder.plan.episodes:
        attempt = folder.attempts(planned)[-1]
        episode = folder.episode(planned, attempt, attempt.end)
        first_states[episode.task.site] = episode.probe("site:webarena-infinity", episode.steps[0])
    files = {found.name: found.files for found in Source(os.environ).applications()}
    findings = {
        task.name: run_verifier(
            files[task.site][task.checks[0]["verifier"]], first_states[task.site]["state"], 60
        ).kind
        for task in tasks
    }
    assert Counter(findings.values()) == {"passed": 14, "failed": 2343}
    assert {name for name, kind in findings.items() if kind == "passed"} == MET_AT_THE_START
