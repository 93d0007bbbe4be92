"""A check on the state of any site that the worker serves."""

from typing import Literal

from pydantic import JsonValue

from green_service.grading.check import Check, Text
from green_service.records.episode import EpisodeRecord
from green_service.records.verdict import Verdict
from webassay.text import clip


class SiteState(Check):
    """Passes when the site's final state has this value at a dotted path, such as `cart.0.id`."""

    kind: Literal["site_state"] = "site_state"
    site: Text
    path: str = ""
    equals: JsonValue

    def probes(self) -> list[str]:
        return [f"site:{self.site}"]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        value = episode.probe(f"site:{self.site}")
        try:
            for key in filter(None, self.path.split(".")):
                value = value[int(key) if isinstance(value, list) else key]
        except (LookupError, TypeError, ValueError):
            return Verdict.of(False, f"the state of {self.site} has no {self.path}")
        return Verdict.of(
            value == self.equals, f"{self.path or 'the state'} is {clip(repr(value), 200)}"
        )
