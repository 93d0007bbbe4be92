"""Hashes of what a task plays. They cover its files' content, and not where the files lie."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from green_service.records.task import Task

UNREADABLE = "unreadable"
# MiniWoB's pages are served from a folder that may hold much else.
_MINIWOB_FOLDERS = ("miniwob", "core", "common")


def task_hash(task: Task, file_hashes: Mapping[str, str]) -> str:
    """The hash of a task's definition, given the hash of each file that it names."""
    return _hash_without_paths(task, lambda path: file_hashes.get(path, UNREADABLE))


def task_hash_by_file_names(task: Task) -> str:
    """The hash of a task whose files' content is not on record. Their names stand in for it."""
    return _hash_without_paths(task, lambda path: Path(path).name if Path(path).suffix else "")


def files_of(task: Task) -> list[str]:
    """The paths of the files and folders that a task is played with."""
    paths = list(task.attachments.values())
    paths += [holder[key] for holder, key in _paths_in(task.setup)]
    return paths


def hash_files(paths: Iterable[str]) -> dict[str, str]:
    return {path: _content_hash(Path(path)) for path in dict.fromkeys(paths)}


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _hash_without_paths(task: Task, stand_in: Callable[[str], str]) -> str:
    if task.access_file or files_of(task):
        task = task.model_copy(deep=True)
        task.access_file = None
        task.attachments = {name: stand_in(path) for name, path in task.attachments.items()}
        for holder, key in _paths_in(task.setup):
            holder[key] = stand_in(holder[key])
    return short_hash(task.model_dump_json(exclude_defaults=True))


def _paths_in(setup: Mapping[str, object]) -> list[tuple[dict[str, str], str]]:
    """Each place in a set-up that holds a path, as its dictionary and its key."""
    sites = setup.get("sites")
    sheet = sites.get("sheet") if isinstance(sites, dict) else None
    places = []
    for holder, key in ((setup, "storage_state"), (setup, "pages"), (sheet, "xlsx")):
        if isinstance(holder, dict):
            value = holder.get(key)
            if isinstance(value, str) and "://" not in value:
                places.append((holder, key))
    return places


def _content_hash(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
        if path.is_dir():
            inside = (file for name in _MINIWOB_FOLDERS for file in (path / name).rglob("*"))
            files = sorted(file for file in inside if file.is_file())
            return short_hash("\n".join(f"{f.relative_to(path)} {_content_hash(f)}" for f in files))
    return UNREADABLE
