"""Stores the task files that a form uploads. They stay in the results folder, for resumes."""

import re
import shutil
from pathlib import Path
from uuid import uuid4

from starlette.datastructures import FormData, UploadFile

from green_service.console.context import RequestContext
from green_service.console.job_request import uploads_folder
from green_service.tasks.formats import load_tasks
from green_service.workers.forwarding import local_files
from webassay.errors import InputError


def receive(context: RequestContext) -> None:
    """Stores the form's file and its attachments, and names them in its `upload` field."""
    file = context.form.get("file")
    if not (isinstance(file, UploadFile) and file.filename):
        return
    home = uploads_folder(context.console.out) / uuid4().hex[:12]
    home.mkdir(parents=True)
    for sent in [*context.form.getlist("attachments"), file]:
        if isinstance(sent, UploadFile) and sent.filename:
            with (home / _safe_name(sent.filename)).open("wb") as copy:
                shutil.copyfileobj(sent.file, copy)
    others = [item for item in context.form.multi_items() if item[0] != "upload"]
    context.form = FormData([*others, ("upload", f"{home.name}/{_safe_name(file.filename)}")])


def checked_file(context: RequestContext) -> Path | None:
    """Returns the uploaded file that the form names. Raises InputError unless it can be played."""
    name = context.value("upload")
    if not name:
        return None
    folder, _, file = name.partition("/")
    path = uploads_folder(context.console.out) / _safe_name(folder) / _safe_name(file)
    try:
        tasks = load_tasks(path, context.queue.environ)
    except InputError as problem:
        # The user knows the file by its own name, and not by where it is stored.
        raise InputError(str(problem).replace(f"{path.parent}/", "")) from None
    for task in tasks:
        for named in map(Path, local_files(task)):
            if not named.resolve().is_relative_to(path.parent.resolve()):
                raise InputError(
                    f"Task {task.name!r} names a file that was not uploaded with it ({named.name}). "
                    "Add it as an attachment, or use the command line."
                )
    return path


def _safe_name(name: str) -> str:
    """Returns a short file name that has no folder, and that is neither hidden nor like a flag."""
    last_part = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[^\w .()+-]", "_", last_part)[-60:].lstrip(". -") or "file"
