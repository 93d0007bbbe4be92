"""The result of comparing two runs, episode by episode."""

from typing import Literal

from pydantic import BaseModel, JsonValue

from green_service.records.result import Interval
from green_service.records.verdict import Outcome
from webassay.protocol import Usage


class Side(BaseModel):
    """One run's figures, over the paired episodes only."""

    run_id: str
    agent: str
    model: str
    score: int
    pass_rate: float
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


class ChangedSetting(BaseModel):
    """Something other than the agent that differs between the runs, with its value in each."""

    setting: str
    a: JsonValue
    b: JsonValue


class Comparison(BaseModel):
    """The difference between two runs' pass rates, and whether it shows a winner."""

    a: Side
    b: Side
    pairs: int
    tasks: int
    difference: float
    """B minus A, in points."""
    ci95: Interval
    p_value: float
    winner: Literal["a", "b"] | None
    """None when the data cannot tell."""
    conclusion: str
    flipped: list[Flip]
    settings_changed: list[ChangedSetting]
    warnings: list[str]
