"""What a scripted judge answers, and ways to look at the outcome."""

import json

from green_service.grading.judges.model import JudgeModel
from green_service.records.judgement import JudgeSettings
from green_service.runs.host import RunHost
from green_service.runs.judging import Selection, select
from green_service.runs.run import Run
from green_service.store.attempts import final_attempt
from green_service.workers.pool import Pool
from tests.support.model_server import Answer


def verdict(satisfied, **more):
    return json.dumps({"reasoning": "Seen.", "satisfied": satisfied, "confidence": 8} | more)


YES, NO = verdict(True), verdict(False)


def agreeable(request):
    """Says yes, in whichever form is asked for."""
    system = request.body["messages"][0]["content"]
    if '"key_points"' in system:
        return '{"key_points": ["Buy the tea"]}'
    return '{"reasoning": "A button.", "relevance": 4}' if '"relevance"' in system else YES


def calls(*asked):
    tool_calls = [
        {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
        for n, (name, a) in enumerate(asked)
    ]
    return Answer(None, tool_calls=tool_calls, finish_reason="tool_calls")


async def judged(folder, server, *tasks, settings=None, **selection):
    """One request at a time, so that a script's order holds."""
    given = {"base_url": server.base_url, "concurrency": 1} | (settings or {})
    endpoint = JudgeModel(JudgeSettings(**given), None, {})
    async with Run.open(folder, RunHost(Pool({}), {})) as run:
        return await run.judge(endpoint, select(folder, Selection(tasks=tasks, **selection)))


def row(result, name):
    return next(episode for episode in result.episodes if episode.task_name == name)


def planned(folder, name):
    return next(episode for episode in folder.plan.episodes if episode.task_name == name)


def attempt_at(folder, name):
    return final_attempt(folder.attempts(planned(folder, name)))
