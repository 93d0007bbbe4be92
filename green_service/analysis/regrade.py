"""Grades a run again from its record."""

import asyncio
from dataclasses import replace

from green_service.grading.code import functions
from green_service.grading.outcome import grade
from green_service.records.damage import EVIDENCE, Damage
from green_service.records.result import Result
from green_service.records.task import Task
from green_service.store.attempts import final_attempt
from green_service.store.damage import DamageFinder
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from webassay.errors import InputError


def regrade(folder: RunFolder, *, allow_code: bool = False) -> tuple[Result, int]:
    """Grades each finished episode again. Returns the new result, and how many outcomes changed.

    An episode whose evidence is damaged keeps its grading. Judgements and overrides are records of
    their own, so they still apply. A `python` check keeps its verdict, unless `allow_code` lets
    its file be run again.
    """
    if allow_code:
        asyncio.run(_allow_code(folder.plan.tasks))
    status = folder.current_status()
    changed = 0
    finder = DamageFinder(folder, thorough=True)
    with folder.writing():
        for planned in folder.plan.episodes:
            attempts = folder.attempts(planned)
            attempt = final_attempt(attempts)
            damage = finder.of_episode(planned, attempts, must_have_ended=False)
            if attempt and attempt.end and not lacks_evidence(damage):
                before = attempt.grading
                episode = folder.episode(planned, attempt, attempt.end)
                if episode.task.functions and episode.steps:
                    again = asyncio.run(functions.run_code(episode))
                    episode = replace(episode, code_verdicts={**episode.code_verdicts, **again})
                now = grade(episode)
                attempt.add_grading(now)
                changed += before is None or before.outcome is not now.outcome
        return folder.write_result(build_result(folder, status, finder)), changed


async def _allow_code(tasks: list[Task]) -> None:
    """Lets the tasks' files be run. Raises InputError if one does not load, before any grading."""
    checked: set[functions.FileFunction] = set()
    for task in (task for task in tasks if task.code_files):
        functions.allow_code(task)
        try:
            await functions.check_can_run(task, checked)
        except InputError as problem:
            raise InputError(f"Task {task.name!r} cannot be graded: {problem}") from None


def lacks_evidence(damage: list[Damage]) -> bool:
    """Returns whether an episode's damage keeps it from being graded again."""
    return any(found.part in EVIDENCE and not found.superseded for found in damage)
