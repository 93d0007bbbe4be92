"""Defines the messages that green and an agent exchange at each step, and the agent's profile."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Final, Literal, get_args

from pydantic import AfterValidator, BaseModel, Field, JsonValue, model_validator

from webassay.text import encodable

PROTOCOL: Final = "webassay/1"
EXTENSION_URI = "urn:webassay:agent:1"
CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
"""Where an agent serves its card: the present address, and then the older one."""
NO_MODEL = "no model"
"""An agent that uses no model starts its `model` label with these words."""

MODEL_CALLS_KEY = "model_calls"
"""The only key of the reply's part that records what the agent's model was sent and said."""

MAX_CDP_BYTES = 100_000_000
"""The largest CDP message that a driving agent may send."""

NAME_CAP = 200
"""The most characters that are sent of a title or a file's name."""

Channel = Literal["axtree", "html", "screenshot", "som", "raw"]
Dialect = Literal["openai", "anthropic", "gemini", "qwen", "ui-tars"]
"""A model family whose own names and coordinates a reply may use."""
Stance = Literal["approves", "refuses", "informs", "notes"]
MAX_BATCH = 50


def _is_window_size(text: str) -> str:
    written = re.fullmatch(r"\s*([0-9]{3,4})\s*[xX\u00d7]\s*([0-9]{3,4})\s*", text)
    if not written or not all(200 <= int(side) <= 4096 for side in written.groups()):
        raise ValueError("must be a width and a height from 200 to 4096, such as 1440x900")
    return f"{int(written[1])}x{int(written[2])}"


WindowSize = Annotated[str, AfterValidator(_is_window_size)]
"""The size of the screenshots, such as `1440x900`."""


def _is_none(value: object) -> bool:
    return value is None


def goal_image_name(index: int) -> str:
    """Returns the file name under which one of the goal's images is sent, counting from 0."""
    return f"goal-{index + 1}.png"


def zoom_name(index: int) -> str:
    """Returns the file name under which an enlargement is sent, counting from 0."""
    return f"zoom-{index + 1}.png"


class ChatMessage(BaseModel):
    """One message in the chat between the user and the agent."""

    role: str
    """`user`, `assistant` or `infeasible`."""
    message: str


class Dialog(BaseModel):
    """A JavaScript dialog that the page has opened."""

    type: str
    """`alert`, `confirm`, `prompt` or `beforeunload`."""
    message: str


class Viewport(BaseModel):
    """The part of the page that is on screen, in the screenshot's pixels."""

    width: int
    height: int
    scroll_x: int
    scroll_y: int
    page_width: int
    page_height: int


class DownloadText(BaseModel):
    """One part of the text of a downloaded file."""

    name: str
    part: int
    """Counts from 1."""
    parts: int
    text: str


class Observation(BaseModel):
    """Everything that an agent is told at one step."""

    protocol: Literal["webassay/1"] = PROTOCOL
    episode_id: str = ""
    """An opaque id, which is also the A2A context id."""
    benchmark: str | None = Field(default=None, exclude_if=_is_none)
    """Only on BrowserGym's own benchmarks: its name for this one, such as `miniwob`."""
    step: int = 0
    """Counts from 0."""
    max_steps: int = 1
    max_batch: int = Field(default=1, ge=1, exclude_if=lambda most: most == 1)
    """How many actions one reply may hold."""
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
    viewport: Viewport | None = Field(default=None, exclude_if=_is_none)
    """Only on the native engine."""
    last_action: str = ""
    last_action_error: str = ""
    skipped_actions: int = Field(default=0, ge=0, exclude_if=lambda count: not count)
    """How many actions at the end of the last reply did not run, after an error or a question."""
    user_stance: Stance | None = Field(default=None, exclude_if=_is_none)
    """Only if the user has just answered a message: what their answer amounts to."""
    actions: list[str] = []
    """The names of the actions allowed at this step."""
    dialog: Dialog | None = None
    """An open dialog. The page cannot be read then, so its fields repeat the previous step's."""
    unfinished: str = Field(default="", exclude_if=lambda notice: not notice)
    """Only if a wait for the page ran out: a sentence on why the page may be unfinished."""
    downloads: list[str] = []
    """Names of the files downloaded so far."""
    download_text: DownloadText | None = Field(default=None, exclude_if=_is_none)
    """Only straight after `read_download`: what it read."""
    attachments: list[str] = []
    """Names of the files that may be uploaded."""
    cdp_url: str | None = Field(default=None, exclude_if=_is_none)
    """Only in drive mode: the DevTools endpoint of the episode's browser."""
    mcp_url: str | None = Field(default=None, exclude_if=_is_none)
    """Only in MCP mode: the endpoint whose tools are the episode's actions."""
    seconds: float | None = Field(default=None, gt=0, le=86_400, exclude_if=_is_none)
    """Only in those two modes: how long the agent has."""

    files: dict[str, bytes] = Field(default={}, exclude=True, repr=False)
    """Only in drive mode: the attachments, by name."""
    goal_images: list[bytes] = Field(default=[], exclude=True, repr=False)
    """PNGs that are part of the goal."""
    screenshot: bytes | None = Field(default=None, exclude=True, repr=False)
    """PNG. Coordinate actions use its pixels."""
    zooms: list[bytes] = Field(default=[], exclude=True, repr=False)
    """A PNG for each `zoom` in the last reply."""
    som: bytes | None = Field(default=None, exclude=True, repr=False)
    """The screenshot with elements boxed and labelled with their ids."""
    raw: bytes | None = Field(default=None, exclude=True, repr=False)
    """JSON: `axtree_object`, `dom_object`, `extra_element_properties` and `goal_object`."""


Tokens = Annotated[int, Field(ge=0)]


UsageField = Literal["usage", "model", "input_tokens", "output_tokens", "cost_usd"]
# Each amount, and what OpenAI's and BrowserGym's reports call it.
USAGE_AMOUNTS: dict[UsageField, str] = {
    "input_tokens": "prompt_tokens",
    "output_tokens": "completion_tokens",
    "cost_usd": "cost",
}


def _amount(reported: Any) -> float | None:
    """Returns the reported value as a finite number from 0 up, or None if it is not one."""
    if isinstance(reported, bool):
        return None
    try:
        amount = float(reported)
    except (TypeError, ValueError, OverflowError):
        return None
    return amount if math.isfinite(amount) and amount >= 0 else None


class Usage(BaseModel):
    """What a model call cost. None means unknown, not zero.

    One bad value never costs the others: it becomes None, and is named in `dropped`. A fraction of
    a token, as an estimate gives, is rounded.
    """

    model: str | None = Field(default=None, max_length=200)
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cost_usd: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    dropped: list[UsageField] = Field(default=[], exclude_if=lambda names: not names)
    """The fields whose reported value could not be used. `usage` stands for the whole report."""

    @model_validator(mode="before")
    @classmethod
    def _keep_what_can_be_used(cls, reported: Any) -> dict[str, Any]:
        if isinstance(reported, BaseModel):
            reported = dict(reported)
        if not isinstance(reported, Mapping):
            return {"dropped": ["usage"]}
        if not reported:
            return {}
        kept: dict[str, Any] = {}
        earlier = reported.get("dropped")
        dropped = list(earlier) if isinstance(earlier, list) else []
        model = reported.get("model")
        if isinstance(model, str):
            kept["model"] = encodable(model[:200])
        elif model is not None:
            dropped.append("model")
        for name, other_name in USAGE_AMOUNTS.items():
            value = reported.get(name)
            if value is None:
                value = reported.get(other_name)
            if value is None:
                continue
            amount = _amount(value)
            if amount is None:
                dropped.append(name)
            else:
                kept[name] = amount if name == "cost_usd" else round(amount)
        if dropped:
            kept["dropped"] = [name for name in get_args(UsageField) if name in dropped]
        return kept

    @classmethod
    def total(cls, usages: Iterable["Usage | None"]) -> "Usage":
        """Returns the sum of what was reported, under the last model named."""
        known = [usage for usage in usages if usage]

        def add(field: str) -> Any:
            values = [getattr(usage, field) for usage in known]
            reported = [value for value in values if value is not None]
            return sum(reported) if reported else None

        return cls(
            model=next((usage.model for usage in reversed(known) if usage.model), None),
            input_tokens=add("input_tokens"),
            output_tokens=add("output_tokens"),
            cost_usd=add("cost_usd"),
            dropped=[name for usage in known for name in usage.dropped],
        )


class ModelCall(BaseModel):
    """One request to an agent's model, and the answer to it, without the pictures' bytes."""

    request: JsonValue
    response: JsonValue


class Reply(BaseModel):
    """An agent's answer to one observation."""

    action: str
    """One call, such as `click('12')`, or up to `max_batch` of them."""
    reasoning: str = ""
    usage: Usage | None = None
    error: str | None = Field(default=None, exclude_if=_is_none)
    """Only in drive and MCP mode: why the agent failed. Its reasoning and usage are still kept."""
    model_calls: list[ModelCall] = Field(default=[], exclude=True, repr=False)
    """What the agent's model was sent for this step, and what it said, for the record."""

    def as_texts(self) -> list[str]:
        """Returns the text of each part in which the reply is sent.

        They are JSON texts, since a data part would turn the token counts into floats. The model's
        calls have a part of their own, as they may be longer than a reply is allowed to be.
        """
        if not self.model_calls:
            return [self.model_dump_json()]
        calls = [call.model_dump() for call in self.model_calls]
        return [self.model_dump_json(), json.dumps({MODEL_CALLS_KEY: calls})]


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
    mcp: bool | None = Field(default=None, exclude_if=_is_none)
    """Whether it acts through MCP tools, and answers once."""
    viewport: WindowSize | None = Field(default=None, exclude_if=_is_none)
    """The size of the screenshots that it wants. None leaves the choice to the task."""
    max_batch: int | None = Field(default=None, ge=1, le=MAX_BATCH, exclude_if=_is_none)
    """How many actions it may put in one reply."""
    dialect: Dialect | None = Field(default=None, exclude_if=_is_none)
    """The model family in whose names and coordinates it replies."""
    max_raw_bytes: int | None = Field(default=None, ge=1, le=1_000_000_000, exclude_if=_is_none)
    """It takes a raw page that is too large for a message as `raw.json.gz`, up to this size."""
