"""Damage to a run's folder is named, lowers no verdict silently, and spoils no new attempt."""

import json
import os
import re
import shlex
import shutil

import httpx
import pytest

from green_service.analysis.compare import compare_runs
from green_service.analysis.regrade import regrade
from green_service.reports.exports import FORMATS, export_run
from green_service.reports.writing import write_report
from green_service.store.damage import ALWAYS_HASHED_BYTES
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from tests.support.agents import scripted_agent
from tests.support.callers import get, request_for, result_in, said, send
from tests.support.disks import small_disk
from tests.support.processes import COMMAND, ROOT, refusal, result_of, serving, webassay
from webassay.errors import InputError

DERIVED = {"result.json", "progress.json", ".lock"}
EVIDENCE = r"blobs/|steps\.jsonl|task\.json"


def change_a_digit(content):
    """The first of the last run of digits. The record still parses, and no rounding undoes it."""
    *_, last = re.finditer(rb"(?<!\d)\d", content)
    return content[: last.start()] + (b"2" if last[0] == b"1" else b"1") + content[last.end() :]


def damage(file, how):
    content = file.read_bytes()
    file.unlink()
    if how == "folder":
        file.mkdir()
    elif how != "missing":
        spoilt = {
            "emptied": b"",
            "cut": content[: len(content) // 2 + 3],
            "binary": b"\xff\x00" + content,
            "altered": change_a_digit(content) if re.search(rb"\d", content) else content + b" ",
        }
        file.write_bytes(spoilt[how])


def result_now(run):
    folder = RunFolder.open(run)
    return build_result(folder, folder.current_status())


def only(run, pattern):
    [file] = run.glob(pattern)
    return file


@pytest.mark.parametrize("how", ["missing", "emptied", "cut", "binary", "folder", "altered"])
def test_damage_to_any_file_is_named_and_grading_again_lowers_nothing(whole_run, tmp_path, how):
    files = [f for f in whole_run.rglob("*") if f.is_file() and f.name not in DERIVED]
    kinds = {re.sub(r"-\d+", "", f.stem) for f in files if "blobs" not in f.parts}
    assert kinds == {
        *("plan", "status", "judging", "checksums", "steps"),
        *("task", "grading", "judgement", "override", "end"),
    }
    for number, file in enumerate(files):
        name = str(file.relative_to(whole_run))
        if (name, how) == ("judging.json", "missing"):
            continue  # Only a judging that is under way needs it.
        run = shutil.copytree(whole_run, tmp_path / str(number))
        damage(run / name, how)
        if name == "plan.json" and how != "altered":
            with pytest.raises(InputError, match=r"plan\.json cannot be read"):
                RunFolder.find(str(run), tmp_path)
            continue
        before = result_now(run)
        # A changed checksum cannot be told from a change to the file that it covers.
        named = name.rpartition("/")[0] if (file.stem, how) == ("checksums", "altered") else name
        assert named in " ".join(before.warnings), name
        assert before.is_damaged, name
        if before.outcomes["canceled"]:
            assert before.state == "stopped", name
        if re.search(EVIDENCE, name):
            assert before.score == 2, name

        after, _ = regrade(RunFolder.open(run))
        assert named in " ".join(after.warnings), name
        assert after.score >= before.score, name
        if file.stem.startswith("grading"):
            assert (after.score, after.is_damaged) == (2, False)


@pytest.mark.parametrize(
    "pattern",
    ["episodes/00001*/*/end.json", "episodes/00000*/*/judgement-1.json", "status.json", "BLOB"],
)
def test_the_report_the_comparison_and_every_export_name_it(whole_run, run, tmp_path, pattern):
    file = min(run.glob("blobs/*/*.png")) if pattern == "BLOB" else only(run, pattern)
    damage(file, "cut")
    name, folder = str(file.relative_to(run)), RunFolder.open(run)

    write_report(folder, tmp_path / "report.html")
    assert name in (tmp_path / "report.html").read_text()
    assert name in " ".join(compare_runs(RunFolder.open(whole_run), folder).warnings)
    for export in FORMATS:
        assert name in " ".join(export_run(folder, export)[1]), export


def test_every_command_says_it(whole_run, run):
    steps = only(run, "episodes/00000*/*/steps.jsonl")
    damage(steps, "cut")
    for status, *command in [
        (1, "grade", run),
        (0, "judge", run),
        (0, "override", run, "t", "--pass", "--note", "Seen."),
        (0, "report", run),
        (0, "compare", whole_run, run),
        (0, "export", run, "--format", "csv"),
        (0, "resume", run),
        (0, "rerun", run),
    ]:
        done = webassay(*command)
        assert f"{steps.relative_to(run)} cannot be read" in done.stderr, command
        assert done.returncode == status, done.stderr


def test_grade_keeps_the_verdicts_whose_evidence_is_gone(run):
    shutil.rmtree(run / "blobs")
    done = webassay("grade", run, "--json")
    assert (done.returncode, json.loads(done.stdout)["score"]) == (1, 2)
    assert "2 episodes could not be graded again" in done.stderr
    assert not list(run.glob("episodes/*/*/grading-2.json"))


def test_a_new_attempt_writes_damaged_blobs_again_and_a_lost_episode_is_played_again(run):
    for blob in run.glob("blobs/*/*"):
        blob.write_bytes(b"")
    shutil.rmtree(only(run, "episodes/00001*"))
    damage(run / "status.json", "cut")

    result = result_of("rerun", run, "t")

    assert result["episodes"][0]["details"]["opinions"]["checks"] is True
    assert (result["state"], result["episodes"][1]["outcome"]) == ("finished", "passed")
    assert "status.json was damaged" in " ".join(result["warnings"])
    assert not result_now(run).is_damaged


def test_the_command_that_a_warning_gives_mends_lost_evidence(run):
    next(run.glob("episodes/00001-*/attempt-1/steps.jsonl")).unlink()
    [warning] = [text for text in result_of("resume", run)["warnings"] if "To play again" in text]
    command = shlex.split(warning.partition("To play again: webassay")[2])
    mended = result_of(*command, "--out", run.parent)
    assert not any("To play again" in text for text in mended["warnings"])


def test_the_loss_of_a_whole_episode_is_named(run):
    shutil.rmtree(only(run, "episodes/00001*"))
    result = result_now(run)
    assert (result.state, result.reason) == (
        "stopped",
        "The end of 1 episode is no longer on record.",
    )
    assert "bar-chart-easy-seed0/attempt-1/end.json is missing" in " ".join(result.warnings)


@pytest.mark.parametrize("how", ["missing", "emptied", "cut"])
def test_a_run_without_checksums_is_checked_as_far_as_its_record_allows(tmp_path, how):
    stored = ROOT / "tests/fixtures/runs/format-1"
    assert not result_now(stored).is_damaged
    files = [*stored.glob("episodes/*/*/*"), *stored.glob("blobs/*/*"), stored / "status.json"]
    for number, file in enumerate(files):
        run = shutil.copytree(stored, tmp_path / str(number))
        damage(run / file.relative_to(stored), how)
        assert str(file.relative_to(stored)) in " ".join(result_now(run).warnings)


def test_past_its_allowance_a_result_hashes_only_rewritten_blobs_and_grade_hashes_all(run):
    folder = RunFolder.open(run)
    first, second = (folder.attempts(episode)[0] for episode in folder.plan.episodes)
    steps = first.steps()
    steps[0].html = folder.put_blob(b"x" * (ALWAYS_HASHED_BYTES + 1), ".txt")
    (first.path / "steps.jsonl").unlink()
    for step in steps:
        first.append(step)
    name = second.steps()[0].screenshot
    written = (run / name).stat()

    damage(run / name, "altered")
    assert name in " ".join(result_now(run).warnings)
    os.utime(run / name, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert name not in " ".join(result_now(run).warnings)
    assert name in " ".join(regrade(folder)[0].warnings)


def test_the_console_names_it_in_the_list_the_run_and_the_episode(run, whole_run, tmp_path):
    end = only(run, "episodes/00001*/*/end.json")
    damage(end, "cut")
    (shutil.copytree(whole_run, tmp_path / "planless") / "plan.json").unlink()
    (shutil.copytree(whole_run, tmp_path / "sound") / "progress.json").write_text("{")
    with serving("console", "--out", tmp_path) as console, httpx.Client(timeout=60) as http:

        def page(path):
            return http.get(console.url.rstrip("/") + path).raise_for_status().text

        overview, episode = page(f"/runs/{run.name}"), page(f"/runs/{run.name}/episodes/1")
        rows = dict(re.findall(r'(?s)<tr id="run-([^"]+)">(.*?)</tr>', page("/")))
    assert f"{end.relative_to(run)} cannot be read" in overview and 'value="resume"' in overview
    assert f"{end.relative_to(run)} cannot be read" in episode
    assert "damaged" in rows[run.name] and "finished" not in rows[run.name]
    assert "plan.json is missing" in rows["planless"]
    assert "2/2" in rows["sound"] and "damaged" not in rows["sound"]


@pytest.mark.sweep
def test_a_task_that_is_read_back_over_a2a_names_it(tmp_path):
    with scripted_agent() as agent, serving("green", "--out", tmp_path) as green:
        task = send(green, request_for(agent, tasks="miniwob.click-test"))
    damage(only(tmp_path, "*/episodes/*/*/end.json"), "cut")
    with serving("green", "--out", tmp_path) as green:
        now = get(green, task)
    assert (task["status"]["state"], now["status"]["state"]) == ("completed", "failed")
    assert "damaged" in said(now) and "end.json" in " ".join(result_in(now)["warnings"])


@pytest.mark.parametrize("why", ["No space left", "Read-only file system"])
def test_a_disk_that_takes_no_more_gets_a_clear_message(whole_run, tmp_path, why):
    with small_disk(tmp_path, "2m") as remount:
        run = shutil.copytree(whole_run, tmp_path / "run")
        if why == "No space left":
            with pytest.raises(OSError, match=why):
                (tmp_path / "filler").write_bytes(bytes(3_000_000))
        else:
            assert remount("ro")
        for command in [
            ("grade", run),
            ("override", run, "t", "--fail", "--note", "No."),
            ("report", run),
            ("compare", run, run, "--output", run / "both.html"),
            ("export", run, "--format", "atif"),
            ("resume", run),
        ]:
            assert why in refusal(*command), command
        assert why in webassay("judge", run).stderr
        result = result_now(run)
        assert (result.score, result.is_damaged) == (2, False)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_an_export_to_a_full_standard_output_gets_a_clear_message(run):
    redirected = ("sh", "-c", '"$0" "$@" > /dev/full', COMMAND)
    said = refusal("export", run, "--format", "csv", "--output", "-", command=redirected)
    assert said == "Cannot write the export: No space left on device.\n"
