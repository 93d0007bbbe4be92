"""Reads one episode of a stored run, for the pages and exports that show it."""

from green_service.records.plan import PlannedEpisode, RunState
from green_service.records.result import EpisodeResult
from green_service.records.verdict import Outcome
from green_service.store.attempts import Attempt, final_attempt
from green_service.store.damage import DamageFinder
from green_service.store.folder import RunFolder
from green_service.store.results import cause_of, episode_result


class StoredEpisode:
    """An episode's result, task and steps, as far as its record can be read.

    The steps are those of the attempt that counts, or else of the latest one. A caller that already
    has the `result` saves reading it again. With `earlier`, it is the episode as that attempt left it.
    """

    def __init__(
        self,
        folder: RunFolder,
        planned: PlannedEpisode,
        result: EpisodeResult | None = None,
        earlier: Attempt | None = None,
    ) -> None:
        self.folder = folder
        self.planned = planned
        self.attempts = folder.attempts(planned)
        self.attempt = (
            earlier or final_attempt(self.attempts) or next(reversed(self.attempts), None)
        )
        self.steps = self.attempt.steps() if self.attempt else []
        drawn_task = self.attempt.drawn_task() if self.attempt else None
        self.task = drawn_task or folder.plan.tasks_by_name[planned.task_name]
        if result is None:
            shown = [earlier] if earlier else self.attempts
            result = episode_result(folder.plan, planned, shown)
            result.details.cause = cause_of(folder.plan, result, shown)
            result.damage = DamageFinder(folder).of_episode(
                planned, self.attempts, must_have_ended=self.run_has_finished
            )
        self.result = result
        if earlier and earlier.end and earlier.end.retried:  # No result counts such an attempt.
            result.outcome = Outcome.ENVIRONMENT_ERROR
            result.stop_reason = earlier.end.stop_reason
            result.error = earlier.end.detail

    @property
    def goal(self) -> str:
        return self.result.details.goal or self.task.goal or ""

    @property
    def run_has_finished(self) -> bool:
        return self.folder.status.state is RunState.FINISHED
