"""The settings that decide which episodes a run has, and how they are played."""

from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from green_service.records.task import Engine
from webassay.actions import SUBSETS
from webassay.errors import did_you_mean
from webassay.models.defaults import Role, default_model
from webassay.protocol import MAX_BATCH, Channel, Dialect, WindowSize
from webassay.settings import (
    Amount,
    Seconds,
    Section,
    Setting,
    SettingsGroup,
    Whole,
    comma_list,
    one_or_many,
)
from webassay.text import clip

MAX_EPISODES = 100_000
DEFAULT_TASKS = [
    f"miniwob.{name}"
    for name in ("click-test", "click-button", "click-dialog", "enter-text", "login-user")
]


def _known_subsets(subsets: list[str]) -> list[str]:
    for subset in subsets:
        if subset not in SUBSETS:
            raise ValueError(
                f"no action subset is named {clip(subset, 80)!r}."
                f"{did_you_mean(subset, SUBSETS)} The subsets: {', '.join(SUBSETS)}"
            )
    return subsets


Name = Annotated[str, Field(min_length=1, max_length=1000)]
Names = Annotated[list[Name], Field(max_length=20_000), BeforeValidator(comma_list)]
Count = Annotated[Whole, Field(ge=1, le=MAX_EPISODES)]
MaxSteps = Annotated[Whole, Field(ge=1, le=10_000)]
Subsets = Annotated[Names, Field(min_length=1), AfterValidator(_known_subsets)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
_TaskNames = Annotated[
    list[Name], Field(min_length=1, max_length=20_000), BeforeValidator(one_or_many)
]
_Seeds = Annotated[list[Seed], Field(min_length=1, max_length=MAX_EPISODES)]
_Channels = Annotated[list[Channel], Field(min_length=1), BeforeValidator(comma_list)]
_LEFT_OUT_IF_UNSET = Field(exclude_if=lambda value: value is None)

_choosing = partial(Setting, Section.CHOOSING)
_playing = partial(Setting, Section.PLAYING)


class Config(SettingsGroup):
    """The settings that a run's plan records, and that an A2A request may give."""

    tasks: Annotated[
        _TaskNames, _choosing("Tasks", "Ids, globs or suites.", "five MiniWoB tasks")
    ] = DEFAULT_TASKS
    task_ids: Annotated[
        Names, _choosing("Only these ids", "Keep these ids, with or without the suite's prefix.")
    ] = []
    exclude: Annotated[Names, _choosing("Leave out", "Leave out these ids or globs.")] = []
    tag: Annotated[Names, _choosing("Only these tags", "Keep tasks with one of these tags.")] = []
    site: Annotated[Names, _choosing("Only these sites", "Keep tasks on one of these sites.")] = []
    split: Annotated[Names, _choosing("Only these splits", "Keep tasks in these splits.")] = []
    limit: Annotated[Count | None, _choosing("Most tasks", "Keep the first N tasks.")] = None
    seeds: Annotated[
        Count | _Seeds | Literal["published"],
        _choosing(
            "Seeds",
            "A count (7 means seven seeds, 0 to 6), a list such as 3,7 (or '7,' for seed 7 alone), "
            "or 'published'.",
        ),
    ] = 1
    repeats: Annotated[Count, _choosing("Repeats", "Plays of each task and seed.")] = 1
    protocol: Annotated[
        Literal["published"] | None,
        _playing("Protocol", "'published' follows the benchmark's own rules.", "webassay's rules"),
    ] = None
    engine: Annotated[
        Engine | None,
        _playing(
            "Page engine",
            "How pages are read and acted on: native or browsergym.",
            "browsergym on BrowserGym's benchmarks, else native",
        ),
    ] = None
    max_steps: Annotated[
        MaxSteps | None,
        _playing("Most steps", "Steps in an episode, up to 10,000.", "the task's own"),
    ] = None
    observe: Annotated[
        _Channels | None,
        _playing(
            "The agent sees",
            "Any of axtree, html, screenshot, som and raw.",
            "the card's, else axtree and html",
        ),
    ] = None
    actions: Annotated[
        Subsets | None,
        _playing("Action subsets", "BrowserGym's action subsets.", "the card's, else the task's"),
    ] = None
    viewport: Annotated[
        WindowSize | None,
        _LEFT_OUT_IF_UNSET,
        _playing(
            "Viewport", "The screenshots' size, such as 1440x900.", "the card's, else the task's"
        ),
    ] = None
    max_batch: Annotated[
        Annotated[Whole, Field(ge=1, le=MAX_BATCH)] | None,
        _LEFT_OUT_IF_UNSET,
        _playing(
            "Actions in a reply", f"Actions in one reply, up to {MAX_BATCH}.", "the card's, else 1"
        ),
    ] = None
    dialect: Annotated[
        Dialect | None,
        _LEFT_OUT_IF_UNSET,
        _playing(
            "Dialect",
            "Whose names and coordinates replies use: openai, anthropic, gemini, qwen or ui-tars.",
            "the card's, else webassay's own",
        ),
    ] = None
    screenshots: Annotated[bool, _playing("Screenshots", "Keep a screenshot of each step.")] = True
    trace: Annotated[bool, _playing("Trace", "Keep a Playwright trace of each episode.")] = False
    drive: Annotated[
        bool | None, _playing("Drive", "The agent drives the browser, over CDP.", "the card's")
    ] = None
    mcp: Annotated[
        bool | None,
        _LEFT_OUT_IF_UNSET,
        _playing("MCP", "The agent acts through MCP tools, and answers once.", "the card's"),
    ] = None
    stock_waits: Annotated[
        bool,
        _playing(
            "Stock waits", "Also sleep after each action and use no page twice, as BrowserGym does."
        ),
    ] = False
    user_model: Annotated[
        Annotated[str, Field(min_length=1, max_length=200)] | None,
        _LEFT_OUT_IF_UNSET,
        _playing(
            "The user's model",
            "A model that reads the agent's messages to the scripted user.",
            "word matching",
        ),
    ] = None
    concurrency: Annotated[
        Annotated[Whole, Field(ge=1, le=1024)] | None,
        _playing("Episodes at once", "Episodes in flight, up to 1,024.", "two for each core"),
    ] = None
    step_timeout: Annotated[
        Seconds, _playing("Seconds for a reply", "Seconds for one reply, in total.")
    ] = 120
    episode_timeout: Annotated[
        Seconds | None,
        _playing(
            "Seconds for an episode",
            "Seconds for all of an episode's replies, with the waits that they ask for.",
            "the task's own, else 1800",
        ),
    ] = None
    browser_timeout: Annotated[
        Seconds,
        _playing(
            "Seconds for the browser",
            "Seconds for a task's set-up, and for a page's own scripts in one step.",
        ),
    ] = 60
    max_tokens: Annotated[
        Annotated[Whole, Field(ge=1)] | None,
        _playing("Most tokens", "Stop, resumably, once the agent has used this many.", "no limit"),
    ] = None
    max_cost: Annotated[
        Amount | None,
        _playing("Most cost (USD)", "Stop, resumably, once the agent has cost this.", "no limit"),
    ] = None
    model_name: Annotated[
        Annotated[str, Field(max_length=200)] | None,
        Setting(
            Section.AGENT,
            "Model",
            "The bundled agent's model, and the result's label.",
            f"{default_model(Role.AGENT)}, for the bundled agent",
        ),
    ] = None
    shard_index: Annotated[
        Whole, Field(ge=0), _choosing("Shard", "Which shard to play, counted from 0.")
    ] = 0
    num_shards: Annotated[Count, _choosing("Shards", "How many shards share the episodes.")] = 1
    num_instances: Annotated[
        Count | None, _choosing("Most episodes", "Keep the first N episodes, over all shards.")
    ] = None

    @property
    def screenshot_size(self) -> tuple[int, int] | None:
        """The width and the height that `viewport` gives."""
        if self.viewport is None:
            return None
        width, height = self.viewport.split("x")
        return int(width), int(height)

    @field_validator("seeds", mode="wrap")
    @classmethod
    def _read_seeds(cls, value: Any, validate: Any) -> Any:
        if isinstance(value, str) and "," in value:
            value = comma_list(value)
        try:
            return validate(value)
        except ValidationError:  # pydantic would give one message for each member of the union.
            raise ValueError(
                f'must be a count from 1 to {MAX_EPISODES}, a list of seeds from 0, or "published"'
            ) from None

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.shard_index >= self.num_shards:
            raise ValueError("shard_index counts from 0, so it must be less than num_shards")
        if self.protocol and self.actions:
            raise ValueError("protocol 'published' fixes each task's actions, so leave out actions")
        if self.protocol and (self.max_batch or 1) > 1:
            raise ValueError(
                "protocol 'published' allows one action a step, so leave out max_batch"
            )
        if self.drive and self.mcp:
            raise ValueError(
                "an agent either drives or uses MCP, so give only one of drive and mcp"
            )
        return self
