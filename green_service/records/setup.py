"""Describes how a task on an ordinary page is set up. These are the `page` driver's parameters."""

from abc import abstractmethod
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)


class _Step(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Goto(_Step):
    """Opens an address."""

    kind: Literal["goto"] = "goto"
    url: str


class Cookie(BaseModel):
    """A cookie to set before the episode starts."""

    name: str
    value: str
    url: str | None = None
    domain: str | None = None
    path: str | None = None


class SetCookies(_Step):
    """Sets cookies: by default for the open page, or else the next one."""

    kind: Literal["set_cookies"] = "set_cookies"
    cookies: list[Cookie]


class ClearCookies(_Step):
    """Removes all cookies."""

    kind: Literal["clear_cookies"] = "clear_cookies"


class ClickElement(_Step):
    """Clicks the first element that matches."""

    kind: Literal["click_element"] = "click_element"
    selector: str


class TypeText(_Step):
    """Fills the first field that matches. The text may hold a secret's placeholder."""

    kind: Literal["type_text"] = "type_text"
    selector: str
    text: str


class WaitForElement(_Step):
    """Waits for an element to show."""

    kind: Literal["wait_for_element"] = "wait_for_element"
    selector: str
    timeout_ms: int = Field(
        10_000, ge=1, le=60_000, validation_alias=AliasChoices("timeout_ms", "timeout")
    )


SetupStep = Goto | SetCookies | ClearCookies | ClickElement | TypeText | WaitForElement


class Viewport(BaseModel):
    """The size of the browser's window, in pixels."""

    width: int = Field(1280, ge=200, le=4096)
    height: int = Field(720, ge=200, le=4096)


_Wanted = Annotated[str, Field(pattern=r"\S", max_length=1000)]


class Ready(BaseModel):
    """What a page must show, or no longer show, before it is observed."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    selector: _Wanted | None = None
    text: _Wanted | None = None
    selector_gone: _Wanted | None = None
    text_gone: _Wanted | None = None
    timeout: float = Field(10, gt=0, le=60)
    """In seconds."""

    @property
    def wanted(self) -> dict[str, str]:
        """The selectors and texts that were given, by field."""
        return self.model_dump(exclude_none=True, exclude={"timeout"})

    @field_validator("selector", "selector_gone")
    @classmethod
    def _is_css(cls, selector: str | None) -> str | None:
        import soupsieve  # It is slow to import, and few tasks need it.

        try:
            soupsieve.compile(selector or "*")
        except (soupsieve.SelectorSyntaxError, NotImplementedError) as error:
            raise ValueError(f"must be a CSS selector: {str(error).splitlines()[0]}") from None
        return selector

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.wanted:
            raise ValueError("give at least one of selector, text, selector_gone and text_gone")
        return self


def _read_time(given: Any) -> Any:
    """Reads a time in ISO 8601 alone. pydantic would take a bare year for seconds since 1970."""
    try:
        return datetime.fromisoformat(str(given))
    except ValueError:
        raise ValueError(
            "must be a date or a time, such as 2026-03-08 or 2026-03-08T09:30"
        ) from None


def _in_utc(time: datetime) -> datetime:
    if not 1970 <= time.year <= 2999:
        raise ValueError("must lie in the years 1970 to 2999")
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


Clock = Annotated[
    datetime, BeforeValidator(_read_time, json_schema_input_type=str), AfterValidator(_in_utc)
]
"""The time at which the pages' clock starts."""
RandomSeed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]


class PageSetup(BaseModel):
    """The sites to serve, the browser's state, and the steps to take before the agent starts."""

    sites: dict[str, dict[str, JsonValue]] = {}
    """The bundled sites to serve, each with its parameters."""
    steps: list[Annotated[SetupStep, Field(discriminator="kind")]] = []
    viewport: Viewport = Viewport()
    storage_state: str | None = None
    """The path of a saved, signed-in browser state."""
    self_signed: bool = False
    ready: Ready | None = Field(default=None, exclude_if=lambda ready: ready is None)
    """Left out when unset, as the next two are, since a task's hash covers its set-up."""
    clock: Clock | None = Field(default=None, exclude_if=lambda clock: clock is None)
    random_seed: RandomSeed | None = Field(default=None, exclude_if=lambda seed: seed is None)

    def dump(self) -> dict[str, Any]:
        """Returns it in the form that `Task.setup` holds."""
        return self.model_dump(mode="json")


class SiteStep(BaseModel):
    """A set-up step of a task file that serves a site and opens it. It is stored as a Goto."""

    model_config = ConfigDict(extra="forbid")

    @abstractmethod
    def serve(self, setup: PageSetup, folder: Path) -> Goto:
        """Adds the site to the set-up, and returns the step that opens it. Paths start at `folder`."""
