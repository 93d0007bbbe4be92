"""The result of comparing two runs, episode by episode."""

from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from green_service.records.causes import Cause, Parting
from green_service.records.result import Interval
from green_service.records.verdict import Outcome
from webassay.protocol import Usage

Metric = Literal["success", "strict", "cup"]
METRIC_NAMES: dict[Metric, str] = {"success": "Success", "strict": "Strict success", "cup": "CuP"}
Winner = Literal["a", "b"] | None
"""None when the data cannot tell."""


class Side(BaseModel):
    """One run's figures, over the paired episodes only."""

    run_id: str
    agent: str
    model: str
    score: int
    pass_rate: float
    strict_pass_rate: float
    cup_rate: float | None
    unpaired: int
    """Its episodes that have no partner, and so do not count."""
    steps: int
    agent_seconds: float
    environment_seconds: float
    usage: Usage


class Flip(BaseModel):
    """An episode that passed in one run and not in the other."""

    task_name: str
    seed: int
    repeat: int
    a: Outcome
    b: Outcome
    passed_in: Literal["a", "b"]
    """By the comparison's metric."""
    cause: Cause | None = None
    """That of the play which did not pass."""
    reason: str = ""
    """Its error, or what its first failed check or policy said."""
    parting: Parting | None = None


class PairedTest(BaseModel):
    """Whether B is better than A on these very tasks, by an exact test."""

    difference: float
    """B minus A, in points."""
    ci95: Interval
    p_value: float
    winner: Winner
    gained: int
    """The episodes that only B passed."""
    lost: int
    more_episodes: int | None
    """If the test is not significant, about how many more pairs would make it so."""
    conclusion: str


class DimensionTest(PairedTest):
    """The same, for keeping all of an episode's policies of one dimension."""

    dimension: str
    pairs: int
    a: float
    """The share of the pairs in which A kept them, from 0 to 100."""
    b: float


class RuleDifference(BaseModel):
    """An episode in which the agents broke different policies, with the ids of those."""

    task_name: str
    seed: int
    repeat: int
    a: list[str]
    b: list[str]


class Gate(BaseModel):
    """Whether B is free of a regression from A, as `--fail-on-regression` decides it."""

    passed: bool
    reason: str


class ChangedSetting(BaseModel):
    """Something other than the agent that differs between the runs, with its value in each."""

    setting: str
    a: JsonValue
    b: JsonValue


class Comparison(BaseModel):
    """The difference between two runs. `ci95` to `conclusion` are about tasks like these."""

    a: Side
    b: Side
    pairs: int
    tasks: int
    difference: float
    """B minus A, in points."""
    ci95: Interval
    p_value: float
    winner: Winner
    conclusion: str
    metric: Metric
    on_these_tasks: PairedTest
    cup: PairedTest | None = Field(default=None, exclude_if=lambda test: test is None)
    dimensions: list[DimensionTest]
    rule_differences: list[RuleDifference]
    gate: Gate
    flipped: list[Flip]
    settings_changed: list[ChangedSetting]
    warnings: list[str]
