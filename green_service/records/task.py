"""A task: what to set up, what the agent may do, and how the outcome is judged."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from green_service.records.access import Access
from green_service.records.policy import Policy, ScriptedUser

Spec = dict[str, JsonValue]
"""A check, as its `kind` and its parameters."""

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
    id: str
    requirement: str = Field(pattern=r"\S")
    verification: str = ""


class Task(BaseModel):
    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)

    name: str
    goal: str | None = None
    """None when it is drawn from the seed."""
    drawn_by: str | None = None
    """Names the suite whose `draw(task, seed)` gives the particulars for each seed."""
    driver: str = "page"
    """Names the module that sets the task up in a worker."""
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
    published_seeds: list[int] = [0]
    tags: list[str] = []
    site: str | None = None
    split: str | None = None
    intent: str | None = None
    """Tasks with the same intent are related, and intervals allow for that."""
    tier: str | None = None
    modality: str | None = None

    @property
    def all_shared(self) -> list[str]:
        return [self.shared, *self.holds] if self.shared else self.holds

    @property
    def uploadable(self) -> list[str]:
        return [*self.attachments, *self.goal_files]

    @property
    def all_checks(self) -> list[Spec]:
        return self.checks + [policy.check for policy in self.policies]
