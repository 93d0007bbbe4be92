"""Planned faults: requests that a task tells its site to answer with an error page."""

from collections import Counter
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from webassay.text import printable


class Fault(BaseModel):
    """Answers matching requests with an error page, and changes nothing."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, frozen=True)

    path: str
    """A glob, such as `/product/*`."""
    method: Literal["GET", "POST"] | None = None
    status: int = Field(500, ge=400, le=599)
    message: Annotated[str, Field(max_length=5000), AfterValidator(printable)] = (
        "Something went wrong on our side. Nothing was changed."
    )
    times: int | None = Field(None, ge=1)
    """How often it fails before it works. None means always."""


class FaultPlan:
    """Holds one episode's faults, and counts how often each has happened."""

    def __init__(self, faults: list[Fault]) -> None:
        self._faults = faults
        self._failures: Counter[Fault] = Counter()

    def take(self, method: str, path: str) -> Fault | None:
        """Returns the first fault that is due for this request, and counts it as having happened."""
        for fault in self._faults:
            is_due = fault.times is None or self._failures[fault] < fault.times
            if is_due and fault.method in (None, method) and fnmatchcase(path, fault.path):
                self._failures[fault] += 1
                return fault
        return None
