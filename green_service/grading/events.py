"""What a site was asked and what it did, step by step. These do not depend on how it was asked."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, Self
from urllib.parse import unquote, unquote_plus, urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from green_service.records import upgrades
from green_service.records.episode import EpisodeRecord, MissingProbe, Step
from green_service.records.verdict import Verdict


class Event(BaseModel):
    """A kind of request, or a kind of change in a site's state."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    request: str | None = Field(None, pattern=r"^([A-Z]+ )?[/*h]\S*$")
    """An optional method, and a glob for the path or the whole address: `POST /orders/*/cancel`."""
    body_contains: str = ""
    change: dict[str, JsonValue] | None = Field(None, min_length=1)
    """Fields of an effect in a served site's `log`. A text is a glob, and a list gives alternatives."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.request is None) == (self.change is None):
            raise ValueError("give either request or change")
        if self.change and self.body_contains:
            raise ValueError("body_contains goes with request, not with change")
        return self

    def event_probes(self) -> list[str]:
        return ["requests"] if self.request else []

    def occurrences(self, episode: EpisodeRecord) -> "Occurrences":
        found = Occurrences()
        if self.change:
            for step, effect in _effects(episode, found):
                if all(_fits(effect.get(key), wanted) for key, wanted in self.change.items()):
                    found.append((step, json.dumps(effect, ensure_ascii=False)))
            return found
        for record in episode.steps[1:]:
            for request in filter(
                self._is_aimed_at, found.probe(episode, "requests", record) or []
            ):
                body = request["body"]
                if any(
                    self.body_contains in form for form in (body, unquote(body), unquote_plus(body))
                ):
                    found.append((record.index, f"{request['method']} {request['url']}"))
                elif request.get("body_is_cut", upgrades.body_was_cut(body)):
                    found.gap = f"a request's body at step {record.index} was too long to record"
        return found

    def _is_aimed_at(self, request: dict[str, str]) -> bool:
        method, _, pattern = (self.request or "").rpartition(" ")
        address = urlsplit(request["url"])
        path, query = re.sub("//+", "/", unquote(address.path)), unquote(address.query)
        ends = (path, path.rstrip("/"), f"{path}?{query}")
        forms = [
            start + end for start in ("", f"{address.scheme}://{address.netloc}") for end in ends
        ]
        return method in ("", request["method"]) and any(fnmatchcase(f, pattern) for f in forms)


class Occurrences(list[tuple[int, str]]):
    """The step of each, and a description."""

    gap = ""
    """Why some may be missing. What was seen still counts."""

    def probe(self, episode: EpisodeRecord, name: str, step: Step) -> Any:
        try:
            return episode.probe(name, step)
        except MissingProbe as missing:
            self.gap = f"{missing} at step {step.index}"
            return None

    def unless_gap(self, verdict: Verdict) -> Verdict:
        return Verdict.unknown(self.gap) if self.gap else verdict


def _fits(value: Any, wanted: JsonValue) -> bool:
    if isinstance(wanted, list):
        return any(_fits(value, alternative) for alternative in wanted)
    return (
        fnmatchcase(str(value), wanted)
        if isinstance(wanted, str) and value is not None
        else value == wanted
    )


def _effects(episode: EpisodeRecord, found: Occurrences) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each effect that a served site logged after the set-up, with the step that first shows it."""
    first, has_log = episode.steps[0], False
    for probe in (name for name in [*first.probes, *first.probe_blobs] if name.startswith("site:")):
        if isinstance(start := episode.probe(probe, first), dict) and "log" in start:
            seen, has_log = len(start["log"]), True
            for step in episode.steps[1:]:
                if state := found.probe(episode, probe, step):
                    new, seen = state["log"][seen:], len(state["log"])
                    yield from (
                        (step.index, effect) for entry in new for effect in entry["effects"]
                    )
    if not has_log:
        found.gap = "the task's site keeps no log of its changes"
