"""Chooses the episodes of a stored run to play again, and gives its tasks their secrets back."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from green_service.net.addresses import origin
from green_service.records.access import Access
from green_service.records.plan import PlannedEpisode
from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Task
from green_service.records.verdict import ERROR_OUTCOMES
from green_service.store.drift import NEW_RUN, vars_of
from green_service.store.folder import RunFolder
from green_service.store.results import episode_result
from green_service.tasks.catalogue import matches_any
from green_service.tasks.formats.native import NO_VARS
from green_service.tasks.suite import SUITES
from webassay.errors import InputError, did_you_mean


def choose_episodes(
    folder: RunFolder, names: list[str], *, only_errors: bool, indexes: Sequence[int] = ()
) -> list[PlannedEpisode]:
    """Returns the episodes of the named tasks and those with these indexes, or else all of them."""
    plan = folder.plan
    if unknown := set(indexes) - {episode.index for episode in plan.episodes}:
        raise InputError(
            f"This run has no episode {min(unknown)}. An episode's number starts the name of its "
            "folder, under episodes/."
        )
    chosen = set()
    for name in names:
        matches = {task for task in plan.tasks_by_name if matches_any(task, [name, f"{name}.*"])}
        if not matches:
            raise InputError(
                f"This run has no task named {name!r}.{did_you_mean(name, plan.tasks_by_name)}"
            )
        chosen |= matches
    takes_all = not (names or indexes)
    return [
        episode
        for episode in plan.episodes
        if (takes_all or episode.task_name in chosen or episode.index in indexes)
        and (
            not only_errors
            or episode_result(plan, episode, folder.attempts(episode)).outcome in ERROR_OUTCOMES
        )
    ]


def restore_access(
    tasks: list[Task], environ: Mapping[str, str], given_vars: Mapping[str, str] = NO_VARS
) -> None:
    """Reads the tasks' secrets from their task files again, since a plan holds none.

    `given_vars` are needed only for the values that the plan has left out. Raises InputError if a
    file no longer gives a task credentials for the site that was planned.
    """
    for file in {task.access_file for task in tasks if task.access_file}:
        from green_service.tasks.formats import load_tasks

        stored = vars_of(task for task in tasks if task.access_file == file)
        known = dict(given_vars) | {k: value for k, value in stored.items() if value is not None}
        if missing := sorted(stored.keys() - known.keys()):
            raise InputError(
                f"The run was given a value for {missing[0]!r}, which it does not keep, since it "
                f"may be a secret. Give it again: --var {missing[0]}=VALUE"
            )
        access = {task.name: task.access for task in load_tasks(Path(file), environ, known)}
        for task in (task for task in tasks if task.access_file == file):
            suite, _, within = task.name.partition(".")
            name = within if suite in SUITES and task.name not in access else task.name
            if name not in access:
                raise InputError(f"{file} no longer holds task {task.name!r}, and its secrets.")
            task.access = _checked_access(task, access[name])


def _checked_access(task: Task, access: Access | None) -> Access:
    if access is None:
        raise InputError(
            f"{task.access_file} no longer gives task {task.name!r} the credentials that it was "
            f"planned with. {NEW_RUN}"
        )
    steps = PageSetup.model_validate(task.setup).steps
    planned = {origin(step.url) for step in steps if isinstance(step, Goto)}
    if planned != set(access.origins):
        raise InputError(
            f"Task {task.name!r} was planned for {', '.join(sorted(planned))}, but its credentials "
            f"in {task.access_file} are now for {', '.join(access.origins) or 'no site'}. {NEW_RUN}"
        )
    return access
