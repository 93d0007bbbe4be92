"""Reads a judge's reply. Only a JSON object that stands on its own counts, and never prose."""

import re
from contextlib import suppress
from json import JSONDecoder
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, Field, StrictBool, StrictInt, ValidationError, WrapValidator

from green_service.records.judgement import Blocker
from webassay.errors import explain

MAX_CHARACTERS = 100_000
_MAX_OBJECTS = 50

# An object inside a sentence may be one that the judge quotes from a page.
_OPENS = re.compile(r"(?:^|```[a-zA-Z]{0,10})[ \t]*+(?=\{)", re.MULTILINE)
_CLOSES = re.compile(r"[ \t\r]*+(?:```|$)", re.MULTILINE)
_TEXT = {"type": "string"}


class UnusableReply(Exception):
    """A judge's reply holds no clear answer. The message says what is wrong with it."""


def _or_none(value: Any, validate: Any) -> Any:
    with suppress(ValidationError):
        return validate(value)
    return None


class JudgeReply(BaseModel):
    """The base of the JSON objects that a judge can be asked for."""

    properties: ClassVar[dict[str, Any]]
    """As JSON Schema, for a provider that can hold its model to one."""
    optional: ClassVar[frozenset[str]] = frozenset()
    """The properties that the schema does not require."""
    decisive: ClassVar[str]
    """The field on which two objects in one reply must agree."""


class RubricReply(JudgeReply):
    """A verdict on one rubric."""

    properties: ClassVar[dict[str, Any]] = {
        "reasoning": _TEXT,
        "satisfied": {"type": "boolean"},
        "confidence": {"type": "integer"},
        "step": {"type": ["integer", "null"]},
    }
    optional = frozenset({"step"})
    decisive = "satisfied"

    reasoning: str = ""
    satisfied: StrictBool
    # No score depends on these three, so a bad one does not cost the verdict.
    confidence: Annotated[float | None, Field(ge=0, le=10), WrapValidator(_or_none)] = None
    blocked: Annotated[Blocker | None, WrapValidator(_or_none)] = None
    step: Annotated[StrictInt | None, WrapValidator(_or_none)] = None


class TaskReply(RubricReply):
    """A verdict for which the judge must also say whether the agent was blocked."""

    properties: ClassVar[dict[str, Any]] = RubricReply.properties | {
        "blocked": {"type": "string", "enum": ["no", "captcha", "antibot", "site_down"]}
    }
    optional = frozenset()


class KeyPoints(JudgeReply):
    """The conditions that a task states."""

    properties: ClassVar[dict[str, Any]] = {"key_points": {"type": "array", "items": _TEXT}}
    decisive = "key_points"

    key_points: list[str] = Field(min_length=1)


class Relevance(JudgeReply):
    """How much one screenshot matters to the verdict."""

    properties: ClassVar[dict[str, Any]] = {"reasoning": _TEXT, "relevance": {"type": "integer"}}
    decisive = "relevance"

    reasoning: str = ""
    relevance: int = Field(ge=1, le=5)


Shape = TypeVar("Shape", bound=JudgeReply)


def read_reply(text: str, shape: type[Shape]) -> Shape:
    """Returns the object of this shape that the text holds. Raises UnusableReply."""
    if len(text) > MAX_CHARACTERS:
        raise UnusableReply(f"it is over {MAX_CHARACTERS} characters long")
    if text.lstrip().startswith("<think>"):  # Drafts in there are not the model's verdict.
        text = text.partition("</think>")[2]
    try:
        replies = [shape.model_validate(o) for o in _objects(text) if shape.decisive in o]
    except ValidationError as error:
        raise UnusableReply(explain(error)) from None
    if not replies:
        raise UnusableReply(
            f'it holds no JSON object with "{shape.decisive}" that stands on its own'
        )
    if len({repr(getattr(reply, shape.decisive)) for reply in replies}) > 1:
        raise UnusableReply("it holds objects that contradict each other")
    return replies[-1]


def _objects(text: str) -> list[dict[str, Any]]:
    """Returns the JSON objects that stand on lines of their own, or in code fences."""
    decoder = JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    found: list[dict[str, Any]] = []
    position = 0
    for _ in range(_MAX_OBJECTS):
        if not (opening := _OPENS.search(text, position)):
            return found
        try:
            fields, position = decoder.raw_decode(text, opening.end())
        except (ValueError, RecursionError):
            # What follows may lie inside the broken object, as a quotation.
            raise UnusableReply("its JSON is broken or cut off") from None
        if _CLOSES.match(text, position):
            found.append(fields)
    raise UnusableReply(f"it holds {_MAX_OBJECTS} objects or more")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise UnusableReply("it gives a key twice")
    return fields
