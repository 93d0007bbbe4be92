"""The base of all checks. Subclassing it with a new `kind` is all that a new check takes."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from green_service.records.episode import Episode
from green_service.records.task import Spec
from green_service.records.verdict import Verdict


class Check(BaseModel, ABC):
    model_config = ConfigDict(extra="forbid")
    kinds: ClassVar[dict[str, type["Check"]]] = {}

    kind: str

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if isinstance(kind := cls.model_fields["kind"].default, str):
            Check.kinds[kind] = cls

    @abstractmethod
    def grade(self, episode: Episode) -> Verdict: ...

    def spec(self) -> Spec:
        return self.model_dump(mode="json")
