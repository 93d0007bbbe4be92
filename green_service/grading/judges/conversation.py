"""Makes the requests behind one judgement, and keeps their transcript and cost."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from green_service.grading.judges import prompts
from green_service.grading.judges.evidence import MAX_CHARACTERS, EvidenceLimits
from green_service.grading.judges.model import JudgeModel
from green_service.grading.judges.replies import Shape, UnusableReply, read_reply
from green_service.records.episode import Blob
from green_service.records.judgement import Turn
from webassay.models.chat import ChatAnswer, image_part
from webassay.models.failures import ContextOverflow
from webassay.protocol import Usage
from webassay.text import clip, encodable

_KEPT_OF_A_REPLY = 20_000

Found = TypeVar("Found")


class JudgeConversation:
    """The messages exchanged with the judge's model for one judgement."""

    def __init__(self, model: JudgeModel, read_blob: Callable[[Blob], bytes]) -> None:
        self._model = model
        self._read_blob = read_blob
        self._messages: list[Any] = []
        self.budget = EvidenceLimits(MAX_CHARACTERS, model.settings.images)
        self.transcript: list[Turn] = []
        self.usages: list[Usage] = []

    def begin(self, system: str, first: Turn) -> None:
        """Starts afresh with these two messages. The transcript keeps the earlier ones."""
        self._messages = []
        self.say(Turn(role="system", text=system))
        self.say(first)

    def say(self, turn: Turn, **fields: Any) -> None:
        """Adds a message for the next request."""
        turn.text = encodable(turn.text)
        content: Any = turn.text
        if turn.images:
            images = [image_part(self._read_blob(blob)) for blob in turn.images]
            content = [{"type": "text", "text": turn.text}, *images]
        self._messages.append({"role": turn.role, "content": content, **fields})
        self.transcript.append(turn)

    async def listen(
        self, shape: type[Shape] | None = None, tools: Sequence[Any] | None = None
    ) -> ChatAnswer:
        """Sends the messages so far, and adds the model's answer to them."""
        completion = await self._model.complete(self._messages, shape, tools)
        self.usages.append(completion.usage)
        text = clip(completion.text, _KEPT_OF_A_REPLY)
        message: dict[str, Any] = {"role": "assistant", "content": text or "(nothing)"}
        if tools and completion.tool_calls:
            calls = [call.to_dict(warnings=False) for call in completion.tool_calls]
            message |= {"content": text or None, "tool_calls": calls}
            text = "\n".join(filter(None, [text, *(_call_as_text(call) for call in calls)]))
        self._messages.append(message)
        self.transcript.append(Turn(role="assistant", text=clip(text, _KEPT_OF_A_REPLY)))
        return completion

    async def read(self, completion: ChatAnswer, shape: type[Shape]) -> Shape:
        """Returns the reply in an answer, and asks once more if it is unusable.

        A usable verdict is never asked for again, whatever it says. Raises UnusableReply.
        """
        try:
            return read_reply(completion.text, shape)
        except UnusableReply as problem:
            self.say(Turn(role="user", text=prompts.AGAIN.format(problem=problem)))
        return read_reply((await self.listen(shape)).text, shape)

    async def ask(
        self, system: str, show: Callable[[EvidenceLimits], Turn], shape: type[Shape]
    ) -> Shape:
        """Asks one question, with as much evidence from `show` as fits, and returns the reply."""

        async def once(budget: EvidenceLimits) -> Shape:
            self.begin(system, show(budget))
            return await self.read(await self.listen(shape), shape)

        return await self.fitting(once)

    async def fitting(self, converse: Callable[[EvidenceLimits], Awaitable[Found]]) -> Found:
        """Runs `converse`, again with less evidence each time that the model's context overflows."""
        *larger, smallest = self.budget.shrinking()
        for budget in larger:
            turns_before = len(self.transcript)
            answers_before = len(self.usages)
            with suppress(ContextOverflow):
                return await converse(budget)
            if len(self.usages) == answers_before:  # The model never saw these turns.
                del self.transcript[turns_before:]
        return await converse(smallest)


def _call_as_text(call: dict[str, Any]) -> str:
    function = call.get("function") or {}
    return f"{function.get('name')}({function.get('arguments')})"
