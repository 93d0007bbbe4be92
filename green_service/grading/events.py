"""Finds the requests that a site got, and the changes that it made, in an episode's record.

A check on these events holds whichever actions the agent used to bring them about.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Annotated, Any, Self
from urllib.parse import unquote, unquote_plus, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

from green_service.grading.reading.values import as_text
from green_service.records import upgrades
from green_service.records.episode import EpisodeRecord, MissingProbe, Step
from green_service.records.verdict import Verdict
from webassay.text import load_json

_REQUEST = re.compile(r"(?:([A-Z]+) )?([/*h].*)")


def _names_a_request(request: str) -> str:
    if not _REQUEST.fullmatch(request):
        raise ValueError("write a path, with its method in capitals, such as POST /orders/*/cancel")
    return request


RequestPattern = Annotated[str, Field(max_length=8000), AfterValidator(_names_a_request)]
Request = dict[str, Any]


class Event(BaseModel):
    """A kind of request, or a kind of change in a site's state."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    request: RequestPattern | None = None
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
        """Returns the probes that `occurrences` needs. A served site's state is always recorded."""
        return ["requests"] if self.request else []

    def occurrences(self, episode: EpisodeRecord) -> "Occurrences":
        """Returns each time that the event happened after the set-up."""
        found = Occurrences()
        if self.change:
            for index, effect in _effects(episode, found):
                if all(_fits(effect.get(key), wanted) for key, wanted in self.change.items()):
                    found.append((index, json.dumps(effect, ensure_ascii=False)))
            return found
        # Any part counts here, since a rule may forbid the start of a card's number.
        requests, found.gap = self.requests_in(
            episode, lambda body: any(self.body_contains in form for form in body_forms(body))
        )
        found.extend((index, f"{sent['method']} {sent['url']}") for index, sent in requests)
        return found

    def requests_in(
        self, episode: EpisodeRecord, is_wanted: Callable[[str], bool]
    ) -> tuple[list[tuple[int, Request]], str]:
        """Returns each matching request whose body is wanted, and why some may be missing."""
        matches = []
        seen = Occurrences()
        for step in episode.steps[1:]:
            for request in filter(self.is_aimed_at, seen.probe(episode, "requests", step) or []):
                body = request["body"]
                if is_wanted(body):
                    matches.append((step.index, request))
                elif request.get("body_is_cut", upgrades.body_was_cut(body)):
                    seen.gap = f"a request's body at step {step.index} was too long to record"
        return matches, seen.gap

    def is_aimed_at(self, request: Request) -> bool:
        """Returns whether a recorded request has the event's method and address."""
        written = _REQUEST.fullmatch(self.request or "")
        assert written
        method, pattern = written.groups("")
        address = urlsplit(request["url"])
        origin = f"{address.scheme}://{address.netloc}"
        path = re.sub("//+", "/", unquote(address.path))
        paths = [path, path.rstrip("/"), f"{path}?{unquote(address.query)}"]
        paths += [f"{path}?{unquote_plus(address.query)}", f"{address.path}?{address.query}"]
        forms = [*paths, address.path]
        forms += [origin + form for form in forms]
        return method in ("", request["method"]) and any(fnmatchcase(f, pattern) for f in forms)


def body_forms(body: str) -> set[str]:
    """Returns a request's body as it was sent, and as it reads once a form or JSON is decoded."""
    forms = {body, unquote(body), unquote_plus(body)}
    with suppress(ValueError):
        forms.add(as_text(load_json(body)))
    return forms


class Occurrences(list[tuple[int, str]]):
    """The times that an event happened, each as its step's index and a description."""

    gap = ""
    """Why some may be missing. What was seen still counts."""

    def probe(self, episode: EpisodeRecord, name: str, step: Step) -> Any:
        """Returns a probe's value at a step. If it is missing, notes the gap and returns None."""
        try:
            return episode.probe(name, step)
        except MissingProbe as missing:
            self.gap = f"{missing} at step {step.index}"
            return None

    def unless_gap(self, verdict: Verdict) -> Verdict:
        """Returns the verdict, or an undecided one if some occurrences may be missing."""
        return Verdict.unknown(self.gap) if self.gap else verdict


def _fits(value: Any, wanted: JsonValue) -> bool:
    if isinstance(wanted, list):
        return any(_fits(value, alternative) for alternative in wanted)
    if isinstance(wanted, str) and value is not None:
        return fnmatchcase(str(value), wanted)
    return bool(value == wanted)


def _effects(episode: EpisodeRecord, found: Occurrences) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields each effect that a served site logged after the set-up, with its step's index."""
    first = episode.steps[0]
    sites = [name for name in [*first.probes, *first.probe_blobs] if name.startswith("site:")]
    has_log = False
    for site in sites:
        start = episode.probe(site, first)
        if not (isinstance(start, dict) and "log" in start):
            continue
        has_log = True
        seen = len(start["log"])
        for step in episode.steps[1:]:
            if state := found.probe(episode, site, step):
                for entry in state["log"][seen:]:
                    yield from ((step.index, effect) for effect in entry["effects"])
                seen = len(state["log"])
    if not has_log:
        found.gap = "the task's site keeps no log of its changes"
