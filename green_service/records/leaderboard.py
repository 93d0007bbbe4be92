"""Several runs, ranked on the episodes that all of them played."""

from pydantic import BaseModel

from green_service.records.comparison import Metric
from green_service.records.result import Interval
from webassay.protocol import NO_MODEL, Usage


class Row(BaseModel):
    """One run's figures, over the common episodes only."""

    run_id: str
    agent: str
    model: str
    rank: int
    """One more than the number of runs shown to be better, and no less than the row above."""
    beaten_by: list[str]
    score: int
    pass_rate: float
    pass_rate_ci95: Interval
    strict_pass_rate: float
    strict_pass_rate_ci95: Interval
    cup_rate: float | None
    cup_rate_ci95: Interval | None
    cost_usd: float | None
    usage: Usage
    seconds: float
    steps: int

    @property
    def label(self) -> str:
        """The shortest name that a person would know it by."""
        return self.agent if self.model.startswith((NO_MODEL, "unknown")) else self.model

    def rate_by(self, metric: Metric) -> tuple[float, Interval]:
        """Returns its rate by a metric, and that rate's interval."""
        if metric == "strict":
            return self.strict_pass_rate, self.strict_pass_rate_ci95
        if metric == "cup" and self.cup_rate is not None and self.cup_rate_ci95:
            return self.cup_rate, self.cup_rate_ci95
        return self.pass_rate, self.pass_rate_ci95


class TaskRow(BaseModel):
    """How each run did on one task."""

    task_name: str
    episodes: int
    passed: list[int]
    """In the order of the rows."""


class Leaderboard(BaseModel):
    """The runs, best first."""

    metric: Metric
    episodes: int
    """How many episodes every run played."""
    rows: list[Row]
    tasks: list[TaskRow]
    warnings: list[str]
