"""Stores the task files that a form uploads. They stay in the results folder, for resumes.

A task file and its attachments share a folder. A queued job or a run may be using that folder, so
each further upload makes a new one, which starts with the attachments of the one before.
"""

import os
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from uuid import uuid4

from starlette.datastructures import UploadFile

from green_service.console.context import FormError, RequestContext
from green_service.console.job_request import uploads_folder
from green_service.records.task import Task
from green_service.store.files import listing
from green_service.store.fingerprints import named_paths
from green_service.tasks.documents import read_text
from green_service.tasks.formats import load_tasks
from green_service.workers.forwarding import local_files
from webassay.errors import InputError

CHOSEN = "upload"
"""The checkbox that names the task file to play, as `folder/file`."""
LAST = "last_upload"
"""A hidden field with the same value, which outlasts the tick. It may name a folder alone."""
_MAX_NAME_BYTES = 255


@dataclass(frozen=True)
class Upload:
    """A folder of uploaded files: a task file, if one has been sent, and its attachments."""

    folder: Path
    file_name: str

    @classmethod
    def named(cls, out: Path, name: str) -> Self:
        """Returns the upload that a form's field names. It is inside the uploads folder."""
        folder, _, file = name.partition("/")
        return cls(uploads_folder(out) / _safe_name(folder), _safe_name(file) if file else "")

    @property
    def name(self) -> str:
        return f"{self.folder.name}/{self.file_name}"

    @property
    def file(self) -> Path:
        return self.folder / self.file_name

    @property
    def attachments(self) -> list[str]:
        """The names of the files that came with the task file."""
        others = (name for name in listing(self.folder) if name != self.file_name)
        return sorted(name for name in others if (self.folder / name).is_file())

    def check(self, context: RequestContext) -> list[str]:
        """Raises InputError unless the tasks can be played. Returns the attachments they never name.

        A browser sends a file without its folder. So an attachment that a task looks for in a
        subfolder is put there.
        """
        tasks = self._load(context)
        needed = {path: task for task in tasks for path in self._files_of(task)}
        for path, task in needed.items():
            if not self._is_inside(path):
                raise InputError(
                    f"Task {task.name!r} names a file that was not uploaded with it ({path.name}), "
                    "outside its own folder. Name it without that folder and add it as an "
                    "attachment, or use the command line."
                )
        for name, count in Counter(path.name for path in needed).items():
            if count > 1:
                raise InputError(
                    f"The tasks name {count} files called {name}, in different folders. An upload "
                    "has no folders, so give each file its own name."
                )
        for path, task in needed.items():
            if not (os.path.isfile(path) or self._put_attachment_at(path)):  # noqa: PTH113
                raise InputError(
                    f"Task {task.name!r} names a file that was not uploaded with it ({path.name}). "
                    "Add it as an attachment, or use the command line."
                )
        used = {path.name for path in needed}
        text = read_text(self.file)  # A table of cases is named only here.
        return [name for name in self.attachments if name not in used and name not in text]

    def _load(self, context: RequestContext) -> list[Task]:
        while True:
            try:
                return load_tasks(self.file, context.queue.environ)
            except InputError as problem:
                missing = _missing_file(problem)
                if not (missing and self._put_attachment_at(missing)):
                    # The user knows the file by its own name, and not by where it is stored.
                    raise InputError(str(problem).replace(f"{self.folder}/", "")) from None

    def _files_of(self, task: Task) -> set[Path]:
        """Returns the files that a task needs. A suite's own folders are not among them."""
        paths = {*local_files(task), *task.attachments.values()}
        paths |= {str(path) for path in named_paths(task) if path.is_relative_to(self.folder)}
        return {Path(os.path.normpath(path)) for path in paths}

    def _is_inside(self, path: Path) -> bool:
        return Path(os.path.normpath(path)).is_relative_to(os.path.normpath(self.folder))

    def _put_attachment_at(self, path: Path) -> bool:
        """Gives the attachment of that name this path too, and returns whether that was done."""
        if not self._is_inside(path) or path.name not in self.attachments or os.path.lexists(path):
            return False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _duplicate(self.folder / path.name, path)
        except (OSError, ValueError):  # No folder can have that name.
            return False
        return True


def last_upload(context: RequestContext) -> Upload | None:
    """Returns what the form has uploaded so far."""
    name = context.value(CHOSEN) or context.value(LAST)
    return Upload.named(context.console.out, name) if name else None


def receive(context: RequestContext) -> None:
    """Stores the files that came with the form, and names them in its fields. Raises FormError."""
    task_file = next(iter(_sent_files(context, "file")), None)
    attachments = _sent_files(context, "attachments")
    if not (task_file or attachments):
        return
    earlier = last_upload(context)
    file_name = earlier.file_name if earlier else ""
    sent: dict[str, UploadFile] = {}
    if task_file:
        file_name = _safe_name(task_file.filename or "")
        sent[file_name] = task_file
    refused = []
    for attachment in attachments:
        name = _own_name(attachment.filename or "")
        if name in sent or name == file_name or not _can_name_a_file(name):
            refused.append(name)
        else:
            sent[name] = attachment

    upload = Upload(uploads_folder(context.console.out) / uuid4().hex[:12], file_name)
    upload.folder.mkdir(parents=True)
    for name, file in sent.items():
        with (upload.folder / name).open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
    if earlier:
        for name in {*earlier.attachments, file_name} - sent.keys():
            if (earlier.folder / name).is_file():
                _duplicate(earlier.folder / name, upload.folder / name)
    context.set_values({CHOSEN: upload.name if file_name else "", LAST: upload.name})

    if refused:
        problem = (
            f"The attachment {refused[0][:80]!r} was not kept: another file has its name, or no "
            "file can have it. Rename it, and add it again."
        )
        raise FormError({"file": problem})
    if not file_name:
        raise FormError({"file": "The attachments are kept. Now choose the task file."})


def _sent_files(context: RequestContext, field: str) -> list[UploadFile]:
    values = context.form.getlist(field)
    return [value for value in values if isinstance(value, UploadFile) and value.filename]


def _missing_file(error: BaseException | None) -> Path | None:
    """Returns the file whose absence led to this error, if that is what happened."""
    while error:
        if isinstance(error, FileNotFoundError) and error.filename:
            return Path(error.filename)
        error = error.__context__
    return None


def _duplicate(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # Not every file system has links.
        shutil.copyfile(source, target)


def _own_name(sent_name: str) -> str:
    """Returns a file's name without any folder. A browser sends a quotation mark as %22."""
    return re.split(r"[/\\]", sent_name)[-1].replace("%22", '"')


def _can_name_a_file(name: str) -> bool:
    is_short = len(name.encode(errors="replace")) <= _MAX_NAME_BYTES
    return is_short and name not in ("", ".", "..") and "\0" not in name


def _safe_name(name: str) -> str:
    """Returns a short file name that has no folder, and that is neither hidden nor like a flag."""
    return re.sub(r"[^\w .()+-]", "_", _own_name(name))[-60:].lstrip(". -") or "file"
