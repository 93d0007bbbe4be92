"""Agent mode: the judge looks through the record itself, for a bounded number of turns."""

from typing import Any

from green_service.grading.judges import prompts
from green_service.grading.judges.conversation import JudgeConversation
from green_service.grading.judges.evidence import Evidence, EvidenceLimits, with_images
from green_service.grading.judges.replies import TaskReply
from green_service.grading.judges.tools import DECLARATIONS, RecordReader
from green_service.records.judgement import Turn

MAX_TURNS = 12
MAX_CALLS_A_TURN = 8


async def inquire(conversation: JudgeConversation, evidence: Evidence, question: str) -> TaskReply:
    async def converse(budget: EvidenceLimits) -> TaskReply:
        desk = RecordReader(evidence, budget)
        outline = [evidence.task, evidence.history(desk.page_size), evidence.answer(desk.page_size)]
        conversation.begin(
            prompts.RUBRIC_AGENT.text, Turn(role="user", text="\n\n".join([*outline, question]))
        )
        for _ in range(MAX_TURNS):
            completion = await conversation.listen(tools=DECLARATIONS)
            if not completion.tool_calls:
                return await conversation.read(completion, TaskReply)
            for number, call in enumerate(completion.tool_calls):
                conversation.say(
                    Turn(role="tool", text=_result(desk, call, number)), tool_call_id=call.id
                )
            if desk.to_show:
                conversation.say(with_images([], desk.to_show))
                desk.to_show = []
        conversation.say(Turn(role="user", text=prompts.LAST_TURN))
        return await conversation.read(await conversation.listen(TaskReply), TaskReply)

    return await conversation.fitting(converse)


def _result(desk: RecordReader, call: Any, number: int) -> str:
    if number >= MAX_CALLS_A_TURN:
        return f"Only {MAX_CALLS_A_TURN} calls are answered in one turn."
    function = getattr(call, "function", None)
    return desk.answer(getattr(function, "name", None), getattr(function, "arguments", None))
