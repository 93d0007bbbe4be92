"""Finds what has changed outside a run's folder since it was planned: files and credentials."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from green_service.records.config import Config
from green_service.records.plan import Plan
from green_service.records.task import Task
from green_service.store.fingerprints import hash_files, task_hash
from webassay.errors import InputError
from webassay.text import clip

NEW_RUN = "Undo the change, or start a new run."


def credential_names(task: Task) -> list[str]:
    """Returns the names of a task's credentials, without their values."""
    access = task.access
    if not access:
        return []
    names = [f"the header {name.lower()}" for name in access.headers]
    names += [f"the secret {s.placeholder} for {host}" for s in access.secrets for host in s.hosts]
    if access.basic_auth:
        names.append("basic_auth")
    if access.reset:
        names.append("a reset request")
    return names


def check_inputs(plan: Plan, task: Task) -> None:
    """Raises InputError if the task has lost a credential, or one of its files has changed."""
    present = credential_names(task)
    for name in plan.credentials.get(task.name, []):
        if name not in present:
            raise InputError(
                f"Task {task.name!r} was planned with {name}, which {task.access_file} no longer "
                f"gives it. {NEW_RUN}"
            )
    if plan.file_hashes is None:
        return
    # A signed-in state expires, and signing in again is the way to go on with the run.
    for path, now in hash_files([task]).items():
        if path != task.setup.get("storage_state") and now != plan.file_hashes.get(path):
            raise InputError(
                f"{path}, which task {task.name!r} uses, has changed or gone since the run was "
                f"planned. {NEW_RUN}"
            )


def task_files(config: Config) -> list[str]:
    """Returns the task files that a local user named, one by one or by their folder."""
    from green_service.tasks.catalogue import FILE_SUFFIXES

    files = []
    for name in config.tasks:
        path = Path(name).absolute()
        try:
            if path.is_file():
                files.append(path)
            elif "/" in name:
                files += [file for file in path.iterdir() if file.suffix.lower() in FILE_SUFFIXES]
        except (OSError, ValueError):
            continue  # It names a task or a suite.
    return sorted(map(str, files))


def vars_of(tasks: Iterable[Task]) -> dict[str, str | None]:
    """Returns what `--var` gave some tasks. A value is None if none of them has kept it."""
    given: dict[str, str | None] = {}
    for task in tasks:
        for name, value in task.given_vars.items():
            if given.get(name) is None:
                given[name] = value
    return given


def task_file_warnings(plan: Plan, environ: Mapping[str, str]) -> list[str]:
    """Returns a warning for each task file whose tasks now differ from those in the plan."""
    files = {*plan.task_files, *(task.access_file for task in plan.tasks if task.access_file)}
    warnings = []
    for file in sorted(files):
        if changed := _changed_tasks(plan, Path(file), environ):
            warnings.append(
                f"{file} has changed since the run was planned, in: {clip(', '.join(changed), 200)}. "
                "The run goes on with the tasks as they were. To play the new ones, start a new run."
            )
    return warnings


def _changed_tasks(plan: Plan, file: Path, environ: Mapping[str, str]) -> list[str]:
    from green_service.tasks.formats import load_tasks

    given = {name: value for name, value in vars_of(plan.tasks).items() if value is not None}
    try:
        tasks = load_tasks(file, environ, given)
    except InputError:
        return []  # The plan holds the tasks, so a run does not need their file.
    changed = []
    for task in tasks:
        if planned := plan.tasks_by_name.get(task.name):
            if "storage_state" in planned.setup:  # --storage-state may have replaced it.
                task.setup["storage_state"] = planned.setup["storage_state"]
            if task_hash(task, {}) != task_hash(planned, {}):
                changed.append(task.name)
    return changed
