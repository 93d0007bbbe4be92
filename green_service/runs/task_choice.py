"""Chooses tasks in the ways that only this machine's user may: by file, prompt or earlier run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from green_service.records.config import Config
from green_service.records.plan import Plan
from green_service.records.task import Task
from green_service.runs.reruns import restore_access
from green_service.tasks.catalogue import Catalogue
from webassay.errors import InputError

ADHOC = "adhoc"
"""The name of the suite that holds the prompts."""


def choose_tasks(
    config: Config,
    environ: Mapping[str, str],
    storage_state: Path | None = None,
    prompts: Sequence[str] = (),
    start_urls: Sequence[str] = (),
    earlier: Plan | None = None,
    given_vars: Mapping[str, str] | None = None,
) -> list[Task]:
    """Returns the tasks that the config names. It may name files, ADHOC and the earlier run's id."""
    catalogue = Catalogue(environ, given_vars).with_files(config.tasks)
    if prompts or start_urls:
        catalogue.add(ADHOC, _prompt_tasks(prompts, start_urls))
    if earlier:
        restore_access(earlier.tasks, environ, given_vars or {})
        catalogue.add(earlier.run_id, earlier.tasks)
    tasks = catalogue.choose(config)
    if storage_state:
        own = [task for task in tasks if task.is_data and not task.drawn_by]
        if not own:
            raise InputError("--storage-state is for task files and prompts, and none was chosen.")
        for task in own:
            task.setup["storage_state"] = str(storage_state.absolute())
    return tasks


def _prompt_tasks(prompts: Sequence[str], start_urls: Sequence[str]) -> list[Task]:
    from green_service.tasks.formats import native

    if not prompts or len(start_urls) not in (0, 1, len(prompts)):
        raise InputError("Give one --start-url for all the --prompts, or one for each.")
    entries = []
    for index, prompt in enumerate(prompts):
        entry = {"id": f"{ADHOC}-{index + 1}" if len(prompts) > 1 else ADHOC, "goal": prompt}
        if start_urls:
            entry["start_url"] = start_urls[index if len(start_urls) > 1 else 0]
        entries.append(entry)
    return native.read(entries, Path(ADHOC), environ={})
