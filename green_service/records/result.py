"""The result object. It is derived from a run's records."""

from pydantic import BaseModel

from green_service.records.episode import StopReason
from green_service.records.plan import RunState
from green_service.records.verdict import Outcome, Verdict
from webassay.protocol import Usage


class Details(BaseModel):
    cum_reward: float = 0
    n_steps: int = 0
    action_history: list[str] = []
    screenshots: list[str] = []
    """Paths inside the run folder."""
    goal: str = ""
    answer: str = ""
    metrics: dict[str, int | float] = {}
    verdicts: list[Verdict] = []
    usage: Usage = Usage()
    agent_seconds: float = 0
    environment_seconds: float = 0


class EpisodeResult(BaseModel):
    task_name: str
    seed: int
    repeat: int
    outcome: Outcome = Outcome.CANCELED
    stop_reason: StopReason = StopReason.NOT_PLAYED
    success: bool = False
    strict_success: bool = False
    reward: float = 0
    steps: int = 0
    max_steps: int
    model: str
    attempts: int = 0
    error: str = ""
    details: Details = Details()


class Result(BaseModel):
    schema_version: int = 1
    run_id: str
    state: RunState
    reason: str
    """Why the run ended early, if it did."""
    agent: str
    model: str
    score: int
    max_score: int
    pass_rate: float
    strict_pass_rate: float
    pass_rate_ci95: tuple[float, float]
    time_used: float
    usage: Usage
    """Summed over every attempt, since each one was paid for."""
    warnings: list[str]
    outcomes: dict[Outcome, int]
    episodes: list[EpisodeResult]
