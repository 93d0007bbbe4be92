"""Hashes tasks and their files. A hash covers a file's content, and not where the file lies."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from green_service.records.task import Task
from green_service.sites import site_class
from green_service.tasks.suite import suite_of
from webassay.errors import InputError

UNREADABLE = "unreadable"
_NOT_HASHED = {"access_file", "suite", "literal", "folder", "given_vars"}


class _PathField(NamedTuple):
    """A place in a task that holds a path."""

    holder: dict[str, Any]
    key: str
    subfolders: Sequence[str] = (".",)
    """If the path is a folder, the parts of it that count."""

    @property
    def path(self) -> str:
        return str(self.holder[self.key])


def task_hash(task: Task, file_hashes: Mapping[str, str]) -> str:
    """Returns the hash of a task's definition, given the hash of each file that it names."""
    return _hash_without_paths(task, lambda path: file_hashes.get(path, UNREADABLE))


def task_hash_by_file_names(task: Task) -> str:
    """Returns a task's hash with its files' names in place of their content, if that is unknown."""
    return _hash_without_paths(task, lambda path: Path(path).name if Path(path).suffix else "")


def hash_files(tasks: Iterable[Task]) -> dict[str, str]:
    """Returns the hash of each file and folder that the tasks are played with, by path."""
    fields = {field.path: field for task in tasks for field in _path_fields(task)}
    return {path: _content_hash(Path(path), field.subfolders) for path, field in fields.items()}


def named_paths(task: Task) -> list[Path]:
    """Returns each file and folder that a task is played with, whether or not it exists."""
    return [Path(field.path) for field in _path_fields(task)]


def short_hash(text: str) -> str:
    """Returns the first 16 hex digits of a text's SHA-256."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _hash_without_paths(task: Task, stand_in: Callable[[str], str]) -> str:
    if _path_fields(task):
        task = task.model_copy(update={"functions": {}}).model_copy(deep=True)
        for field in _path_fields(task):
            field.holder[field.key] = stand_in(field.path)
    return short_hash(task.model_dump_json(exclude_defaults=True, exclude=_NOT_HASHED))


def _path_fields(task: Task) -> list[_PathField]:
    in_setup = [_PathField(task.setup, "storage_state")]
    # A stored run can be read and compared where its suite or its sites are not installed.
    with suppress(InputError):
        folders = suite_of(task).setup_folders
        in_setup += [_PathField(task.setup, key, folders[key]) for key in folders]
    sites: Any = task.setup.get("sites", {})
    for name, params in sites.items():
        with suppress(InputError):
            in_setup += [_PathField(params, key) for key in site_class(name).path_params]
    fields = [_PathField(task.attachments, name) for name in task.attachments]
    fields += [_PathField(task.code_files, name) for name in task.code_files]
    for field in in_setup:
        if isinstance(field.holder.get(field.key), str) and "://" not in field.path:
            fields.append(field)
    return fields


def _content_hash(path: Path, subfolders: Sequence[str] = ()) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
        if path.is_dir():
            inside = (file for name in subfolders for file in (path / name).rglob("*"))
            files = sorted(file for file in inside if file.is_file())
            return short_hash("\n".join(f"{f.relative_to(path)} {_content_hash(f)}" for f in files))
    return UNREADABLE
