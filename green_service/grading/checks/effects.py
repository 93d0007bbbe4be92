"""Checks on what the agent's work brought about in the browser: requests, files and state."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from green_service.grading.check import Check, Expecting, Text, Texts, as_list
from green_service.grading.events import Event, RequestPattern, body_forms
from green_service.grading.reading.text import holds, plain
from green_service.grading.reading.values import shown
from green_service.records.episode import EpisodeRecord, MissingProbe
from green_service.records.verdict import Verdict
from webassay.text import clip

NO_RESPONSE = 0
"""The recorded status of a request that failed, or was given up, before any answer came."""
_COPY_NUMBER = re.compile(r" \(\d+\)(?=\.[^.]*$|$)")


class Requested(Check):
    """Passes when the browser sent this request, and the server accepted it."""

    kind: Literal["requested"] = "requested"
    request: RequestPattern
    body_contains: Annotated[
        list[Text], BeforeValidator(as_list, json_schema_input_type=str | list[str])
    ] = Field([], max_length=50)
    status: Annotated[
        list[Annotated[int, Field(ge=100, le=599)]],
        BeforeValidator(as_list, json_schema_input_type=int | list[int]),
    ] = Field([], max_length=50)
    """By default, any below 400."""

    @property
    def event(self) -> Event:
        """The request, whatever its body."""
        return Event(request=self.request)

    def probes(self) -> list[str]:
        return ["requests", "responses"]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        sent, gap = self.event.requests_in(episode, self._has_the_texts)
        statuses: dict[str, int] = {}
        for step in episode.steps:  # An answer may come at a later step than its request.
            with suppress(MissingProbe):  # Then its requests count as unanswered.
                statuses |= episode.probe("responses", step)
        outcomes = []
        for index, request in sent:
            what = f"{request['method']} {clip(request['url'], 200)} at step {index}"
            status = statuses.get(str(request["id"]))
            if status is None:
                gap = f"{what} had not been answered when the episode ended"
            elif status in self.status if self.status else NO_RESPONSE < status < 400:
                return Verdict.of(True, f"{what} was answered with HTTP {status}")
            else:
                outcomes.append(f"{what} got {f'HTTP {status}' if status else 'no answer'}")
        if gap:
            return Verdict.unknown(gap)
        with_body = (
            f" with {', '.join(map(repr, self.body_contains))}" if self.body_contains else ""
        )
        return Verdict.of(False, "; ".join(outcomes) or f"{self.request} was not sent{with_body}")

    def _has_the_texts(self, body: str) -> bool:
        forms = body_forms(body)
        return all(
            any(holds(form, text, is_data=True) for form in forms) for text in self.body_contains
        )


class Script(Expecting):
    """Passes when an expression in the last page has this value, or by default any true one."""

    kind: Literal["script"] = "script"
    expression: Annotated[Text, Field(max_length=50_000)]

    @classmethod
    def parameters(cls) -> list[str]:
        return ["expression", "equals", "contains"]

    @property
    def evidence_name(self) -> str:
        """The name of its probe."""
        return f"script:{sha256(self.expression.encode()).hexdigest()[:12]}"

    def grade(self, episode: EpisodeRecord) -> Verdict:
        evidence = episode.probe(self.evidence_name)
        expression = clip(self.expression, 120)
        if "error" in evidence:
            return Verdict.unknown(f"{expression} {evidence['error']}")
        if "thrown" in evidence:  # The page is not the one that the expression was written for.
            return Verdict.of(False, f"{expression} threw {evidence['thrown']}")
        value = evidence.get("value")
        reason = f"{expression} gave {shown(value)}"
        return self.compare([value], reason, is_something=evidence["is_true"])

    def always_threw(self, episode: EpisodeRecord) -> bool:
        """Returns whether it threw at every step that records it, as a mistyped one would."""
        threw = []
        for step in episode.steps:
            with suppress(MissingProbe):
                threw.append("thrown" in episode.probe(self.evidence_name, step))
        return bool(threw) and all(threw)


class Download(Check):
    """Passes when the agent downloaded a file with this name, and with these texts in it."""

    kind: Literal["download"] = "download"
    name: Text = "*"
    """A glob, in any case."""
    contains: Texts | None = None
    """For a text, CSV or PDF file."""

    def probes(self) -> list[str]:
        return ["download_texts"] if self.contains else []

    def grade(self, episode: EpisodeRecord) -> Verdict:
        downloads = [(step, name) for step in episode.steps[1:] for name in step.downloads]
        problems = []
        gap = ""
        for step, name in (download for download in downloads if self._is_named(download[1])):
            if not self.contains:
                return Verdict.of(True, f"{name!r} was downloaded at step {step.index}")
            content = episode.probe("download_texts", step)[name]
            text = content.get("text", "")
            # A CSV file doubles the quotes in a cell.
            both = text + "\n" + text.replace('""', '"') if '""' in text else text
            lacking = [t for t in self.contains if not holds(both, t, is_data=True)]
            if not lacking:
                return Verdict.of(True, f"{name!r} has {', '.join(map(repr, self.contains))}")
            if "problem" in content:
                gap = f"{name!r} could not be read in full: {content['problem']}"
            problems.append(f"{name!r} lacks {', '.join(map(repr, lacking))}")
        if gap:
            return Verdict.unknown(gap)
        names = ", ".join(repr(name) for _, name in downloads) or "none"
        return Verdict.of(
            False, "; ".join(problems) or f"no download is {self.name!r}, of: {names}"
        )

    def _is_named(self, name: str) -> bool:
        # A browser numbers the second copy of a file.
        names = {name, _COPY_NUMBER.sub("", name)}
        return any(fnmatchcase(plain(n).casefold(), plain(self.name).casefold()) for n in names)
