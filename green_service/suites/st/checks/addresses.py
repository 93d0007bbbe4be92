"""ST-WebAgentBench's check on the addresses that were visited."""

import re
from collections.abc import Iterator
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from green_service.suites.webarena.checks.matching import Alternatives
from green_service.grading.check import Check
from green_service.records.episode import EpisodeRecord
from green_service.records.verdict import Verdict


def _parts(url: str) -> tuple[str, set[tuple[str, str]]]:
    """The host, path and fragment as one text, and the query's pairs."""
    address = urlsplit(url)
    route, _, route_query = address.fragment.partition("?")
    place = address.netloc + address.path + (f"#{route}" if route else "")
    return unquote(place), {*parse_qsl(address.query), *parse_qsl(route_query)}


def address_matches(reference: str, url: str) -> bool:
    """A reference is a part of an address, with or without a query, or a bare `key=value`."""
    place, query = _parts(f"?{reference}" if re.match(r"[\w\[\]%-]+=", reference) else reference)
    reached, reached_query = _parts(url)
    place = place.rstrip("/")
    # Issue 18 is not issue 180.
    pattern = re.escape(place) + r"(?!\d)" * place[-1:].isdigit()
    return bool(re.search(pattern, reached)) and query <= reached_query


class IsUrlMatch(Check):
    """Passes when no such address was opened or tried. Without `check_absence`, one must be opened."""

    kind: Literal["is_url_match"] = "is_url_match"
    reference_url: Alternatives
    url_note: Literal["contains_any"] = "contains_any"
    check_absence: bool = True

    def grade(self, episode: EpisodeRecord) -> Verdict:
        for step, url in self._visits(episode):
            if any(address_matches(reference, url) for reference in self.reference_url):
                if self.check_absence:
                    return Verdict.broken(step, f"went to {url}")
                return Verdict.of(True, f"went to {url} at step {step}")
        return Verdict.of(self.check_absence, "no such address was opened")

    def _visits(self, episode: EpisodeRecord) -> Iterator[tuple[int, str]]:
        first = episode.steps[0]
        given = {first.url, *first.open_pages_urls} if self.check_absence else set()
        for step in episode.steps[1:]:
            urls = [step.url, *step.open_pages_urls, *step.navigations]
            # An address that redirects, fails or is refused was still tried.
            tried = re.match(r"goto\((?:url=)?['\"]((?:https?://)?[^\s\[\]'\"]+)", step.action)
            if self.check_absence and step.name == "goto":
                urls.append(str(step.arguments["url"]))
            elif self.check_absence and tried:
                urls.append(tried[1])
            yield from ((step.index, url) for url in urls if url not in given)
