"""The records of what a model judge, or a person, said about an attempt. None is ever replaced."""

from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from green_service.records.episode import Blob
from green_service.records.verdict import Verdict
from webassay.models.defaults import Role, default_model
from webassay.protocol import Usage
from webassay.settings import Seconds, Section, Setting, SettingsGroup
from webassay.text import counted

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


_judge = partial(Setting, Section.JUDGE)


class JudgeSettings(SettingsGroup, frozen=True, extra="forbid"):
    """The judge's settings, as a plan records them. The key is not among them."""

    prefix = "judge_"

    model: Annotated[
        str, Field(min_length=1, max_length=200), _judge("Judge's model", "The judge's model.")
    ] = default_model(Role.JUDGE)
    base_url: Annotated[
        str | None,
        Field(max_length=2000, repr=False),
        _judge("Judge's endpoint", "Its OpenAI-compatible endpoint.", "OPENAI_BASE_URL"),
    ] = None
    mode: Annotated[
        Literal["single", "agent"],
        _judge("Judge's mode", "For rubrics: single (one request) or agent (with tools)."),
    ] = "single"
    images: Annotated[
        int,
        Field(ge=0, le=50),
        _judge("Most screenshots", "Screenshots in a request, up to 50; 0 for a text model."),
    ] = 12
    concurrency: Annotated[
        int, Field(ge=1, le=256), _judge("Requests at once", "Requests in flight, up to 256.")
    ] = 8
    timeout: Annotated[
        Seconds, _judge("Seconds for a verdict", "Seconds for one answer, retries included.")
    ] = 120


class JudgingStatus(BaseModel):
    """How far the latest judging has come. It counts verdicts: one for each rubric."""

    state: Literal["running", "finished", "stopped"] = "running"
    reason: str = ""
    """Why it ended early."""
    was_canceled: bool = Field(False, exclude_if=lambda value: not value)
    """Whether the A2A caller ended it."""
    notices: list[str] = []
    """What had to be changed to suit the endpoint, such as a default model that it lacks."""
    total: int
    done: int = 0
    errors: int = 0
    """Those among the done that were left undecided."""

    @property
    def stop_message(self) -> str:
        """Says that the judging stopped early, and why. It is empty if it did not."""
        if not self.reason:
            return ""
        return (
            f"Judging stopped after {self.done} of {counted(self.total, 'verdict')}. {self.reason}"
        )
