"""Describes how a task on an ordinary page is set up. These are the `page` driver's parameters."""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, JsonValue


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


class PageSetup(BaseModel):
    """The sites to serve, the browser's state, and the steps to take before the agent starts."""

    sites: dict[str, dict[str, JsonValue]] = {}
    """The bundled sites to serve, each with its parameters."""
    steps: list[Annotated[SetupStep, Field(discriminator="kind")]] = []
    viewport: Viewport = Viewport()
    storage_state: str | None = None
    """The path of a saved, signed-in browser state."""
    self_signed: bool = False

    def dump(self) -> dict[str, Any]:
        """Returns it in the form that `Task.setup` holds."""
        return self.model_dump(mode="json")


class SiteStep(BaseModel):
    """A set-up step of a task file that serves a site and opens it. It is stored as a Goto."""

    model_config = ConfigDict(extra="forbid")

    @abstractmethod
    def serve(self, setup: PageSetup, folder: Path) -> Goto:
        """Adds the site to the set-up, and returns the step that opens it. Paths start at `folder`."""
