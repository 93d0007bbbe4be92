"""The Site class: a web application that a worker serves to one episode's browser.

A site's address is `http://<name>.localhost/`. A package adds one through the entry point group
`webassay.sites`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import JsonValue

from green_service.extensions import Registry, entries_in

if TYPE_CHECKING:
    from starlette.types import ASGIApp

__all__ = ["Site"]


class Site(ABC):
    """A web application with its state. Each episode gets an instance of its own."""

    app: "ASGIApp"
    path_params: ClassVar[Sequence[str]] = ()
    """The parameters that may hold a path. A task's hash covers the content, and not the path."""

    @abstractmethod
    def __init__(self, params: Mapping[str, Any]) -> None:
        """Builds `app` from the task's `params`. It runs in a thread, so it may read files or download."""

    @classmethod  # noqa: B027  (most sites have nothing to check)
    def preflight(cls, params: Mapping[str, Any]) -> None:
        """Raises InputError, before a run, for parameters that cannot work."""

    @abstractmethod
    def state(self) -> JsonValue:
        """Returns what checks see. It is recorded after every step, and no route may reveal it."""

    def is_mid_entry(self) -> bool:
        """Returns whether the state holds something that the user has not finished typing.

        `webassay play` does not end on such a state, even if it meets the goal.
        """
        return False

    def close(self) -> None:  # noqa: B027
        """Releases whatever the site holds, when its episode is over."""


SITES: Registry[Site] = Registry("site", Site, lambda: entries_in("webassay.sites"))


def site_url(name: str) -> str:
    """Returns the origin at which an episode's browser finds a site."""
    return f"http://{name}.localhost"


def site_class(name: str) -> type[Site]:
    """Returns an installed site's class. Raises InputError if there is none, or it is broken."""
    return SITES.load(name)
