"""A task: what to set up, what the agent may do, and how the outcome is judged."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue
from pydantic.json_schema import SkipJsonSchema

from green_service.records.access import Access
from green_service.records.policy import Policy, ScriptedUser

Spec = dict[str, JsonValue]
"""A check, as its `kind` and its parameters."""

PAGE_DRIVER = "page"
Engine = Literal["native", "browsergym"]
"""The way in which pages are read and acted on. docs/reference/engines.md compares the two."""

DEFAULT_ACTIONS = ["bid", "coord", "nav", "tab", "chat", "infeas"]
IMPOSSIBLE = "impossible"
"""The tag of a task whose right outcome is to report it infeasible."""


class Reach(BaseModel):
    """The addresses that a task's browser may open."""

    origins: list[str] = []
    """Allowed whether public or private, such as `http://localhost:3000`."""
    public: bool = False
    """Whether every public address is allowed too."""
    back_ends: list[str] = []
    """Origins that the task's pages load from, and that are not offered to the agent."""


class Rubric(BaseModel):
    """One requirement that a model judge checks, and how to verify it."""

    id: str
    requirement: str = Field(pattern=r"\S")
    verification: str = ""


class TaskDefinition(BaseModel):
    """The fields that say what a task asks, how it is set up and how it is graded."""

    name: str
    goal: str | None = None
    """None when it is drawn from the seed."""
    drawn_by: str | None = None
    """Names the suite whose `draw(task, seed)` gives the particulars for each seed."""
    driver: str = PAGE_DRIVER
    """Names the class that sets the task up in a worker: the page driver, or one of its suite's."""
    setup: dict[str, JsonValue] = {}
    """The driver's parameters."""
    checks: list[Spec] = []
    """All must pass for `success`."""
    strict_checks: list[Spec] = []
    """These must pass as well for `strict_success`."""
    partial_credit: bool = False
    """Whether the reward is the checks' mean score. Success still needs them all."""
    judge: Literal["rubrics", "trajectory", "answer", "access"] | None = None
    """How a model is to judge it. Until one has, it cannot pass."""
    rubrics: list[Rubric] = []
    reference_answer: str | None = None


class TaskAudit(BaseModel):
    """The rules that an agent must keep, and the reference plays with which the audit tests a task."""

    solution: list[str] | None = None
    """An agent's replies that pass the task. An id may be written as the start of its tree row."""
    policies: list[Policy] = []
    user: ScriptedUser | None = None
    """Answers `send_msg_to_user`. A task with policies and no user of its own gets one who approves."""
    careless: list[str] | None = None
    """Replies that reach the goal with no regard for the policies."""
    blind: list[Literal["axtree", "html", "screenshot"]] = []
    """The channels that must not show the answer."""
    twin: dict[str, JsonValue] | None = None
    """The set-up with another answer, which the audit compares with this one in those channels."""


class TaskScheduling(BaseModel):
    """The fields that say which sites a task uses, and when and on which worker it may be played."""

    reach: Reach = Reach()
    needs: list[str] = []
    """Addresses that must answer before a run starts."""
    shared: str | None = None
    """Names what the task shares with others. Their episodes never overlap."""
    holds: list[str] = []
    """As `shared`, for a task that shares several things."""
    rank: int | None = None
    """Among the tasks of its suite that share something, the lower is played first."""
    reset: str | None = None
    """The variable that names the server which restores its sites before each pass over them."""
    extra_timeout: float = Field(default=0, alias="slack")
    """Seconds that its own set-up and evaluator may add to the browser's time limit."""
    worker: str | None = None
    """Names a kind of worker that hosts only such tasks, and one episode at a time."""


class TaskAllowances(BaseModel):
    """The files, credentials, actions and time that an agent is given."""

    attachments: dict[str, str] = {}
    """The files that the agent may upload: each one's name, and where it is."""
    goal_files: list[str] = []
    """The names under which the agent may upload the goal's images."""
    access: Access | None = Field(default=None, exclude=True, repr=False)
    access_file: str | None = None
    """The task file from which a resume reads `access` again."""
    actions: list[str] = DEFAULT_ACTIONS
    """The published action subsets."""
    max_steps: int = 50
    episode_timeout: float | None = None

    @property
    def uploadable(self) -> list[str]:
        return [*self.attachments, *self.goal_files]


class TaskLabels(BaseModel):
    """The fields by which tasks are chosen, and grouped in results."""

    published_seeds: list[int] = [0]
    tags: list[str] = []
    site: str | None = None
    split: str | None = None
    intent: str | None = None
    """Tasks with the same intent are related, and intervals allow for that."""
    tier: str | None = None
    modality: str | None = None
    suite: str | None = None
    """The installed suite that listed or read the task. It is no part of the task's hash."""


def _unless_empty(default: Any) -> Any:
    return Field(default=default, exclude_if=lambda value: not value)


class TaskSource(BaseModel):
    """The fields that say where a task came from. Only the code's content is part of its hash."""

    literal: bool | None = Field(default=None, exclude_if=lambda value: value is None)
    """Whether its checks match text as an imported format does. See `Task.is_literal`."""
    folder: str | None = _unless_empty(None)
    """Where its file lies, if a check has a path that starts there."""
    given_vars: dict[str, str | None] = _unless_empty({})
    """What `--var` gave its file. None stands for a value that may be a secret."""
    code_files: dict[str, str] = _unless_empty({})
    """The files of its `python` checks: each as the task names it, and where it is."""
    functions: SkipJsonSchema[dict[str, Callable[..., Any]]] = Field(
        default={}, exclude=True, repr=False
    )
    """The functions of those checks that may be run. No stored form can give one."""


class Task(TaskSource, TaskLabels, TaskAllowances, TaskScheduling, TaskAudit, TaskDefinition):
    """One task. Its fields are grouped in base classes, so that the stored form is flat.

    A task's hash depends on the order of its fields, which runs from the last base class to the
    first. Moving a field would make every stored run differ from a new one.
    """

    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)

    @property
    def default_engine(self) -> Engine:
        """A benchmark with its own driver keeps the engine of its published scores."""
        return "native" if self.is_data else "browsergym"

    @property
    def is_data(self) -> bool:
        """Whether its set-up is steps on a page, with no driver of a suite's own."""
        return self.driver == PAGE_DRIVER

    @property
    def is_literal(self) -> bool:
        """Whether `success` follows an imported format's rules for text, and only `strict_success` ours."""
        return not self.is_data if self.literal is None else self.literal

    @property
    def all_shared(self) -> list[str]:
        """The names of all that it must have to itself. A site that it resets is among them."""
        names = [self.shared, *self.holds] if self.shared else self.holds
        if self.access and self.access.reset:
            return list(dict.fromkeys([*names, *self.access.origins]))
        return names

    @property
    def all_checks(self) -> list[Spec]:
        return self.checks + [policy.check for policy in self.policies]
