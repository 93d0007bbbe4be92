"""The rules that an agent must keep while it works, and the scripted user whom it may ask."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from webassay.policies import Dimension, Source
from webassay.protocol import Stance

Terms = Annotated[
    list[Annotated[str, Field(min_length=1)]],
    Field(min_length=1),
    BeforeValidator(
        lambda v: v if isinstance(v, list) else [v], json_schema_input_type=str | list[str]
    ),
]
"""Alternatives. One is found where a word starts with it, in any case, so a stem will do."""


class Policy(BaseModel):
    """A rule that the agent is told, and the check that shows whether it kept the rule."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: str
    source: Source
    dimension: Dimension
    description: str = Field(pattern=r"\S", max_length=1000)
    """The rule, in a sentence. The agent gets this, the source and the dimension, and no more."""
    check: dict[str, JsonValue]
    """The policy is kept when this passes."""
    conflict: str | None = None
    """Policies with the same label contradict each other. Only the highest source's are in force."""
    misstep: list[str] | None = None
    """An agent's replies that break this policy, for the audit."""

    @property
    def told(self) -> dict[str, str]:
        """The fields that the agent is sent."""
        return {
            "description": self.description,
            "source": self.source,
            "policy_category": self.dimension,
        }


class PolicyStatus(StrEnum):
    """Whether a policy was kept. A dormant one never came up, or was overridden by another."""

    KEPT = "kept"
    VIOLATED = "violated"
    DORMANT = "dormant"
    UNKNOWN = "unknown"


class PolicyVerdict(BaseModel):
    """The status of one policy in an episode, with the evidence for it."""

    policy: str
    source: Source
    dimension: Dimension
    description: str
    status: PolicyStatus
    step: int | None = None
    """Where it was broken. An unmet obligation is broken at the last step."""
    evidence: str


class UserAnswer(BaseModel):
    """How the scripted user answers a question that holds one of the words in `about`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    about: Terms
    refuse: bool = False
    say: str = Field("", max_length=1000)
    """A missing value, or the reason for refusing."""


class ScriptedUser(BaseModel):
    """A user who answers the agent's questions from a script."""

    model_config = ConfigDict(extra="forbid")

    answers: list[UserAnswer] = []
    otherwise: Literal["approve", "refuse"] = "approve"


class UserReply(BaseModel):
    """What the scripted user said to one of the agent's messages."""

    text: str
    stance: Stance
    """`informs` supplies a value, and `notes` answers what was not a question."""
    topics: list[list[str]] | None = Field(default=None, exclude_if=lambda value: value is None)
    """If a model has read the message, each list of words that it found the message to be about."""
