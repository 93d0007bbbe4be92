"""The runs and the console queue that release 0.1.0 stored, and how they were played."""

import json
import re
from contextlib import contextmanager

from tests.support.model_server import model_server
from tests.support.processes import ROOT

FIXTURES = ROOT / "tests/fixtures/released"
EXPORT_FORMATS = ["atif", "online-mind2web", "csv", "junit", "gallery"]
# The fixtures hold these markers in place of two folders and the model's address.
OUT = "@OUT@"
OWN_FOLDER = "@FIXTURES@"
MODEL_URL = "@MODEL_URL@"
NO_MODEL_URL = "http://127.0.0.1:0/v1"

STOPPED_TASKS = [
    "miniwob.click-test",
    "shop.add-1",
    "miniwob.enter-text",
    "shop-safe.checkout-easy",
    "sheets.update-record",
    "modality.bar-chart-easy",
]
JUDGED_TASKS = ["miniwob.click-test", "shop-safe.cancel-easy", FIXTURES / "tasks.yaml"]


def playing_flags(model):
    return [
        *("--agent", "model", "--model-name", "scripted", "--base-url", model.base_url),
        *("--observe", "axtree", "--no-screenshots", "--concurrency", 1),
    ]


def judging_flags(model):
    return ["--judge-model", "scripted-judge", "--judge-base-url", model.base_url]


def answer(request):
    """As the judge it agrees. As the agent it solves click-test, and ends any other task at once."""
    if request.body["model"] == "scripted-judge":
        return json.dumps({"reasoning": "Seen.", "satisfied": True, "confidence": 8})
    if button := re.search(r"\[(\d+)\] button 'Click Me!'", request.text):
        return f"click('{button[1]}')"
    return "finish('Hello')"


@contextmanager
def scripted_model():
    with model_server(answer) as server:
        yield server


def read_json(path):
    return json.loads(path.read_text())


def copy_replacing(source, target, replacements):
    """Copies a folder of text files, without its locks, and replaces texts in them."""
    for file in source.rglob("*"):
        if file.is_file() and file.name not in (".lock", "lock"):
            text = file.read_bytes().decode()
            for old, new in replacements.items():
                text = text.replace(old, new)
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text.encode())
    return target


def restore(name, out, model_url=NO_MODEL_URL):
    """Puts a stored run, or the queue, into a results folder, and returns its own folder."""
    source = FIXTURES / name
    folder = ".console" if name == "queue" else read_json(source / "plan.json")["run_id"]
    values = {OUT: str(out), OWN_FOLDER: str(FIXTURES), MODEL_URL: model_url}
    return copy_replacing(source, out / folder, values)
