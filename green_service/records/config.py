"""The settings of a run. Every front end builds this one model."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from webassay.actions import SUBSETS
from webassay.errors import did_you_mean, validating
from webassay.protocol import Channel
from webassay.text import clip

MAX_EPISODES = 100_000
DEFAULT_TASKS = [
    f"miniwob.{name}"
    for name in ("click-test", "click-button", "click-dialog", "enter-text", "login-user")
]
_MAX_WARNINGS = 20


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _one_or_many(value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    # An id such as 12 arrives from a data part as 12.0.
    return [
        f"{item:.15g}" if type(item) in (int, float) and abs(item) < 1e15 else item
        for item in items
    ]


def _comma_list(value: Any) -> Any:
    items = _one_or_many(value)
    if not all(isinstance(item, str) for item in items):
        return items
    return [word.strip() for item in items for word in item.split(",") if word.strip()]


def _known_subsets(subsets: list[str]) -> list[str]:
    for subset in subsets:
        if subset not in SUBSETS:
            raise ValueError(
                f"no action subset is named {clip(subset, 80)!r}."
                f"{did_you_mean(subset, SUBSETS)} The subsets: {', '.join(SUBSETS)}"
            )
    return subsets


Name = Annotated[str, Field(min_length=1, max_length=1000)]
Names = Annotated[list[Name], Field(max_length=20_000), BeforeValidator(_comma_list)]
Whole = Annotated[int, BeforeValidator(_no_flag)]
Count = Annotated[Whole, Field(ge=1, le=MAX_EPISODES)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_no_flag)]
Seconds = Annotated[Amount, Field(le=86_400)]
MaxSteps = Annotated[Whole, Field(ge=1, le=10_000)]
Subsets = Annotated[Names, Field(min_length=1), AfterValidator(_known_subsets)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]


class Config(BaseModel):
    """The config keys, which docs/protocol.md describes one by one."""

    model_config = ConfigDict(protected_namespaces=())

    tasks: Annotated[
        list[Name], Field(min_length=1, max_length=20_000), BeforeValidator(_one_or_many)
    ] = DEFAULT_TASKS
    task_ids: Names = []
    exclude: Names = []
    tag: Names = []
    site: Names = []
    split: Names = []
    limit: Count | None = None
    seeds: (
        Count
        | Annotated[list[Seed], Field(min_length=1, max_length=MAX_EPISODES)]
        | Literal["published"]
    ) = 1
    repeats: Count = 1
    protocol: Literal["published"] | None = None
    max_steps: MaxSteps | None = None
    observe: Annotated[list[Channel], Field(min_length=1), BeforeValidator(_comma_list)] | None = (
        None
    )
    actions: Subsets | None = None
    screenshots: bool = True
    trace: bool = False
    drive: bool | None = None
    stock_waits: bool = False
    concurrency: Annotated[Whole, Field(ge=1, le=1024)] | None = None
    step_timeout: Seconds = 120
    episode_timeout: Seconds | None = None
    browser_timeout: Seconds = 60
    max_tokens: Annotated[Whole, Field(ge=1)] | None = None
    max_cost: Amount | None = None
    model_name: Annotated[str, Field(max_length=200)] | None = None
    shard_index: Annotated[Whole, Field(ge=0)] = 0
    num_shards: Count = 1
    num_instances: Count | None = None

    @field_validator("seeds", mode="wrap")
    @classmethod
    def _one_message_for_seeds(cls, value: Any, validate: Any) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(
                f'must be a count from 1 to {MAX_EPISODES}, a list of seeds from 0, or "published"'
            ) from None

    @model_validator(mode="after")
    def _shard_exists(self) -> Self:
        if self.shard_index >= self.num_shards:
            raise ValueError("shard_index counts from 0, so it must be less than num_shards")
        return self

    @model_validator(mode="after")
    def _published_actions_stand(self) -> Self:
        if self.protocol and self.actions:
            raise ValueError("protocol 'published' fixes each task's actions, so leave out actions")
        return self


def read_config(*layers: Mapping[str, Any]) -> tuple[Config, list[str]]:
    """The config in which later layers win, and a warning for each unknown key."""
    values = {
        "tasks" if key == "task_name" else key: value
        for layer in layers
        for key, value in layer.items()
        if value is not None
    }
    unknown = [str(key) for key in values if key not in Config.model_fields]
    warnings = [
        f"Ignored the unknown config key {clip(key, 80)!r}.{did_you_mean(key, Config.model_fields)}"
        for key in unknown[:_MAX_WARNINGS]
    ]
    with validating("Bad setting. {problems}."):
        return Config(**{k: v for k, v in values.items() if k in Config.model_fields}), warnings
