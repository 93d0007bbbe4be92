"""A task: what to set up, what the agent may do, and how the outcome is judged."""

from pydantic import BaseModel, JsonValue

Spec = dict[str, JsonValue]
"""A check, as its `kind` and its parameters."""


class Reach(BaseModel):
    """The addresses that a task's browser may open."""

    origins: list[str] = []
    """Allowed whether public or private, such as `http://localhost:3000`."""
    public: bool = False
    """Whether every public address is allowed too."""


class Task(BaseModel):
    name: str
    goal: str | None = None
    """None when the page draws the goal from the seed."""
    driver: str
    """Names the module that sets the task up in a worker."""
    setup: dict[str, JsonValue] = {}
    """The driver's parameters."""
    checks: list[Spec] = []
    """All must pass for `success`."""
    strict_checks: list[Spec] = []
    """These must pass as well for `strict_success`."""
    reach: Reach = Reach()
    needs: list[str] = []
    """Addresses that must answer before a run starts."""
    attachments: dict[str, str] = {}
    """The files that the agent may upload: each one's name, and where it is."""
    actions: list[str]
    """The published action subsets."""
    max_steps: int = 50
    published_seeds: list[int] = [0]
    tags: list[str] = []
    site: str | None = None
    split: str | None = None
