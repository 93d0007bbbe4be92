"""Agent mode: the judge looks through the record itself, for a bounded number of turns."""

from typing import Any

from green_service.grading.judges import prompts
from green_service.grading.judges.evidence import Budget, Evidence, with_images
from green_service.grading.judges.hearing import Hearing
from green_service.grading.judges.replies import TaskReply
from green_service.grading.judges.tools import DECLARATIONS, Desk
from green_service.records.judgement import Turn

MAX_TURNS = 12
MAX_CALLS_A_TURN = 8


async def inquire(hearing: Hearing, evidence: Evidence, question: str) -> TaskReply:
    async def converse(budget: Budget) -> TaskReply:
        desk = Desk(evidence, budget)
        outline = [evidence.task, evidence.history(desk.page_size), evidence.answer(desk.page_size)]
        hearing.begin(
            prompts.RUBRIC_AGENT.text, Turn(role="user", text="\n\n".join([*outline, question]))
        )
        for _ in range(MAX_TURNS):
            completion = await hearing.listen(tools=DECLARATIONS)
            if not completion.tool_calls:
                return await hearing.read(completion, TaskReply)
            for number, call in enumerate(completion.tool_calls):
                hearing.say(
                    Turn(role="tool", text=_result(desk, call, number)), tool_call_id=call.id
                )
            if desk.to_show:
                hearing.say(with_images([], desk.to_show))
                desk.to_show = []
        hearing.say(Turn(role="user", text=prompts.LAST_TURN))
        return await hearing.read(await hearing.listen(TaskReply), TaskReply)

    return await hearing.fitting(converse)


def _result(desk: Desk, call: Any, number: int) -> str:
    if number >= MAX_CALLS_A_TURN:
        return f"Only {MAX_CALLS_A_TURN} calls are answered in one turn."
    function = getattr(call, "function", None)
    return desk.answer(getattr(function, "name", None), getattr(function, "arguments", None))
