"""Checks on the last page: its address, its content and its cookies."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from green_service.grading.check import Check, Text, Texts, all_found
from green_service.grading.patterns import Pattern, search
from green_service.grading.reading.addresses import address_holds, is_same_address
from green_service.grading.reading.text import holds, plain, without_code
from green_service.records.episode import EpisodeRecord, MissingProbe
from green_service.records.verdict import Verdict

Glimpse = Mapping[str, str]
"""What one frame showed at one moment: its `url`, its `text`, and each `selector:S` that matched."""


class OnPage(Check):
    """The base of the checks that one look at a page can meet."""

    @abstractmethod
    def is_met_in(self, glimpse: Glimpse) -> bool:
        """Returns whether what a page showed between two steps meets the check."""


class UrlContains(OnPage):
    """Passes when the final address holds the text."""

    kind: Literal["url_contains"] = "url_contains"
    text: Text = Field(validation_alias=AliasChoices("text", "substring"))

    def is_met_in(self, glimpse: Glimpse) -> bool:
        return address_holds(glimpse.get("url", ""), self.text)

    def grade(self, episode: EpisodeRecord) -> Verdict:
        url = episode.last_step.url
        is_met = self.text in url if episode.task.is_literal else address_holds(url, self.text)
        return Verdict.of(is_met, f"ended on {url}")


class UrlMatch(OnPage):
    """Passes when the final address is this one. A path alone stands for any origin."""

    kind: Literal["url_match"] = "url_match"
    url: Text = Field(validation_alias=AliasChoices("url", "expected_url", "target_url"))

    def is_met_in(self, glimpse: Glimpse) -> bool:
        return "url" in glimpse and is_same_address(self.url, glimpse["url"])

    def grade(self, episode: EpisodeRecord) -> Verdict:
        url = episode.last_step.url
        is_met = is_same_address(self.url, url, decode=not episode.task.is_literal)
        return Verdict.of(is_met, f"ended on {url}")


class PageContains(OnPage):
    """Passes when each text is in the final page's visible text, or in its HTML less its code."""

    kind: Literal["page_contains"] = "page_contains"
    texts: Texts = Field(validation_alias=AliasChoices("texts", "search_terms"))
    visible_only: bool = False
    in_fields: bool = False
    """Also count the values of text fields. An agent can then pass by typing the text."""

    def probes(self) -> list[str]:
        needed = {"text": True, "html": not self.visible_only, "fields": self.in_fields}
        return [probe for probe, is_needed in needed.items() if is_needed]

    def is_met_in(self, glimpse: Glimpse) -> bool:
        return all(holds(glimpse.get("text", ""), text) for text in self.texts)

    def grade(self, episode: EpisodeRecord) -> Verdict:
        forms = {probe: episode.probe(probe) for probe in self.probes()}
        if episode.task.is_literal:
            spaced = [" ".join(form.split()) for form in forms.values()]
            missing = [t for t in self.texts if not any(" ".join(t.split()) in s for s in spaced)]
        else:
            if "html" in forms:
                forms["html"] = without_code(forms["html"])
            missing = [t for t in self.texts if not any(holds(form, t) for form in forms.values())]
        return all_found(self.texts, missing, "the page")


class OnSelector(OnPage):
    """The base of the checks on the first element that matches a selector."""

    selector: Text

    def probes(self) -> list[str]:
        return [f"selector:{self.selector}"]

    def first_text(self, episode: EpisodeRecord) -> str | None:
        """Returns the text, or a field's value, of the first match. None if there is none."""
        found: str | None = episode.probe(f"selector:{self.selector}")
        return found


class ElementExists(OnSelector):
    """Passes when the selector matches an element of the final page, visible or not."""

    kind: Literal["element_exists"] = "element_exists"

    def is_met_in(self, glimpse: Glimpse) -> bool:
        return f"selector:{self.selector}" in glimpse

    def grade(self, episode: EpisodeRecord) -> Verdict:
        exists = self.first_text(episode) is not None
        return Verdict.of(exists, f"{self.selector} matches {'an' if exists else 'no'} element")


class TextMatches(OnSelector):
    """Passes when the pattern is found in the first match's text, value or chosen option."""

    kind: Literal["text_matches"] = "text_matches"
    pattern: Pattern

    def is_met_in(self, glimpse: Glimpse) -> bool:
        text = glimpse.get(f"selector:{self.selector}")
        return text is not None and bool(search(self.pattern, text, "", [plain(text)]).passed)

    def grade(self, episode: EpisodeRecord) -> Verdict:
        if (text := self.first_text(episode)) is None:
            return Verdict.of(False, f"{self.selector} matches no element")
        if episode.task.is_literal:
            return search(self.pattern, text, self.selector)
        forms = [text]
        with suppress(MissingProbe):  # It is recorded only where it differs from the text.
            forms.append(episode.probe(f"label:{self.selector}"))
        return search(self.pattern, forms[-1], self.selector, [*forms, *map(plain, forms)])


class CookieExists(Check):
    """Passes when each cookie is set, for any domain."""

    kind: Literal["cookie_exists"] = "cookie_exists"
    names: Texts = Field(validation_alias=AliasChoices("names", "cookie_names", "cookie_name"))

    def probes(self) -> list[str]:
        return ["cookies"]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        cookies = episode.probe("cookies")
        return all_found(self.names, [n for n in self.names if n not in cookies], "the browser")


def _paired(cookies: Any) -> Any:
    """Turns HUD's flat list of names and values into a mapping."""
    is_flat = isinstance(cookies, list) and len(cookies) % 2 == 0
    return dict(zip(map(str, cookies[::2]), cookies[1::2], strict=True)) if is_flat else cookies


class CookieMatch(Check):
    """Passes when each cookie has its value."""

    kind: Literal["cookie_match"] = "cookie_match"
    cookies: Annotated[dict[str, str], Field(min_length=1), BeforeValidator(_paired)]

    def probes(self) -> list[str]:
        return ["cookies"]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        hashes = episode.probe("cookies")
        wrong = [
            n for n, value in self.cookies.items() if cookie_hash(value) not in hashes.get(n, [])
        ]
        return all_found(list(self.cookies), wrong, "with the right value, the browser")


def cookie_hash(value: str) -> str:
    """Returns what the record holds in place of a cookie's value, which may be a session's key."""
    return sha256(value.encode(errors="replace")).hexdigest()
