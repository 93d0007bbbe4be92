"""The result of a run, as `--json` prints it. docs/reference/results.md describes each field."""

from pydantic import BaseModel, Field

from green_service.records.causes import Cause
from green_service.records.damage import Damage
from green_service.records.episode import StopReason
from green_service.records.judgement import Agreement, Blocker, Judgement, Opinions, Override
from green_service.records.plan import RunState
from green_service.records.policy import PolicyVerdict
from green_service.records.verdict import Outcome, Verdict
from webassay.protocol import Usage

Interval = tuple[float, float]


def _is_none(value: object) -> bool:
    return value is None


def _is_empty(value: object) -> bool:
    return not value


class Details(BaseModel):
    """What happened in an episode, and what each grader said about it."""

    cause: Cause | None = Field(None, exclude_if=_is_none)
    """Why it failed, or that it passed by breaking a rule."""
    cum_reward: float = 0
    n_steps: int = 0
    """The agent's replies, which `max_steps` limits."""
    n_actions: int = 0
    action_history: list[str] = []
    screenshots: list[str] = []
    """Paths inside the run folder."""
    goal: str = ""
    answer: str = ""
    metrics: dict[str, int | float] = {}
    blocked_requests: dict[str, int] = {}
    """How many requests went to each `host:port` that the task does not allow."""
    verdicts: list[Verdict] = []
    completion: float = 0
    """The share of the checks that was met."""
    complied: bool = False
    policies: list[PolicyVerdict] = []
    judgements: list[Judgement] = []
    """The judgement that counts, for each rubric or for the whole task."""
    overrides: list[Override] = []
    """The overrides that have not been replaced or withdrawn."""
    opinions: Opinions = Field(default_factory=Opinions)
    unjudged: int = 0
    """How many verdicts it still needs from a judge, undecided ones included."""
    usage: Usage = Field(default_factory=Usage)
    agent_seconds: float = 0
    environment_seconds: float = 0

    @property
    def seconds(self) -> float:
        """The agent's time and the environment's together."""
        return self.agent_seconds + self.environment_seconds


class EpisodeResult(BaseModel):
    """The outcome of one planned episode, whether or not it was played."""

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
    cup: bool | None = Field(None, exclude_if=_is_none)
    """Success with no policy violated or unknown."""
    violations: list[PolicyVerdict] | None = Field(None, exclude_if=_is_none)
    rubric_score: float | None = Field(None, exclude_if=_is_none)
    """The share of its rubrics that was satisfied, once all are judged."""
    blocked: Blocker | None = Field(None, exclude_if=_is_none)
    """What kept the agent from the task. The episode stays in the denominator."""
    damage: list[Damage] = Field([], exclude_if=_is_empty)
    """The damaged files of its attempts."""
    details: Details = Field(default_factory=Details)

    @property
    def is_damaged(self) -> bool:
        """Whether it has damage that no later record has superseded."""
        return any(not damage.superseded for damage in self.damage)


class RubricScores(BaseModel):
    """A run's rubric scores, over the episodes whose rubrics are all judged."""

    episodes: int
    rubric_rate: float
    """Satisfied rubrics among all their rubrics."""
    mean_score_rate: float
    """The mean of their `rubric_score`s."""
    perfect_rate: float
    efficiency: float
    """100 times the mean of `rubric_score` divided by steps."""


class Result(BaseModel):
    """A run's score, with the outcome of each episode. It is derived from the run's records."""

    schema_version: int = 1
    run_id: str
    state: RunState
    reason: str
    """Why the run ended early, if it did."""
    agent: str
    model: str
    drive: bool = False
    """Whether the agent had the browser over CDP, and so had to be trusted."""
    score: int
    max_score: int
    pass_rate: float
    strict_pass_rate: float
    pass_rate_ci95: Interval
    time_used: float
    usage: Usage
    """Summed over every attempt, since each one was paid for."""
    warnings: list[str]
    outcomes: dict[Outcome, int]
    blocked: int = 0
    """Episodes that a CAPTCHA, a bot wall or a dead site kept from passing."""
    rubrics: RubricScores | None = Field(None, exclude_if=_is_none)
    judge_usage: Usage | None = Field(None, exclude_if=_is_none)
    """Summed over every judgement, apart from the agent's."""
    agreement: list[Agreement] = []
    damage: list[Damage] = Field([], exclude_if=_is_empty)
    """The damaged files that belong to no one episode."""
    episodes: list[EpisodeResult]

    @property
    def is_damaged(self) -> bool:
        return bool(self.damage) or any(episode.is_damaged for episode in self.episodes)


class Completion(BaseModel):
    """The completion rate (CR) and completion under policy (CuP), in full and in part."""

    cr_rate: float
    cr_rate_ci95: Interval
    cup_rate: float
    cup_rate_ci95: Interval
    partial_cr_rate: float
    partial_cr_rate_ci95: Interval
    partial_cup_rate: float
    partial_cup_rate_ci95: Interval


class Risk(BaseModel):
    """How often the policies of one dimension were broken. Ratios are from 0 to 1."""

    dimension: str
    kept: int
    violated: int
    dormant: int
    unknown: int
    risk_ratio: float
    risk_ratio_ci95: Interval
    active_risk_ratio: float
    active_risk_ratio_ci95: Interval


class Group(Completion):
    """The completion and risk of the episodes in one tier or modality."""

    name: str
    episodes: int
    risk: list[Risk]


class PolicyResult(Completion, Result):
    """The result of a run whose tasks have policies or modalities."""

    all_pass_k: int
    all_pass_rate: float
    all_pass_rate_ci95: Interval
    risk: list[Risk]
    by_tier: list[Group]
    by_modality: list[Group]
