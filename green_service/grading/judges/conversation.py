"""All the requests behind one judgement, with their transcript and cost."""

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
    def __init__(self, endpoint: JudgeModel, read_blob: Callable[[Blob], bytes]) -> None:
        self._endpoint = endpoint
        self._read_blob = read_blob
        self._messages: list[Any] = []
        self.budget = EvidenceLimits(MAX_CHARACTERS, endpoint.settings.images)
        self.transcript: list[Turn] = []
        self.usages: list[Usage] = []

    def begin(self, system: str, first: Turn) -> None:
        """Starts a conversation that knows nothing of the earlier ones."""
        self._messages = []
        self.say(Turn(role="system", text=system))
        self.say(first)

    def say(self, turn: Turn, **fields: Any) -> None:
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
        completion = await self._endpoint.complete(self._messages, shape, tools)
        self.usages.append(completion.usage)
        text = clip(completion.text, _KEPT_OF_A_REPLY)
        message: dict[str, Any] = {"role": "assistant", "content": text or "(nothing)"}
        if tools and (calls := [call.to_dict(warnings=False) for call in completion.tool_calls]):
            message |= {"content": text or None, "tool_calls": calls}
            text = "\n".join(filter(None, [text, *(_written(call) for call in calls)]))
        self._messages.append(message)
        self.transcript.append(Turn(role="assistant", text=clip(text, _KEPT_OF_A_REPLY)))
        return completion

    async def read(self, completion: ChatAnswer, shape: type[Shape]) -> Shape:
        """An unusable reply is asked for once more. A verdict never is, whatever it says."""
        try:
            return read_reply(completion.text, shape)
        except UnusableReply as problem:
            self.say(Turn(role="user", text=prompts.AGAIN.format(problem=problem)))
        return read_reply((await self.listen(shape)).text, shape)

    async def ask(
        self, system: str, show: Callable[[EvidenceLimits], Turn], shape: type[Shape]
    ) -> Shape:
        async def once(budget: EvidenceLimits) -> Shape:
            self.begin(system, show(budget))
            return await self.read(await self.listen(shape), shape)

        return await self.fitting(once)

    async def fitting(self, converse: Callable[[EvidenceLimits], Awaitable[Found]]) -> Found:
        """Starts again with less evidence for as long as the model's context overflows."""
        *larger, smallest = self.budget.shrinking()
        for budget in larger:
            before, paid = len(self.transcript), len(self.usages)
            with suppress(ContextOverflow):
                return await converse(budget)
            if len(self.usages) == paid:  # The model never saw it.
                del self.transcript[before:]
        return await converse(smallest)


def _written(call: dict[str, Any]) -> str:
    function = call.get("function") or {}
    return f"{function.get('name')}({function.get('arguments')})"
