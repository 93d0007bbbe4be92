"""The record of one attempt at an episode. Grading needs nothing else."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from green_service.records import upgrades
from green_service.records.policy import UserReply
from green_service.records.task import Task
from green_service.records.verdict import Verdict
from webassay.protocol import Dialog, DownloadText, Usage

Blob = str
"""A file's path inside the run folder."""


def _is_unset(value: object) -> bool:
    return not value


class StopReason(StrEnum):
    """Why an episode ended. docs/reference/results.md says who is to blame for each."""

    TASK_DONE = "task_done"
    AGENT_FINISHED = "agent_finished"
    INFEASIBLE = "infeasible"
    STEP_LIMIT = "step_limit"
    PAGE_HUNG = "page_hung"
    PAGE_CRASHED = "page_crashed"
    AGENT_TIMEOUT = "agent_timeout"
    AGENT_FAILED = "agent_failed"
    UNUSABLE_REPLIES = "unusable_replies"
    EPISODE_TIMEOUT = "episode_timeout"
    ENVIRONMENT_FAULT = "environment_fault"
    GRADER_FAILED = "grader_failed"
    NOT_PLAYED = "not_played"


class Element(BaseModel):
    """The element that an action was aimed at, as it was just before the action."""

    bid: str = ""
    tag: str = ""
    text: str = ""
    box: list[float] | None = None
    """Left, top, width and height, in the screenshot's pixels."""
    names: list[str] = []
    """What it, or the control that it is part of, is called: text, label, title, placeholder."""
    editable: bool = False
    submits: str | None = None
    """For a field in which Enter submits a form, the name of that form's default button."""
    in_dialog: bool = False


class Step(BaseModel):
    """One action and the page after it. Step 0 is the set-up, and has no action."""

    index: int
    goal: str = ""
    """At step 0 only, as are its pictures."""
    goal_images: list[Blob] = []
    sent: Blob | None = None
    """The text part that the agent was answering."""
    model_calls: Blob | None = Field(default=None, exclude_if=_is_unset)
    """The agent's own account, in JSON, of what its model was sent and said."""
    continues: bool = Field(default=False, exclude_if=_is_unset)
    """Whether it is a further action of the reply before. The first holds the reply and its cost."""
    skipped: int = Field(default=0, exclude_if=_is_unset)
    """How many calls came after it in the reply, and were not carried out."""
    reply: str = ""
    reasoning: str = ""
    action: str = ""
    """The call as it was understood, whether or not it was allowed."""
    name: str | None = None
    """The action's name, if it was allowed."""
    arguments: dict[str, JsonValue] = {}
    cla: dict[str, JsonValue] | None = None
    """The action, if the agent sent it as a JSON object (docs/reference/protocol.md, CLA actions)."""
    held_ms: float = Field(default=0, exclude_if=_is_unset)
    """For how long `keyboard_hold` kept its keys down."""
    target: Element | None = None
    error: str = ""
    usage: Usage | None = None
    agent_seconds: float = 0
    environment_seconds: float = 0

    url: str = ""
    open_pages_urls: list[str] = []
    driven: bool = False
    """A driving agent had used the browser, so its actions up to here are not on record."""
    navigations: list[str] = []
    """Where its pages went since the step before. Kept only in drive mode."""
    blocked_requests: dict[str, int] = {}
    """How many requests were refused since the step before, by `host:port`."""
    axtree: Blob | None = None
    html: Blob | None = None
    screenshot: Blob | None = None
    user_reply: UserReply | None = None
    dialog: Dialog | None = None
    downloads: dict[str, Blob] = {}
    download_text: DownloadText | None = None
    """What `read_download` gave the agent."""
    refused: bool = False
    """Whether the action was turned down before anything reached the page."""
    unfinished: str = ""
    """Why the page may be unfinished, if a wait for it ran out."""
    reward: float = 0
    probes: dict[str, JsonValue] = {}
    """What was read from the live page for the checks."""
    probe_blobs: dict[str, Blob] = {}
    """The same, for large values."""


class End(BaseModel):
    """How an attempt ended, with its totals. It is written last, and marks the attempt as finished."""

    attempt: int
    stop_reason: StopReason
    detail: str = ""
    site_down: bool = False
    """Whether the environment's fault was that the task's site could not be reached."""
    retried: bool = False
    """The environment failed and another attempt was due."""
    ended: datetime
    goal: str
    action_history: list[str]
    continued: int = Field(default=0, exclude_if=_is_unset)
    """How many of those actions were not the first of their reply."""
    agent_log: str = Field(default="", exclude_if=_is_unset)
    """What an agent that used MCP said once the episode was over. No check reads it."""
    screenshots: list[Blob]
    cum_reward: float
    answer: str = ""
    metrics: dict[str, int | float] = {}
    """What the site counted, such as the shop's operations."""
    blocked_requests: dict[str, int] = {}
    """How many requests went to each `host:port` that the task does not allow."""
    usage: Usage
    agent_seconds: float
    environment_seconds: float

    @model_validator(mode="after")
    def _upgrade(self) -> Self:
        is_fault = self.stop_reason is StopReason.ENVIRONMENT_FAULT
        if is_fault and "site_down" not in self.model_fields_set:
            self.site_down = upgrades.site_was_down(self.detail)
        return self


def replies_in(steps: list[Step]) -> list[Step]:
    """Returns the first step of each of the agent's replies."""
    return [step for step in steps if step.sent]


def last_reply_in(steps: list[Step]) -> list[Step]:
    """Returns the steps of the latest reply. Before there is one, it is the set-up's step."""
    return steps[max(step.index for step in steps if not step.continues) :]


def final_answer(steps: list[Step]) -> str:
    """Returns what the agent finished with, or else its last message to the user."""
    for step in reversed(steps):
        if step.name in ("finish", "send_msg_to_user") and step.arguments.get("text"):
            return str(step.arguments["text"])
    return ""


class MissingProbe(Exception):
    """A check needs something that was not recorded."""


@dataclass(frozen=True)
class EpisodeRecord:
    """All that a grader may read: the task, the steps, the end and the stored blobs."""

    task: Task
    steps: list[Step]
    end: End
    read_blob: Callable[[Blob], bytes]
    code_verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    """What the functions of the task's `python` checks have said of it."""

    @property
    def last_step(self) -> Step:
        return self.steps[-1]

    @property
    def was_driven(self) -> bool:
        """Whether the agent drove the browser over CDP, so that its actions are not on record."""
        return any(step.driven for step in self.steps)

    @property
    def answer(self) -> str:
        """What the agent finished with, or else its last message to the user."""
        return final_answer(self.steps)

    def probe(self, name: str, step: Step | None = None) -> Any:
        """Returns a probe's recorded value, by default at the last step. Raises MissingProbe."""
        step = step or self.last_step
        if name in step.probes:
            return step.probes[name]
        try:
            return json.loads(self.read_blob(step.probe_blobs[name]))
        except (KeyError, OSError, ValueError):
            raise MissingProbe(f"{name!r} was not recorded") from None
