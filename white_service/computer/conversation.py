"""What the computer-use agent needs of its talk with a model, whichever API carries that."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from webassay.models.client import Json, ModelClient
from webassay.protocol import Dialect, ModelCall, Usage
from webassay.tools import Tool

GONE = "[An earlier screenshot is no longer shown.]"
NOT_RUN = "Not executed: an earlier computer action in this turn failed."
"""Anthropic's models were trained on these very words."""


@dataclass(frozen=True)
class ToolCall:
    """One call in a model's turn."""

    actions: list[Json]
    """What green is sent for it, in the model's own form. OpenAI's calls hold several actions."""
    original: Json = field(default_factory=dict)
    """The call as the API gave it, which says how it is to be answered."""


@dataclass(frozen=True)
class ModelTurn:
    """One answer from the model."""

    text: str
    calls: list[ToolCall]
    usage: Usage
    record: ModelCall
    thoughts: str = ""
    confirmations: list[str] = field(default_factory=list)
    """What the provider wants the user to agree to, before the calls are carried out."""
    problem: str = ""
    """If the turn is neither calls nor a final answer, what to tell the model."""
    is_cut_off: bool = False


@dataclass(frozen=True)
class CallResult:
    """How one call went."""

    call: ToolCall
    error: str = ""
    zoom: bytes | None = None


@dataclass(frozen=True)
class Page:
    """What the model is shown of the browser."""

    url: str
    note: str
    """What a screenshot of the page leaves out, such as the tabs or a dialog."""
    screenshot: bytes


class Conversation(ABC):
    """One episode's messages to and from a model.

    Messages are only ever added at the end, so that the provider's prompt cache stays warm. Old
    screenshots are the exception, and so they are dropped many at a time, and seldom.
    """

    dialect: ClassVar[Dialect]
    viewport: ClassVar[str]
    """A size of screenshot that the family's models take as it is."""
    most_screenshots: ClassVar[int] = 15
    kept_screenshots: ClassVar[int] = 3
    """When there are more than the most, all but so many are dropped."""

    def __init__(self, model: ModelClient, instructions: str, tools: Sequence[Tool]) -> None:
        """`tools` are the actions to offer as functions, beside the family's own."""
        self.model = model
        self.instructions = instructions
        self.tools = tools
        self._droppers: list[Callable[[], object]] = []

    @abstractmethod
    def tell(self, text: str, page: Page | None = None, pictures: Sequence[bytes] = ()) -> None:
        """Adds a message from the user. `pictures` are the goal's, and are never dropped."""

    @abstractmethod
    async def ask(self, seconds: float) -> ModelTurn:
        """Returns the model's next turn, and adds it. Raises as `ModelClient.request` does."""

    @abstractmethod
    def report(self, results: Sequence[CallResult], page: Page) -> None:
        """Answers each call of the last turn. That acknowledges the turn's confirmations too."""

    @abstractmethod
    def take_back(self) -> None:
        """Removes the last turn, whose calls will not be answered."""

    def drop_screenshots(self, keep: int) -> bool:
        """Drops all but the latest screenshots. Returns whether there were any to drop."""
        old, self._droppers = self._droppers[:-keep], self._droppers[-keep:]
        for drop in old:
            drop()
        return bool(old)

    def _droppable(self, part: Json, stand_in: Json) -> Json:
        """Returns a part that holds a screenshot, and notes what will take its place one day.

        If that makes too many, the old ones are dropped now.
        """

        def drop() -> None:
            part.clear()
            part.update(stand_in)

        self._droppers.append(drop)
        if len(self._droppers) > self.most_screenshots:
            self.drop_screenshots(self.kept_screenshots)
        return part


def errors_in(results: Sequence[CallResult]) -> str:
    """Returns the calls' errors as text, for an API whose results have no field for them."""
    errors = [result.error for result in results if result.error not in ("", NOT_RUN)]
    return "".join(f"An action failed, and any after it did not run: {error}\n" for error in errors)
