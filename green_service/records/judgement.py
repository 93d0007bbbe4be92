"""The records of what a model judge, or a person, said about an attempt. None is ever replaced."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from green_service.records.episode import Blob
from green_service.records.verdict import Verdict
from webassay.models.defaults import Role, default_model
from webassay.protocol import Usage

Blocker = Literal["captcha", "antibot", "site_down"]


class Turn(BaseModel):
    """One message between webassay and the judge."""

    role: str
    text: str
    images: list[Blob] = []


class Judgement(BaseModel):
    """A model judge's verdict on one rubric, or on the whole task."""

    judged: datetime
    rubric: str | None = None
    """Its id. None for a verdict on the whole task."""
    verdict: Verdict
    """Undecided after an outage or an unusable reply. Its reason is the judge's reasoning."""
    confidence: float | None = None
    """From 0 to 10, as the judge gave it. No score depends on it."""
    blocked: Blocker | None = None
    model: str
    model_is_default: bool = False
    """Nobody named the model: it was the first default that the endpoint served."""
    mode: str
    prompt_version: str
    usage: Usage = Usage()
    seconds: float = 0
    transcript: Blob | None = None
    """A JSON list of Turns."""


class Override(BaseModel):
    """A person's verdict on one rubric or on the whole episode, or its withdrawal."""

    made: datetime
    rubric: str | None = None
    """None for the whole episode."""
    passed: bool | None
    """None withdraws the earlier override."""
    note: str


class Opinions(BaseModel):
    """Whether the episode passed, by each grader on its own. None where it has no say."""

    checks: bool | None = None
    judge: bool | None = None
    override: bool | None = None


class Agreement(BaseModel):
    """How often two kinds of grader gave the same verdict."""

    between: tuple[str, str]
    """Two of the names in Opinions."""
    episodes: int
    """Those on which both have a say."""
    agreement_rate: float
    kappa: float | None
    """Cohen's. None when both always say the same one thing."""


class JudgeSettings(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    """Each is the flag `--judge-<name>`. The key is not among them."""

    model: str = Field(default_model(Role.JUDGE), min_length=1, max_length=200)
    base_url: str | None = Field(None, max_length=2000, repr=False)
    mode: Literal["single", "agent"] = "single"
    """How rubrics are judged."""
    images: int = Field(12, ge=0, le=50)
    """The most screenshots in one request."""
    concurrency: int = Field(8, ge=1, le=256)
    timeout: float = Field(120, gt=0, le=86_400)
    """Seconds for one answer, retries included."""


class JudgingStatus(BaseModel):
    """How far the latest judging has come. It counts verdicts: one for each rubric."""

    state: Literal["running", "finished", "stopped"] = "running"
    reason: str = ""
    """Why it ended early."""
    notices: list[str] = []
    """What had to be changed to suit the endpoint, such as a default model that it lacks."""
    total: int
    done: int = 0
    errors: int = 0
    """Those among the done that were left undecided."""
