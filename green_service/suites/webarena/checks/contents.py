"""WebArena's `program_html` check, on what locators read from pages."""

import html
import json
from functools import partial
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from green_service.grading.check import Check, Probe, Texts
from green_service.grading.reading.text import holds, without_code
from green_service.records.episode import EpisodeRecord, Step
from green_service.records.verdict import Verdict
from green_service.suites.webarena.checks.locators import MEMBER_ROLE, read_locator
from green_service.suites.webarena.checks.matching import alternatives, cleaned
from webassay.text import clip


class Contents(BaseModel):
    """What a locator's text must be, or hold."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    exact_match: str | None = None
    must_include: Texts | None = None
    """Each may hold alternatives."""
    not_empty: str | bool | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if (
            self.exact_match is None
            and self.must_include is None
            and self.not_empty in (None, False)
        ):
            raise ValueError("give exact_match, must_include or not_empty")
        return self

    def are_in(self, text: str, *, is_literal: bool = True) -> bool:
        """Returns whether a text meets every requirement, by WebArena's rules or also by ours."""
        text = cleaned(html.unescape(text))
        return (
            (self.not_empty in (None, False) or bool(text))
            and (self.exact_match is None or cleaned(self.exact_match) == text)
            and all(
                any(
                    option in text and (is_literal or holds(text, option))
                    for option in map(cleaned, alternatives(wanted))
                )
                for wanted in self.must_include or []
            )
        )


class Target(BaseModel):
    """A page, a locator on it, and the contents that are required there."""

    model_config = ConfigDict(extra="forbid")

    url: str = Field("last", pattern=r"^(last$|https?://|__[A-Z_]+__)")
    locator: str = ""
    """Empty for the page's HTML, JavaScript that starts with `document.`, or a field's XPath."""
    required_contents: Contents

    @field_validator("locator")
    @classmethod
    def _can_be_read(cls, locator: str) -> str:
        locator = locator.strip()
        if locator.startswith("func:") and not MEMBER_ROLE.fullmatch(locator):
            raise ValueError(f"no helper is built in for {locator[:80]!r}, and Python is never run")
        if locator and not locator.startswith(("document.", "[...document.", "//", "func:")):
            raise ValueError("it must be empty, or start with 'document.', '[...document.' or '//'")
        return locator

    @property
    def probe(self) -> Probe:
        name = f"locator:{json.dumps([self.url, self.locator])}"
        url = None if self.url == "last" else self.url
        return Probe(name, partial(read_locator, self.locator), url)

    def reading(self, episode: EpisodeRecord, step: Step) -> str | None:
        """Returns what the locator read at a step, or None when the page had no such element."""
        found: str | None = episode.probe(self.probe.name, step)
        return found

    def holds(self, episode: EpisodeRecord, step: Step) -> bool:
        """Returns whether the required contents were there at a step."""
        text = self.reading(episode, step)
        if text is None:
            return False
        is_literal = episode.task.is_literal
        if not (is_literal or self.locator):
            text = without_code(text)
        return self.required_contents.are_in(text, is_literal=is_literal)

    def described(self, episode: EpisodeRecord, step: Step) -> str:
        """Returns what was read at a step, in words for a verdict."""
        if not self.locator:
            has = "has" if self.holds(episode, step) else "lacks"
            return f"the page {has} {self.required_contents.model_dump(exclude_none=True)}"
        text = self.reading(episode, step)
        return (
            f"{clip(self.locator, 120)} gave {'nothing' if text is None else repr(clip(text, 120))}"
        )


class OnTargets(Check):
    """A check on whether each of some targets has its required contents."""

    program_html: list[Target] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_one_target(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "required_contents" in fields:
            target = {key: fields[key] for key in Target.model_fields if key in fields}
            return {k: v for k, v in fields.items() if k not in target} | {"program_html": [target]}
        return fields

    def own_probes(self) -> list[Probe]:
        return [target.probe for target in self.program_html]

    def at(self, episode: EpisodeRecord, step: Step) -> Verdict:
        """Returns the verdict on the targets at one step."""
        held = [target.holds(episode, step) for target in self.program_html]
        reason = "; ".join(target.described(episode, step) for target in self.program_html)
        return Verdict(passed=all(held), score=sum(held) / len(held), reason=reason)


class ProgramHtml(OnTargets):
    """Passes when, at the end, each locator reads the required contents from its page."""

    kind: Literal["program_html"] = "program_html"

    def grade(self, episode: EpisodeRecord) -> Verdict:
        return self.at(episode, episode.last_step)
