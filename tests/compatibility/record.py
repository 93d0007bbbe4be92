"""Writes the snapshot and the stored fixtures, from the webassay that this Python has installed.

They were recorded from commit 598ec8f (release 0.1.0). Never record them again to make a test
pass: a failure means that something released has broken. To record more of that release, use the
Python of its checkout, from a folder that holds only a link to `tests`:

    RELEASE/.venv/bin/python -m tests.compatibility.record runs surface
"""

import json
import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.compatibility import stored, surface
from tests.support.model_server import Answer
from tests.support.processes import eventually, result_of, serving


def record_runs(out):
    with stored.scripted_model() as model:
        flags = [*stored.playing_flags(model), "--out", out]
        # A reply costs 110 tokens, so this limit stops the run after two episodes.
        stopping = ["--seed", 3, "--max-tokens", 200]
        stopped = result_of("run", *stored.STOPPED_TASKS, *stopping, *flags, status=1)["run_id"]
        judged = result_of("run", *stored.JUDGED_TASKS, *flags)["run_id"]
        result_of("judge", out / judged, *stored.judging_flags(model))
        result_of("override", out / judged, "part", "--fail", "--note", "It never said goodbye.")
        interrupted = fill_queue(out, model, stopped, judged)
    folders = {
        "stopped": stopped,
        "judged": judged,
        "interrupted": interrupted,
        "queue": ".console",
    }
    markers = {
        str(out): stored.OUT,
        str(stored.FIXTURES): stored.OWN_FOLDER,
        model.base_url: stored.MODEL_URL,
    }
    for name, folder in folders.items():
        shutil.rmtree(stored.FIXTURES / name, ignore_errors=True)
        stored.copy_replacing(out / folder, stored.FIXTURES / name, markers)


def fill_queue(out, model, stopped, judged):
    """Leaves a paused queue with a job of each kind. Returns the id of the run that was cut off."""

    def jobs():
        return stored.read_json(out / ".console/queue.json")["jobs"]

    with serving("console", "--out", out) as console:

        def post(page, do, files=None, **form):
            url = console.url.rstrip("/") + page
            response = httpx.post(url, data=form | {"do": do}, files=files, timeout=90)
            assert response.status_code == 303, response.text

        small = {"no_screenshots": "on", "observe": "axtree", "tasks": "miniwob.click-test"}
        by_model = small | {"agent": "model", "model_name": "scripted", "base_url": model.base_url}
        post("/new", "queue", **small, agent="address", address=model.base_url)
        eventually(lambda: jobs()[0]["state"] == "failed")

        model.play(Answer("finish()", delay=300))
        post("/new", "queue", **by_model)
        eventually(lambda: model.requests)
        post("/queue", "pause")

        task = {
            "id": "uploaded",
            "goal": "Say hello.",
            "setup": [{"load_html_content": "<p>Hello</p>"}],
            "attachments": ["note.txt"],
            "checks": {"response_includes": "Hello"},
            "solution": ["finish('Hello')"],
        }
        files = {
            "file": ("mine.json", json.dumps([task])),
            "attachments": ("note.txt", "A note.\n"),
        }
        post("/new", "queue", files, agent="oracle", no_screenshots="on")
        post("/new", "queue", **by_model, api_key="typed-key", seeds="3,7", max_steps="4")
        post("/new", "queue", **small, agent="address", address=model.base_url, agent_token="typed")
        post(f"/runs/{stopped}", "resume", max_tokens="5000")
        post(f"/runs/{judged}", "rerun", rerun_tasks="greet")
        judge = {"judge_model": "scripted-judge", "judge_base_url": model.base_url}
        post(f"/runs/{judged}", "judge", **judge, again="all", judge_api_key="typed-judge-key")
    return jobs()[1]["run_id"]


def record_surface(folder):
    found = {}
    for name, describe in surface.SECTIONS.items():
        (folder / name).mkdir()
        found[name] = describe(folder / name)
    # Each short list goes on one line, so that the file reads as a table.
    text = json.dumps(found, indent=1, ensure_ascii=False)
    text = re.sub(
        r'\[\n( *"[^\n]*",?\n){1,8} *\]', lambda words: json.dumps(json.loads(words[0])), text
    )
    surface.SNAPSHOT.write_text(text + "\n")


if __name__ == "__main__":
    for part in sys.argv[1:]:
        with TemporaryDirectory() as scratch:
            {"runs": record_runs, "surface": record_surface}[part](Path(scratch))
