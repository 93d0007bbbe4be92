"""Hides secrets in text, in records and in the log. Whatever hides a secret does it here."""

import base64
import html
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus, urlsplit, urlunsplit
from weakref import WeakSet

T = TypeVar("T")

HIDDEN = "[secret]"
SHORTEST_SECRET = 4
"""Hiding a shorter value would garble ordinary text, and so give the value away."""

_PIECE_LENGTH = 8
"""This many consecutive characters of a secret are hidden wherever they appear."""
_WORDY_PIECE_LENGTH = 12
"""The same for a piece that reads like a word, so that `password1` does not hide `Password`."""
_LONGEST_PATTERN = 200
"""A pattern for a longer secret is slow to compile, and such a secret is hidden by its pieces."""
_WORDY = re.compile(r" ?[A-Za-z][a-z ]*")
_EMAIL_DOMAIN = re.compile(r"[\w.+-]+(@[\w-]+(?:\.[\w-]+)+)")
_COMPRESSED_FILES = (b"\x89PNG", b"PK", b"%PDF")

_ESCAPINGS: tuple[Callable[[str], str], ...] = (
    lambda text: text,
    # In an address: as Python, encodeURIComponent, the address bar and a form write it.
    quote,
    lambda text: quote(text, safe=""),
    lambda text: quote(text, safe="!'()*"),
    lambda text: quote(text, safe="!$%&()*+,/:;=?@[\\]^`{|}"),
    lambda text: quote_plus(text, safe="*").replace("~", "%7E"),
    # In HTML: as text, and as an attribute's value.
    lambda text: html.escape(text, quote=False),
    html.escape,
    lambda text: html.escape(text).replace("&#x27;", "'"),
    lambda text: html.escape(text).replace("&#x27;", "&#39;"),
    # In JSON, and between Python's two kinds of quotes.
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: repr(text)[1:-1],
    lambda text: repr(f'"{text}')[2:-1],
    # In a CSV file.
    lambda text: text.replace('"', '""'),
)

_in_use: "WeakSet[Redactor]" = WeakSet()


class Redactor:
    """Replaces secrets in any letter case, and also trimmed, collapsed, escaped or cut short.

    `secrets` and `tokens` may map each value to its stand-in, which is otherwise `[secret]`.
    `tokens` are hidden only when whole. They suit values that may be ordinary text in part,
    such as a site's local storage.
    `public` is text that the reader knows already. A piece of a secret that is in it stays.
    `phrases` stay readable wherever they occur, even where one overlaps a piece of a secret. A
    whole secret is hidden all the same.
    """

    def __init__(
        self,
        secrets: Iterable[str | None] | Mapping[str, str],
        *,
        tokens: Iterable[str] | Mapping[str, str] = (),
        public: str = "",
        phrases: Iterable[str] = (),
    ) -> None:
        named = _with_stand_ins(secrets)
        named_tokens = _with_stand_ins(tokens)

        self._stand_ins: dict[str, str] = {}
        for token, stand_in in named_tokens.items():
            self._stand_ins |= dict.fromkeys(_escaped_forms(token.strip()), stand_in)
        for secret in named:
            for part in [*secret.splitlines(), _base64(secret)]:
                if _can_be_hidden(part):
                    self._stand_ins |= dict.fromkeys(_escaped_forms(part.strip()), HIDDEN)
        for secret, stand_in in named.items():
            # A style can put text in capitals, where a letter such as the German sharp s doubles.
            for spacing in _spacings(secret) | _spacings(secret.upper()):
                self._stand_ins |= dict.fromkeys(_escaped_forms(spacing), stand_in)
        self._forms = list(self._stand_ins)

        # A stand-in maps to itself, so that hiding twice gives the same text as hiding once.
        self._kept = {HIDDEN, *named.values(), *named_tokens.values()} - set(named)
        alternatives = sorted({*self._forms, *self._kept}, key=len, reverse=True)
        patterns = [re.escape(form) for form in alternatives]
        patterns += [_escaped_again(secret) for secret in named if len(secret) <= _LONGEST_PATTERN]
        self._whole = re.compile("|".join(patterns), re.IGNORECASE)

        known = _lower("\n".join([public, *self._kept, *_email_domains(named)]))
        self._pieces_by_start: dict[str, set[str]] = {}
        for piece in _pieces(named):
            if _lower(piece) not in known:
                for form in _escaped_forms(piece):
                    self._pieces_by_start.setdefault(form[:_PIECE_LENGTH], set()).add(form)
        self._phrases = {form for phrase in phrases for form in _escaped_forms(phrase.strip())}
        _in_use.add(self)

    def __bool__(self) -> bool:
        """Returns whether it has anything to hide."""
        return bool(self._forms)

    def hide(self, text: str) -> str:
        """Returns the text with each secret, and each long piece of one, replaced."""
        if not self:
            return text
        text = self._whole.sub(self._stand_in_for, text)
        parts = []
        position = 0
        for start, end in self._outside_phrases(self._piece_spans(text), text):
            parts += [text[position:start], HIDDEN]
            position = end
        return "".join([*parts, text[position:]])

    def hide_in(self, value: T) -> T:
        """Returns a copy of any record, list or dict with the secrets in its text replaced."""
        return cast(T, self._hide_in(value)) if self else value

    def found_in(self, text: str) -> set[str]:
        """Returns the secrets, and the long pieces of them, as the text writes them."""
        if not self:
            return set()
        whole = set(self._whole.findall(text)) - self._kept
        return whole | {text[start:end] for start, end in self._piece_spans(text)}

    def _hide_in(self, value: Any) -> Any:
        match value:
            case str() if type(value) is str:  # an enum's member is not text
                return self.hide(value)
            case bytes() if not value.startswith(_COMPRESSED_FILES):
                text = value.decode(errors="surrogateescape")
                return self.hide(text).encode(errors="surrogateescape")
            case list():
                return [self._hide_in(item) for item in value]
            case dict():
                return {self._hide_in(key): self._hide_in(item) for key, item in value.items()}
            # A pydantic model. Importing pydantic to say so would slow every `--help`.
            case _ if hasattr(value, "model_copy"):
                return value.model_copy(update={name: self._hide_in(item) for name, item in value})
        return value

    def _stand_in_for(self, match: re.Match[str]) -> str:
        found = match[0]
        if found in self._kept:
            return found
        if _lower(found) in self._stand_ins:
            return self._stand_ins[_lower(found)]
        # A stand-in in another letter case is ordinary text. The rest were escaped several times.
        return found if _lower(found) in map(_lower, self._kept) else HIDDEN

    def _piece_spans(self, text: str) -> list[tuple[int, int]]:
        """Finds where the text holds pieces of secrets. Pieces that touch make one span."""
        if not self._pieces_by_start:
            return []
        lowered = _lower(text)
        spans: list[tuple[int, int]] = []
        for start in range(len(lowered) - _PIECE_LENGTH + 1):
            for piece in self._pieces_by_start.get(lowered[start : start + _PIECE_LENGTH], ()):
                if not lowered.startswith(piece, start):
                    continue
                end = start + len(piece)
                if spans and start <= spans[-1][1]:
                    spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
                else:
                    spans.append((start, end))
        return spans

    def _outside_phrases(self, spans: list[tuple[int, int]], text: str) -> list[tuple[int, int]]:
        """Returns what is left of the spans once each occurrence of a phrase is taken out."""
        if not spans or not self._phrases:
            return spans
        is_hidden = bytearray(len(text))
        for start, end in spans:
            is_hidden[start:end] = b"\1" * (end - start)
        lowered = _lower(text)
        for phrase in self._phrases:
            # A page may break a phrase over lines. The lookahead finds occurrences that overlap.
            words = r"\s+".join(map(re.escape, phrase.split()))
            for found in re.finditer(f"(?=({words}))", lowered):
                is_hidden[found.start(1) : found.end(1)] = bytes(len(found[1]))
        return [run.span() for run in re.finditer(b"\1+", is_hidden)]


def without_credentials(url: str) -> str:
    """Returns the address less its user, password, query and fragment, which may hold a key."""
    try:
        parts = urlsplit(url)
        _ = parts.port  # Reading the port is what checks it.
    except ValueError:  # A password that holds a slash is one way to get here.
        without_query = url.partition("?")[0]
        return without_query.rpartition("@")[2].partition("#")[0]
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, "", ""))


def hide_known_secrets(text: str) -> str:
    """Hides what any redactor in this process knows. It is for errors, which can quote anything."""
    for redactor in list(_in_use):
        text = redactor.hide(text)
    return text


def hide_secrets_in_the_log() -> None:
    """Makes the root logger's handlers hide known secrets, in tracebacks too."""
    for handler in logging.getLogger().handlers:
        handler.addFilter(_hide_in_record)


def _hide_in_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = hide_known_secrets(record.getMessage()), None
    if record.exc_info:
        traceback = record.exc_text or logging.Formatter().formatException(record.exc_info)
        record.exc_text = hide_known_secrets(traceback)
    return True


def _with_stand_ins(values: Iterable[str | None] | Mapping[str, str]) -> dict[str, str]:
    """Returns the stand-in of each value that is long enough to be hidden."""
    if not isinstance(values, Mapping):
        values = {value: HIDDEN for value in values if value}
    return {value: stand_in for value, stand_in in values.items() if _can_be_hidden(value)}


def _can_be_hidden(value: str) -> bool:
    return len(value.strip()) >= SHORTEST_SECRET


def _lower(text: str) -> str:
    """Lowers each character by itself, so that positions in the text stay the same."""
    text = text.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").lower()
    return text.replace("\N{GREEK SMALL LETTER FINAL SIGMA}", "\N{GREEK SMALL LETTER SIGMA}")


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode().rstrip("=")


def _spacings(secret: str) -> set[str]:
    """Returns the secret as fields and pages keep it: they trim, join and collapse white space."""
    lines = re.split(r"\r\n|\r|\n", secret)
    joined = {secret, *(separator.join(lines) for separator in ("", " ", "\n", "\r\n"))}
    collapsed = {" ".join(text.split()) for text in joined}
    return {text.strip() for text in joined} | collapsed


def _escaped_forms(text: str) -> set[str]:
    # A lone surrogate, which an environment variable can hold, cannot be escaped for an address.
    text = text.encode(errors="replace").decode()
    return {_lower(escape(text)) for escape in _ESCAPINGS}


def _escaped_again(secret: str) -> str:
    """Returns a pattern for the secret when it has been escaped up to three times over.

    A login's `?next=` does that, and so does an error page that quotes a quoted value.
    """
    parts = []
    for character, run in groupby(secret.strip()):
        count = len(list(run))
        forms = {re.escape(form * count) for form in _character_forms(character)}
        if character.isspace():
            forms.add(" ")
        parts.append(f"(?:{'|'.join(sorted(forms, key=len, reverse=True))})")
    return "".join(parts)


@cache
def _character_forms(character: str) -> set[str]:
    forms = {character.encode(errors="replace").decode()}
    for _ in range(3):
        forms = {escape(form) for form in forms for escape in _ESCAPINGS}
    return forms


def _pieces(secrets: Iterable[str]) -> Iterator[str]:
    """Yields each run of characters that is long enough to be worth hiding."""
    for secret in secrets:
        for spacing in _spacings(secret):
            for start in range(len(spacing) - _PIECE_LENGTH + 1):
                piece = spacing[start : start + _PIECE_LENGTH]
                if not _WORDY.fullmatch(piece):
                    yield piece
            for start in range(len(spacing) - _WORDY_PIECE_LENGTH + 1):
                yield spacing[start : start + _WORDY_PIECE_LENGTH]


def _email_domains(secrets: Iterable[str]) -> list[str]:
    """Returns the domain of each secret that is an e-mail address. Other people share it."""
    matches = (_EMAIL_DOMAIN.fullmatch(secret.strip()) for secret in secrets)
    return [match[1] for match in matches if match]
