"""Judges a rubric in agent mode, where the judge reads the record through tools."""

from typing import Any

from green_service.grading.judges import prompts
from green_service.grading.judges.conversation import JudgeConversation
from green_service.grading.judges.evidence import Evidence, EvidenceLimits, with_images
from green_service.grading.judges.replies import TaskReply
from green_service.grading.judges.tools import DECLARATIONS, RecordReader
from green_service.records.judgement import Turn

MAX_TURNS = 12
MAX_CALLS_A_TURN = 8


async def judge_with_tools(
    conversation: JudgeConversation, evidence: Evidence, question: str
) -> TaskReply:
    """Gives the judge an outline and answers its tool calls, until it has a verdict.

    After MAX_TURNS turns it must decide without more tools.
    """

    async def converse(budget: EvidenceLimits) -> TaskReply:
        reader = RecordReader(evidence, budget)
        size = reader.page_size
        outline = [evidence.task, evidence.history(size), evidence.answer(size), question]
        conversation.begin(prompts.RUBRIC_AGENT.text, Turn(role="user", text="\n\n".join(outline)))
        for _ in range(MAX_TURNS):
            completion = await conversation.listen(tools=DECLARATIONS)
            if not completion.tool_calls:
                return await conversation.read(completion, TaskReply)
            for number, call in enumerate(completion.tool_calls):
                result = Turn(role="tool", text=_result(reader, call, number))
                conversation.say(result, tool_call_id=call.id)
            if reader.to_show:
                conversation.say(with_images([], reader.to_show))
                reader.to_show = []
        conversation.say(Turn(role="user", text=prompts.LAST_TURN))
        return await conversation.read(await conversation.listen(TaskReply), TaskReply)

    return await conversation.fitting(converse)


def _result(reader: RecordReader, call: Any, number: int) -> str:
    if number >= MAX_CALLS_A_TURN:
        return f"Only {MAX_CALLS_A_TURN} calls are answered in one turn."
    function = getattr(call, "function", None)
    return reader.answer(getattr(function, "name", None), getattr(function, "arguments", None))
