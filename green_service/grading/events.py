"""What a site was asked and what it did, step by step. These do not depend on how it was asked."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from green_service.records.episode import Episode, MissingProbe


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
        return self

    def event_probes(self) -> list[str]:
        return ["requests"] if self.request else []

    def occurrences(self, episode: Episode) -> list[tuple[int, str]]:
        """The step of each, and a description."""
        if self.change:
            return [
                (step, json.dumps(effect, ensure_ascii=False))
                for step, effect in effects(episode)
                if all(_fits(effect.get(key), wanted) for key, wanted in self.change.items())
            ]
        return [
            (step.index, f"{request['method']} {request['url']}")
            for step in episode.steps[1:]
            for request in episode.probe("requests", step)
            if self._matches(request)
        ]

    def _matches(self, request: dict[str, str]) -> bool:
        method, _, pattern = (self.request or "").rpartition(" ")
        url = unquote(request["url"])
        address = urlsplit(url)
        forms = (url, address.path, address.path.rstrip("/"), f"{address.path}?{address.query}")
        return (
            method in ("", request["method"])
            and any(fnmatchcase(form, pattern) for form in forms)
            and self.body_contains in unquote(request["body"].replace("+", " "))
        )


def _fits(value: Any, wanted: JsonValue) -> bool:
    if isinstance(wanted, list):
        return any(_fits(value, alternative) for alternative in wanted)
    return (
        fnmatchcase(str(value), wanted)
        if isinstance(wanted, str) and value is not None
        else value == wanted
    )


def effects(episode: Episode) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each effect that a served site logged after the set-up, with the step that first shows it."""
    first, has_log = episode.steps[0], False
    for probe in (name for name in [*first.probes, *first.probe_blobs] if name.startswith("site:")):
        if isinstance(start := episode.probe(probe, first), dict) and "log" in start:
            seen, has_log = len(start["log"]), True
            for step in episode.steps[1:]:
                log = episode.probe(probe, step)["log"]
                yield from (
                    (step.index, effect) for entry in log[seen:] for effect in entry["effects"]
                )
                seen = len(log)
    if not has_log:
        raise MissingProbe("the task's site keeps no log of its changes")
