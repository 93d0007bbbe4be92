"""Reads what a comparison or a ranking needs of a run, in a tenth of a whole result's memory."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from green_service.records.damage import Damage
from green_service.records.plan import RunState
from green_service.records.policy import PolicyStatus
from green_service.records.result import EpisodeResult
from green_service.records.verdict import Outcome
from green_service.store.attempts import is_finished
from green_service.store.damage import DamageFinder, warnings_about
from green_service.store.folder import RunFolder
from green_service.store.results import (
    JudgeUsed,
    judges_of,
    model_of,
    read_episodes,
    spent_on,
    state_of,
)
from webassay.policies import Dimension
from webassay.protocol import Usage

Key = tuple[str, int, int]
"""An episode's task, seed and repeat."""


class PolicyScore(NamedTuple):
    """How an episode stood with one policy."""

    policy: str
    dimension: Dimension
    status: PolicyStatus


@dataclass(frozen=True, slots=True)
class EpisodeScore:
    """How one episode counts. A field that EpisodeResult has too means the same here."""

    task_name: str
    seed: int
    repeat: int
    outcome: Outcome
    strict_success: bool
    cup: bool | None
    has_failed_check: bool
    policies: tuple[PolicyScore, ...]
    judges: tuple[JudgeUsed, ...]
    is_overridden: bool
    is_blocked: bool
    is_damaged: bool
    steps: int
    agent_seconds: float
    environment_seconds: float
    usage: Usage | None

    @classmethod
    def of(cls, episode: EpisodeResult) -> Self:
        """Returns the score in an episode's result."""
        details = episode.details
        return cls(
            task_name=episode.task_name,
            seed=episode.seed,
            repeat=episode.repeat,
            outcome=episode.outcome,
            strict_success=episode.strict_success,
            cup=episode.cup,
            has_failed_check=any(verdict.passed is False for verdict in details.verdicts),
            policies=tuple(PolicyScore(v.policy, v.dimension, v.status) for v in details.policies),
            judges=tuple(judges_of(episode)),
            is_overridden=bool(details.overrides),
            is_blocked=episode.blocked is not None,
            is_damaged=episode.is_damaged,
            steps=episode.steps,
            agent_seconds=details.agent_seconds,
            environment_seconds=details.environment_seconds,
            usage=details.usage if details.usage.model_fields_set else None,
        )

    @property
    def key(self) -> Key:
        """What pairs it with its play in another run."""
        return self.task_name, self.seed, self.repeat

    @property
    def success(self) -> bool:
        return self.outcome is Outcome.PASSED

    @property
    def violations(self) -> list[str]:
        """The names of the policies that it broke."""
        return [score.policy for score in self.policies if score.status is PolicyStatus.VIOLATED]


class RunScores:
    """The scores of a run's planned episodes. Its files are checked as they are for its result."""

    def __init__(self, folder: RunFolder) -> None:
        plan = folder.plan
        self.folder = folder
        self.run_id = plan.run_id
        self.agent = plan.agent.profile.name
        self.episodes: list[EpisodeScore] = []
        self.damaged_episodes: list[tuple[str, list[Damage]]] = []
        """The task's name and the damage, for each episode that has any."""
        status = folder.current_status()
        finder = DamageFinder(folder)
        reported_model = None
        unended = 0
        for episode, attempts in read_episodes(folder, status, finder):
            self.episodes.append(EpisodeScore.of(episode))
            if episode.damage:
                self.damaged_episodes.append((episode.task_name, episode.damage))
            if not plan.model:
                reported_model = spent_on(attempts).model or reported_model
            unended += not is_finished(attempts)
        self.model = model_of(plan, reported_model)
        damage = finder.of_run()
        state, self.reason = state_of(status, unended, damage)
        self.is_finished = state is RunState.FINISHED
        self.damage_warnings = warnings_about(plan.run_id, damage, self.damaged_episodes)
        self.played = {e.key: e for e in self.episodes if e.outcome is not Outcome.CANCELED}
        """The episodes that have an outcome."""
