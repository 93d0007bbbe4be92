"""The judge with models that are gone, or that take tools only on their own terms."""

import pytest

from green_service.grading.judges.model import JudgeModel
from green_service.records.judgement import JudgeSettings
from tests.grading.judges.scripts import YES, agreeable, calls, judged, row
from tests.shared.provider_errors import NO_EFFORT_NONE, NO_TOOLS, RETIRED, TOOLS_WITH_REASONING
from tests.support.model_server import Failure
from tests.support.processes import webassay
from webassay.errors import InputError


async def test_agent_mode_turns_reasoning_off_where_tools_need_that(folder, server):
    def luna(request):
        if request.body.get("reasoning_effort") != "none":
            return TOOLS_WITH_REASONING
        has_looked = request.body["messages"][-1]["role"] == "tool"
        return YES if has_looked else calls(("read_page", {"step": 0}))

    server.play(luna)
    result = await judged(folder, server, "rubrics", settings={"mode": "agent"})
    assert row(result, "rubrics").outcome == "passed"
    assert "reasoning turned off" in folder.judging_status().notices[0]


@pytest.mark.parametrize(
    ("usually", "at_none"),
    [
        (TOOLS_WITH_REASONING, NO_EFFORT_NONE),
        (TOOLS_WITH_REASONING, TOOLS_WITH_REASONING),
        (NO_TOOLS, None),
        (Failure(400, "Computer says no."), None),
    ],
)
async def test_agent_mode_fails_its_preflight_on_a_model_with_no_tools(server, usually, at_none):
    def toolless(request):
        if "tools" not in request.body:
            return "OK"
        return at_none if "reasoning_effort" in request.body else usually

    server.on_check = toolless
    await JudgeModel(JudgeSettings(base_url=server.base_url), None, {}).check()
    with pytest.raises(InputError, match="--judge-mode single"):
        await JudgeModel(JudgeSettings(base_url=server.base_url, mode="agent"), None, {}).check()


async def test_the_providers_words_are_quoted_as_they_are(folder, server):
    server.play(Failure(402, "Top up the account of OPENAI_API_KEY."))
    await judged(folder, server)
    assert "It said: Top up the account of OPENAI_API_KEY." in folder.judging_status().reason


async def test_a_judging_goes_on_with_the_later_default_that_began_it(folder, server):
    server.play(lambda r: RETIRED if r.body["model"] == "gpt-4o" else YES)
    await judged(folder, server, "answer")
    server.play(agreeable)
    done = webassay("judge", folder.path, env={"OPENAI_BASE_URL": server.base_url})
    assert done.returncode == 0 and "so gpt-6-luna is used" in done.stderr
    assert {request.body["model"] for request in server.requests} == {"gpt-6-luna"}


async def test_a_named_judge_is_not_replaced(folder, server):
    server.play(lambda r: RETIRED if r.body["model"] == "gpt-4o" else YES)
    await judged(folder, server, settings={"model": "gpt-4o"})
    assert (folder.judging_status().state, len(server.requests)) == ("stopped", 1)
