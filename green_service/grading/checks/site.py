"""A check on the state of any site that the worker serves."""

from typing import Literal

from pydantic import JsonValue

from green_service.grading.check import Check, Text
from green_service.grading.reading.values import at_path, is_same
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
        state = episode.probe(f"site:{self.site}")
        try:
            value = at_path(state, self.path)
        except LookupError:
            return Verdict.of(False, f"the state of {self.site} has no {self.path}")
        return Verdict.of(
            is_same(self.equals, value), f"{self.path or 'the state'} is {clip(repr(value), 200)}"
        )
