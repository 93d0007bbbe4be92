"""Parameters that hold alternatives, as a list or joined by ` |OR| ` as WebArena's files have them."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from green_service.grading.check import Text

_OR = re.compile(r"\s*\|or\|\s*", re.IGNORECASE)


def alternatives(text: str) -> list[str]:
    return _OR.split(text.strip())


def _split(given: Any) -> Any:
    return given if isinstance(given, list) else alternatives(str(given)) if given else []


Alternatives = Annotated[
    list[Text], Field(min_length=1), BeforeValidator(_split, json_schema_input_type=str | list[str])
]
