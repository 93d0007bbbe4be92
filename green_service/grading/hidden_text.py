"""Finds the texts that checks need unredacted, and marks a verdict that redaction may have swayed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from green_service.grading.check import Check
from green_service.records.episode import EpisodeRecord, MissingProbe
from green_service.records.task import Spec
from green_service.records.verdict import Verdict
from webassay.redaction import HIDDEN

_NOT_LITERAL = re.compile(r"kind|pattern|locator|expression|query|function|\w*selectors?")
"""The names of the fields whose text is not looked for as it stands."""
_GLOB_FIELDS = ("request", "change")
_NOTE = "part of what this check read was hidden as a secret, so its pattern may have misjudged it"


def literal_texts(checks: list[Spec]) -> list[str]:
    """Returns the texts that these checks look for word for word."""
    literals: list[str] = []
    for field, text in _texts_by_field(checks):
        if field in _GLOB_FIELDS:
            # A request's method is recorded apart from its address.
            literals += re.split(r"^[A-Z]+ (?=[/*h])|\*", text)
        elif not _NOT_LITERAL.fullmatch(field):
            # Some checks take alternatives in one text, and ignore the quotes around each.
            options = [option.strip().strip("'\"") for option in re.split(r"(?i)\|or\|", text)]
            literals += [text, *options]
    return [literal for literal in literals if literal.strip()]


def note_hidden_text(verdict: Verdict, check: Check, episode: EpisodeRecord) -> Verdict:
    """Returns the verdict, with a note in its reason if the check's pattern read hidden text.

    The verdict stands, since an agent could otherwise undo a failure by typing `[secret]`.
    """
    if _has_pattern(check) and any(HIDDEN in text for text in _readings(check, episode)):
        return verdict.model_copy(update={"reason": f"{verdict.reason} ({_NOTE})"})
    return verdict


def _has_pattern(check: Check) -> bool:
    # A glob whose only wildcard is `*` is safe: the texts between its stars are spared.
    return any(
        field == "pattern" or (field in _GLOB_FIELDS and re.search(r"[?[]", text))
        for field, text in _texts_by_field(check.spec())
    )


def _readings(check: Check, episode: EpisodeRecord) -> Iterator[str]:
    """Yields, as JSON, each recorded probe that the check may have read."""
    wanted = check.probes()
    for step in episode.steps:
        for name in [*step.probes, *step.probe_blobs]:
            # A site's state is recorded whether or not a check asks for it.
            if name in wanted or name.startswith("site:"):
                with suppress(MissingProbe):  # The check could not read it either.
                    yield json.dumps(episode.probe(name, step))


def _texts_by_field(value: object, field: str = "") -> Iterator[tuple[str, str]]:
    """Yields each text in a check's fields, however deep, with the name of its field."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, list):
        for item in value:
            yield from _texts_by_field(item, field)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts_by_field(item, field if field in _GLOB_FIELDS else name)
