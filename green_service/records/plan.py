"""A run's plan, fixed before its first episode, and its status, which changes."""

from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from green_service.records.config import Config
from green_service.records.judgement import JudgeSettings
from green_service.records.task import DEFAULT_ACTIONS, Engine, Task
from webassay.protocol import AgentProfile, Channel

FORMAT_VERSION = 1
EPISODE_SECONDS = 1800
INTERRUPTED = "It was interrupted."
CANCELED = "It was canceled."


class AgentRecord(BaseModel):
    """The agent under test. It holds no secret."""

    url: str | None = None
    """None for an agent that webassay starts itself."""
    bundled: dict[str, str] | None = None
    """The `webassay white` options that start that agent."""
    function: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """How the function or class was named. It is only shown, and is never loaded from here."""
    function_hash: str | None = Field(default=None, exclude_if=lambda digest: digest is None)
    """The SHA-256 of the file that held it."""
    profile: AgentProfile
    card: dict[str, JsonValue] = {}


class PlannedEpisode(BaseModel, frozen=True):
    """One play of a task with a seed. `index` is its place in the whole run, over all shards."""

    index: int
    task_name: str
    seed: int
    repeat: int


class Plan(BaseModel):
    """What a run will play, with which agent and settings. It is stored as `plan.json`."""

    format_version: int = FORMAT_VERSION
    run_id: str
    created: datetime
    a2a_task_id: str | None = None
    a2a_context_id: str | None = None
    config: Config
    agent: AgentRecord
    model: str | None
    """The result's label, unless the agent reports its model at each step."""
    observe: list[Channel]
    prompt_version: int = 1
    """Which text part its steps have. A resumed run keeps its own."""
    asks_for_html: bool = True
    """Whether the run or the agent's card named the HTML. If not, the text part may leave it out."""
    actions: list[str] | None
    """None means each task's published set."""
    engines: dict[str, Engine] = {}
    """Each task's engine, in a run whose `config` names none because its tasks differ in that."""
    versions: dict[str, str]
    warnings: list[str]
    tasks: list[Task]
    task_hashes: dict[str, str]
    """For a task that is drawn from the seed, each attempt's `task.json` holds the rest."""
    file_hashes: dict[str, str] | None = None
    """The content of each file that the tasks use, by path. None if the release kept none."""
    task_files: list[str] = []
    """The files that the tasks were read from."""
    credentials: dict[str, list[str]] = {}
    """The names of each task's credentials, never their values."""
    episodes: list[PlannedEpisode]
    judge: JudgeSettings | None = None
    """Set for a run that is judged as soon as it finishes."""

    @model_validator(mode="after")
    def _every_task_is_there(self) -> Self:
        if missing := {e.task_name for e in self.episodes} - {task.name for task in self.tasks}:
            raise ValueError(f"it plans episodes of {min(missing)!r}, and lacks that task")
        return self

    @cached_property
    def tasks_by_name(self) -> dict[str, Task]:
        return {task.name: task for task in self.tasks}

    @cached_property
    def has_policies(self) -> bool:
        """Whether a task has policies. Those that are drawn from a seed show only once it is played."""
        return any(task.policies for task in self.tasks)

    def engine(self, task: Task) -> Engine:
        """Returns the task's engine. A plan that names none is from before there was a choice."""
        return self.config.engine or self.engines.get(task.name, "browsergym")

    def is_published(self, task: Task) -> bool:
        """Returns whether a benchmark's own rules apply. A task that is data has none."""
        return self.config.protocol == "published" and not task.is_data

    def action_subsets(self, task: Task) -> list[str]:
        """Returns the subsets that the run, the agent's card or the task asks for.

        webassay's own are added only if nobody has named a list, so whoever does gets just that.
        """
        if self.actions or self.is_published(task):
            return self.actions or task.actions
        subsets = list(task.actions)
        if self.engine(task) == "native" and task.actions == DEFAULT_ACTIONS:
            subsets.append("download")
            if "screenshot" in self.observe and self.prompt_version > 1:
                subsets.append("gesture")
        if self.config.dialect:  # These models know only points.
            subsets += ["coord", "gesture"]
        return subsets

    def max_steps(self, task: Task) -> int:
        return self.config.max_steps or task.max_steps

    def episode_timeout(self, task: Task) -> float:
        return self.config.episode_timeout or task.episode_timeout or EPISODE_SECONDS


class RunState(StrEnum):
    """Whether a run is still going and, if not, how it ended."""

    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"
    CANCELED = "canceled"


class Status(BaseModel):
    """A run's state and the time that it has taken. It is stored as `status.json`."""

    state: RunState = RunState.RUNNING
    reason: str = ""
    """Why the run ended early."""
    seconds: float = 0
    """Wall time, summed over the first start and every resume."""
    was_damaged: bool = Field(False, exclude_if=lambda value: not value)
    """It has replaced a damaged status, so `seconds` may lack the time before that."""
    was_interrupted: bool = Field(False, exclude_if=lambda value: not value)
    """Its process was signalled or killed, so nothing in the run itself made it stop."""

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, fields: Any) -> Any:
        # Release 0.1.0 recorded an interruption only in these words.
        if isinstance(fields, dict) and fields.get("reason") == "It was interrupted.":
            return {"was_interrupted": True} | fields
        return fields
