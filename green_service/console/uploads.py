"""Task files that a form sends. They are kept in the results folder, for resumes."""

import re
import shutil
from pathlib import Path
from uuid import uuid4

from starlette.datastructures import FormData, UploadFile

from green_service.console.context import RequestContext
from green_service.tasks.formats import load_tasks
from green_service.workers.forwarding import local_files
from webassay.errors import InputError


def receive(visit: RequestContext) -> None:
    """Stores the form's file and its attachments, and names them in its `upload` field."""
    file, *attachments = [visit.form.get("file"), *visit.form.getlist("attachments")]
    if not (isinstance(file, UploadFile) and file.filename):
        return
    home = _home(visit) / uuid4().hex[:12]
    home.mkdir(parents=True)
    for sent in [*attachments, file]:
        if isinstance(sent, UploadFile) and sent.filename:
            with (home / _plain(sent.filename)).open("wb") as copy:
                shutil.copyfileobj(sent.file, copy)
    others = [item for item in visit.form.multi_items() if item[0] != "upload"]
    visit.form = FormData([*others, ("upload", f"{home.name}/{_plain(file.filename)}")])


def kept(visit: RequestContext) -> list[Path]:
    """The file that the form names, if any. Raises InputError unless it can be played."""
    if not (name := visit.typed("upload")):
        return []
    folder, _, file = name.partition("/")
    path = _home(visit) / _plain(folder) / _plain(file)
    try:
        tasks = load_tasks(path)
    except InputError as problem:
        raise InputError(str(problem).replace(f"{path.parent}/", "")) from None
    for task in tasks:
        for named in map(Path, local_files(task)):
            if not named.resolve().is_relative_to(path.parent.resolve()):
                raise InputError(
                    f"Task {task.name!r} names a file that was not uploaded with it ({named.name}). "
                    "Add it as an attachment, or use the command line."
                )
    return [path]


def _home(visit: RequestContext) -> Path:
    return visit.queue.home / "uploads"


def _plain(name: str) -> str:
    return re.sub(r"[^\w .()+-]", "_", re.split(r"[/\\]", name)[-1])[-60:].lstrip(". -") or "file"
