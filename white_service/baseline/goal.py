"""Reads from a goal's wording what the baseline's rules need: quoted texts, names and dates."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

_QUOTE = re.compile(r'["“]([^"“”]*+)["”]')
_VERB = re.compile(r"\b(?:(enter|type|fill|write)|click|press|select|choose|find|hit)\b", re.I)
_DATES = {r"\b\d\d?/\d\d?/\d{4}\b": "%m/%d/%Y", r"\b\d{4}-\d\d-\d\d\b": "%Y-%m-%d"}


@dataclass(frozen=True)
class Quote:
    """A text that the goal puts in quotation marks, and whether it is to be typed."""

    text: str
    noun: str
    """The word before it: `username` in `the username "juan"`."""
    to_type: bool


class Goal:
    """A task's goal, with its quoted texts picked out."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.unquoted = _QUOTE.sub("", text)
        self.quotes: list[Quote] = []
        pieces = _QUOTE.split(text)
        to_type = False
        for before, quoted in zip(pieces[::2], pieces[1::2], strict=False):
            # The latest verb decides, and the pattern captures only the verbs of typing.
            if verbs := _VERB.findall(before):
                to_type = bool(verbs[-1])
            words = re.findall(r"\w+", before)
            noun = words[-1] if words else ""
            self.quotes.append(Quote(quoted, noun.lower(), to_type))

    def says(self, pattern: str) -> bool:
        """Returns whether the pattern occurs as whole words, in any case, outside quotes."""
        return bool(re.search(rf"(?<!\w)(?:{pattern})(?!\w)", self.unquoted, re.IGNORECASE))

    def names(self, name: str) -> bool:
        """Returns whether the name occurs as whole words, exactly as it is written."""
        return bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self.text))

    @property
    def has_several_parts(self) -> bool:
        return self.says("and|then|when|after") or bool(re.search(r"[.?!]\s+\w", self.unquoted))

    @property
    def date(self) -> tuple[str, date] | None:
        """A date in the goal, as written and as read."""
        for pattern, layout in _DATES.items():
            if written := re.search(pattern, self.text):
                with suppress(ValueError):  # It only looks like a date.
                    return written[0], datetime.strptime(written[0], layout).date()
        return None
