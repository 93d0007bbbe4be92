"""What can be read from a goal's wording."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

_QUOTE = re.compile(r'["“]([^"“”]*+)["”]')
_VERB = re.compile(r"\b(?:(enter|type|fill|write)|click|press|select|choose|find|hit)\b", re.I)
_DATES = {r"\b\d\d?/\d\d?/\d{4}\b": "%m/%d/%Y", r"\b\d{4}-\d\d-\d\d\b": "%Y-%m-%d"}


@dataclass(frozen=True)
class Quote:
    text: str
    noun: str
    """The word before it: `username` in `the username "juan"`."""
    to_type: bool


class Goal:
    def __init__(self, text: str) -> None:
        self.text = text
        self.unquoted = _QUOTE.sub("", text)
        self.quotes: list[Quote] = []
        pieces, to_type = _QUOTE.split(text), False
        for before, quoted in zip(pieces[::2], pieces[1::2], strict=False):
            if verbs := _VERB.findall(before):
                to_type = bool(verbs[-1])
            noun = "".join(re.findall(r"\w+", before)[-1:])
            self.quotes.append(Quote(quoted, noun.lower(), to_type))

    def says(self, pattern: str) -> bool:
        """Whether the pattern occurs as whole words, in any case, outside quotation marks."""
        return bool(re.search(rf"(?<!\w)(?:{pattern})(?!\w)", self.unquoted, re.IGNORECASE))

    def names(self, name: str) -> bool:
        """Whether the name occurs as whole words, exactly as it is written."""
        return bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self.text))

    @property
    def has_several_parts(self) -> bool:
        return self.says("and|then|when|after") or bool(re.search(r"[.?!]\s+\w", self.unquoted))

    @property
    def date(self) -> tuple[str, date] | None:
        """A date in the goal, as written and as read."""
        for pattern, layout in _DATES.items():
            if written := re.search(pattern, self.text):
                with suppress(ValueError):
                    return written[0], datetime.strptime(written[0], layout).date()
        return None
