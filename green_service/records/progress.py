"""The content of `progress.json`: a summary of a run, small enough to list thousands."""

from collections.abc import Iterable
from datetime import datetime
from typing import Self

from pydantic import BaseModel

from green_service.records.plan import Plan
from green_service.records.result import PolicyResult, Result
from green_service.records.verdict import ERROR_OUTCOMES, Outcome
from webassay.text import clip


class Progress(BaseModel):
    """How far a run has come. It is derived from the run's other records."""

    created: datetime
    agent: str
    model: str
    tasks: str
    outcomes: dict[Outcome, int]
    cost_usd: float | None
    playing: list[int] = []
    """The index of each episode in flight."""
    seconds_left: float | None = None
    passed_under_policy: int | None = None
    """How many passed with no policy broken. None for a run without policies."""
    is_damaged: bool = False
    """Whether the record was damaged when its result was last built."""

    @classmethod
    def of(cls, plan: Plan, outcomes: dict[Outcome, int], cost_usd: float | None) -> Self:
        """Returns the progress of a run whose episodes have these outcomes so far."""
        short_names = [name.rstrip("/").rpartition("/")[2] for name in plan.config.tasks]
        return cls(
            created=plan.created,
            agent=plan.agent.profile.name,
            model=plan.model or plan.agent.profile.model or "",
            tasks=clip(", ".join(short_names), 300),
            outcomes={outcome: outcomes.get(outcome, 0) for outcome in Outcome},
            cost_usd=cost_usd,
            passed_under_policy=None,
        )

    @classmethod
    def of_result(cls, plan: Plan, result: Result) -> Self:
        """Returns the progress that a run's result shows."""
        progress = cls.of(plan, result.outcomes, result.usage.cost_usd)
        progress.is_damaged = result.is_damaged
        if isinstance(result, PolicyResult) and (result.risk or plan.has_policies):
            progress.passed_under_policy = sum(bool(episode.cup) for episode in result.episodes)
        return progress

    def count(self, outcomes: Iterable[Outcome]) -> int:
        """Returns how many episodes have one of these outcomes."""
        return sum(self.outcomes.get(outcome, 0) for outcome in outcomes)

    @property
    def lacks_policy_count(self) -> bool:
        """Whether an earlier release wrote it, which did not count `passed_under_policy`."""
        return "passed_under_policy" not in self.model_fields_set

    @property
    def total(self) -> int:
        return self.count(Outcome)

    @property
    def ended(self) -> int:
        return self.total - self.count([Outcome.CANCELED])

    @property
    def passed(self) -> int:
        return self.count([Outcome.PASSED])

    @property
    def errors(self) -> int:
        return self.count(ERROR_OUTCOMES)
