"""A small application of our own that follows WebArena-Infinity's contract."""

import io
import json
import tarfile
from textwrap import indent

from green_service.records.config import Config
from green_service.suites.webarena_infinity.source import CHECKOUT_VARIABLE
from green_service.tasks.catalogue import Catalogue

ADD = "click(\"button 'Add'\")"
PAGE = """<!doctype html><title>Notes</title><link rel=stylesheet href=css/notes.css>
<button id=add>Add</button><button id=many>Many</button><button id=wipe>Wipe</button><p id=shown>
<script src=js/notes.js></script>"""
SCRIPT = """
const state = JSON.parse(localStorage.state ?? '{"notes": ["milk"]}');
function save() {
  const body = localStorage.state = JSON.stringify(state);
  shown.textContent = `${state.notes?.length} notes`;
  fetch('/api/state', {method: 'PUT', body});
}
add.onclick = () => { state.notes.push("tea"); save(); };
// A long state, and then a short one that overtakes it.
many.onclick = () => {
  state.padding = "x".repeat(4e6); save();
  delete state.padding; state.notes.push("tea"); save();
};
wipe.onclick = () => { delete state.notes; save(); };
new EventSource('/api/events');
save();
"""


def verifier(body):
    """A verifier's source. Its body has the application's `state`."""
    start = 'import requests\n\ndef verify(server_url):\n    state = requests.get(f"{server_url}/api/state").json()\n'
    return start + indent(body, "    ")


TWO_NOTES = verifier("return len(state['notes']) == 2, f\"{len(state['notes'])} notes\"")
TASKS = {
    "task_e1": ("real", "easy", TWO_NOTES),
    "task_m1": ("real", "medium", verifier("return 'milk' in state['notes'], 'looked for milk'")),
    "task_h1": ("real", "hard", verifier("return state['no such key'], ''")),
    "task_1": ("function", None, TWO_NOTES),
}


def write_checkout(folder, name="notes", script=SCRIPT):
    """Writes the application into a checkout, with files that must be neither served nor kept."""
    files = {
        "index.html": PAGE,
        "js/notes.js": script,
        "css/notes.css": "p { color: navy }",
        "server.py": "raise SystemExit",
    }
    lists = {"real": [], "function": []}
    for task, (kind, difficulty, source) in TASKS.items():
        path = f"{kind}-tasks/{task}.py"
        files[path] = source
        entry = {"id": task, "instruction": "Add a note.", "verify": path}
        lists[kind].append(entry | ({"difficulty": difficulty} if difficulty else {}))
    files |= {f"{kind}-tasks.json": json.dumps(entries) for kind, entries in lists.items()}
    for path, text in files.items():
        file = folder / "apps" / name / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return folder


def chosen(checkout, cache, names=("webarena-infinity",), **filters):
    environ = {CHECKOUT_VARIABLE: str(checkout), "XDG_CACHE_HOME": str(cache)}
    return Catalogue(environ).choose(Config(tasks=list(names), **filters))


def own_tasks(checkout, cache):
    """Every task of a checkout with one application, by its id there."""
    tasks = chosen(checkout, cache, ["webarena-infinity.*"])
    return {task.name.rpartition(".")[2]: task for task in tasks}


def archive_of(checkout, more=()):
    """The checkout as GitHub would pack it, with empty files of some more names."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        archive.add(checkout / "apps", "top/apps")
        for name in more:
            archive.addfile(tarfile.TarInfo(name))
    return packed.getvalue()
