"""What green and an agent say to each other at each step."""

from collections.abc import Iterable
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, Field

PROTOCOL: Final = "webassay/1"
EXTENSION_URI = "urn:webassay:agent:1"
NO_MODEL = "no model"
"""An agent that uses no model starts its `model` label with these words."""

MAX_CDP_BYTES = 100_000_000
"""Of one message from a driving agent."""

Channel = Literal["axtree", "html", "screenshot", "som", "raw"]


def _is_none(value: object) -> bool:
    return value is None


def goal_image_name(index: int) -> str:
    return f"goal-{index + 1}.png"


class ChatMessage(BaseModel):
    role: str
    """`user`, `assistant` or `infeasible`."""
    message: str


class Dialog(BaseModel):
    type: str
    """`alert`, `confirm`, `prompt` or `beforeunload`."""
    message: str


class Observation(BaseModel):
    """Everything that an agent is told at one step."""

    protocol: Literal["webassay/1"] = PROTOCOL
    episode_id: str = ""
    """Opaque. It is also the A2A context id."""
    benchmark: str | None = Field(default=None, exclude_if=_is_none)
    """Only on BrowserGym's own benchmarks: its name for this one, such as `miniwob`."""
    step: int = 0
    """Counts from 0."""
    max_steps: int = 1
    goal: str
    policies: list[dict[str, str]] = []
    """Rules to keep, each with its `description`, `source` and `policy_category`."""
    chat_messages: list[ChatMessage] = []
    url: str = ""
    open_pages_urls: list[str] = []
    open_pages_titles: list[str] = []
    active_page_index: int = 0
    axtree_txt: str = ""
    """The accessibility tree, a row for each node: `[12] button 'Submit'`."""
    pruned_html: str = ""
    """The page without scripts and styles. An element's id is its `bid` attribute."""
    focused_element_bid: str = ""
    last_action: str = ""
    last_action_error: str = ""
    actions: list[str] = []
    """The names of the actions allowed at this step."""
    dialog: Dialog | None = None
    """An open dialog. The page cannot be read then, so its fields repeat the previous step's."""
    downloads: list[str] = []
    """Names of the files downloaded so far."""
    attachments: list[str] = []
    """Names of the files that may be uploaded."""
    cdp_url: str | None = Field(default=None, exclude_if=_is_none)
    """Only in drive mode: the DevTools endpoint of the episode's browser."""
    seconds: float | None = Field(default=None, gt=0, le=86_400, exclude_if=_is_none)
    """Only in drive mode: how long the agent has."""

    files: dict[str, bytes] = Field(default={}, exclude=True, repr=False)
    """Only in drive mode: the attachments, by name."""
    goal_images: list[bytes] = Field(default=[], exclude=True, repr=False)
    """PNGs that are part of the goal."""
    screenshot: bytes | None = Field(default=None, exclude=True, repr=False)
    """PNG. Coordinate actions use its pixels."""
    som: bytes | None = Field(default=None, exclude=True, repr=False)
    """The screenshot with elements boxed and labelled with their ids."""
    raw: bytes | None = Field(default=None, exclude=True, repr=False)
    """JSON: `axtree_object`, `dom_object`, `extra_element_properties` and `goal_object`."""


Tokens = Annotated[int, Field(ge=0)]


class Usage(BaseModel):
    """What a model call cost. None means unknown, not zero."""

    model: str | None = Field(default=None, max_length=200)
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cost_usd: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    @classmethod
    def total(cls, usages: Iterable["Usage | None"]) -> "Usage":
        """The sum of what was reported, under the last model named."""
        known = [usage for usage in usages if usage]

        def add(field: str) -> Any:
            values = [value for usage in known if (value := getattr(usage, field)) is not None]
            return sum(values) if values else None

        return cls(
            model=next((usage.model for usage in reversed(known) if usage.model), None),
            **{field: add(field) for field in ("input_tokens", "output_tokens", "cost_usd")},
        )


class Reply(BaseModel):
    """An agent's answer to one observation."""

    action: str
    """One call, such as `click('12')`."""
    reasoning: str = ""
    usage: Usage | None = None
    error: str | None = Field(default=None, exclude_if=_is_none)
    """Only in drive mode: why the agent failed. Its reasoning and usage are kept all the same."""


class AgentProfile(BaseModel):
    """What an agent's card says about it."""

    name: str = "Web agent"
    description: str = "Answers each page observation with one browser action."
    observe: list[Channel] | None = None
    """What it wants to see. None leaves the choice to green."""
    actions: list[str] | None = None
    """The action subsets that it wants. None leaves the choice to the benchmark."""
    model: str | None = Field(default=None, max_length=200)
    """A label for results."""
    drive: bool | None = None
    """Whether it drives the browser itself, over CDP, and answers once."""
    max_raw_bytes: int | None = Field(default=None, ge=1, le=1_000_000_000, exclude_if=_is_none)
    """It takes a raw page that is too large for a message as `raw.json.gz`, up to this size."""
