"""Records a person's verdict on an episode, which wins over the checks and the judge."""

from datetime import UTC, datetime

from green_service.grading.rulings import overrides_in_force, questions
from green_service.records.judgement import Override
from green_service.records.plan import PlannedEpisode, RunState
from green_service.records.result import Result
from green_service.runs.reruns import choose_episodes
from green_service.store.attempts import final_attempt
from green_service.store.damage import DamageFinder
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from webassay.errors import InputError, did_you_mean
from webassay.text import encodable

MAX_NOTE = 4000


def override(
    folder: RunFolder,
    planned: PlannedEpisode,
    passed: bool | None,
    note: str,
    rubric: str | None = None,
) -> Result:
    """Overrides the episode or one rubric, and returns the new result. Raises InputError.

    `passed=None` withdraws an earlier override.
    """
    name = f"{planned.task_name} seed {planned.seed}"
    if passed is not None and not note.strip():
        raise InputError("An override needs a note that says why.")
    if len(note) > MAX_NOTE:
        raise InputError(f"The note has {len(note)} characters, and the limit is {MAX_NOTE}.")
    known = [id for id in questions(folder.plan.tasks_by_name[planned.task_name]) if id]
    if rubric is not None and rubric not in known:
        raise InputError(f"{name} has no rubric {rubric[:80]!r}.{did_you_mean(rubric, known)}")
    status = folder.current_status()
    with folder.writing():
        attempts = folder.attempts(planned)
        attempt = final_attempt(attempts)
        if not attempt:
            run_has_ended = status.state is RunState.FINISHED
            damage = DamageFinder(folder).of_episode(
                planned, attempts, must_have_ended=run_has_ended
            )
            why = f"is damaged: {damage[-1]}" if damage else "has not been played to its end"
            raise InputError(f"{name} {why}. Resume the run first.")
        if passed is None and rubric not in overrides_in_force(attempt.overrides):
            what = name if rubric is None else f"Rubric {rubric} of {name}"
            raise InputError(f"{what} has no override to withdraw.")
        record = Override(
            made=datetime.now(UTC), rubric=rubric, passed=passed, note=encodable(note.strip())
        )
        attempt.add_override(record)
        return folder.write_result(build_result(folder, status))


def find_episode(
    folder: RunFolder, task: str, seed: int | None = None, repeat: int | None = None
) -> PlannedEpisode:
    """Returns the one episode that fits. Raises InputError if none does, or several."""
    plays = [planned for planned in folder.plan.episodes if planned.task_name == task]
    plays = plays or choose_episodes(folder, [task], only_errors=False)
    found = [p for p in plays if seed in (None, p.seed) and repeat in (None, p.repeat)]
    if len(found) == 1:
        return found[0]
    some = "; ".join(
        f"{p.task_name} --seed {p.seed} --repeat {p.repeat}" for p in (found or plays)[:5]
    )
    raise InputError(f"{len(found) or 'No'} episodes fit that. Name one, such as: {some}")
