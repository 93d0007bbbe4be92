"""Runs a Site for one episode, and keeps the faults of its code from spreading to others."""

import asyncio
import json
import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from pydantic import JsonValue, TypeAdapter

from green_service.browser.compat import fibers
from green_service.records.worker_messages import EnvironmentFault
from green_service.sites import Site, site_class
from webassay.errors import InputError
from webassay.text import encodable

logger = logging.getLogger(__name__)

_JSON: TypeAdapter[JsonValue] = TypeAdapter(JsonValue)


class ServedSite:
    """Calls a Site, and turns whatever it raises into a fault of this one episode."""

    def __init__(self, name: str, params: Mapping[str, Any]) -> None:
        self._name = name

        def build() -> Site:
            with self._reporting("start"):
                return site_class(name)(params)

        self.site = fibers.wait(asyncio.to_thread(build))
        self.app = self.site.app

    def state(self) -> JsonValue:
        """Returns a copy of the site's state, as it will be stored."""
        with self._reporting("give its state as JSON"):
            text = json.dumps(self.site.state(), ensure_ascii=False)
            return _JSON.validate_json(encodable(text))

    def close(self) -> None:
        """Closes the site. A failure is only logged, since the episode has been played by now."""
        with suppress(EnvironmentFault), self._reporting("close"):
            self.site.close()

    @contextmanager
    def _reporting(self, doing: str) -> Iterator[None]:
        try:
            yield
        except InputError as problem:
            raise EnvironmentFault(str(problem)) from None
        except (Exception, SystemExit) as error:
            logger.exception("The site %r failed to %s", self._name, doing)
            raise EnvironmentFault(
                f"The site {self._name!r} failed to {doing}: {type(error).__name__}: {error}"
            ) from None


def metrics_in(state: JsonValue) -> dict[str, int | float]:
    """Returns the numbers under a state's `metrics` key."""
    metrics = state.get("metrics") if isinstance(state, dict) else None
    if not isinstance(metrics, dict):
        return {}
    return {
        name: value
        for name, value in metrics.items()
        if isinstance(value, int | float) and math.isfinite(value)
    }
