"""Sites that a worker serves to one episode's browser, at `http://<name>.localhost/`.

Another package adds one through the entry point group `webassay.sites`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from webassay.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from starlette.types import ASGIApp

__all__ = ["Site"]

_GROUP = "webassay.sites"
_BUNDLED = {
    "gitea": "green_service.suites.gitea.site.site:GiteaSite",
    "html": "green_service.tasks.html_site:HtmlSite",
    "modality": "green_service.suites.modality.site.site:BackOffice",
    "sheet": "green_service.suites.sheets.site.site:SheetSite",
    "shop": "green_service.suites.shop.site.site:ShopSite",
}


class Site(ABC):
    """One instance serves one episode, so its state is private to it."""

    app: "ASGIApp"

    @abstractmethod
    def __init__(self, params: Mapping[str, Any]) -> None:
        """`params` are the task's. This runs in a thread, so it may read files or download."""

    @classmethod  # noqa: B027  (most sites have nothing to check)
    def preflight(cls, params: Mapping[str, Any]) -> None:
        """Raises InputError, before a run, for parameters that cannot work."""

    @abstractmethod
    def state(self) -> JsonValue:
        """What checks see. It is recorded after every step, and no route may reveal it."""

    def close(self) -> None:  # noqa: B027
        """Releases whatever the site holds, when its episode is over."""


def site_url(name: str) -> str:
    return f"http://{name}.localhost"


@cache
def known_sites() -> dict[str, EntryPoint]:
    added = {point.name: point for point in entry_points(group=_GROUP)}
    return added | {name: EntryPoint(name, where, _GROUP) for name, where in _BUNDLED.items()}


def site_class(name: str) -> type[Site]:
    known = known_sites()
    if name not in known:
        raise InputError(f"No site named {name!r} is installed.{did_you_mean(name, known)}")
    site: type[Site] = known[name].load()
    return site
