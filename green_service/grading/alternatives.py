"""Reads a check's parameter that holds alternatives: a list, or one text joined by ` |OR| `."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from green_service.grading.check import Text

_OR = re.compile(r"\s*\|or\|\s*", re.IGNORECASE)


def alternatives(text: str) -> list[str]:
    """Returns the parts of a text between its ` |OR| `s."""
    return _OR.split(text.strip())


def _split(given: Any) -> Any:
    if isinstance(given, list):
        return given
    return alternatives(str(given)) if given else []


Alternatives = Annotated[
    list[Text], Field(min_length=1), BeforeValidator(_split, json_schema_input_type=str | list[str])
]
