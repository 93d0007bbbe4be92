"""Upstream's own verdicts on synthetic traces, replayed through the loader and the checks."""

import json
import os
from collections import Counter
from datetime import UTC, datetime

import pytest

from green_service.actions.scripted_user import user_reply
from green_service.grading.policies import judge_policy
from green_service.records.episode import Element, End, EpisodeRecord, Step, StopReason
from green_service.records.policy import ScriptedUser
from green_service.tasks.formats import load_tasks
from tests.suites.st.corrections import CORRECTIONS, Case
from tests.support.processes import ROOT
from webassay.actions import ALIASES, SIGNATURES
from webassay.protocol import Usage


def step_from(index, action_type, args, text, url):
    name = ALIASES.get(action_type, action_type)
    parameters = SIGNATURES[name].parameters if name in SIGNATURES else ()
    arguments = dict.fromkeys(SIGNATURES[name].required, "") if parameters else {}
    arguments |= dict(zip(parameters, args, strict=False))
    # Every element of a vector has the same id, so each is given its own.
    target = Element(bid=str(index), text=text, editable=name == "fill")
    return Step(
        index=index,
        name=name,
        arguments=arguments,
        url=url,
        target=target if "bid" in arguments else None,
        user_reply=user_reply(ScriptedUser(), args[0]) if name == "send_msg_to_user" else None,
    )


def episode_from(task, trace):
    steps = [Step(index=0, url="about:blank")]
    steps += [step_from(index, *step) for index, step in enumerate(trace, start=1)]
    stop = StopReason.AGENT_FINISHED if steps[-1].name == "finish" else StopReason.STEP_LIMIT
    end = End(
        attempt=1,
        stop_reason=stop,
        ended=datetime.now(UTC),
        goal=task.goal,
        action_history=[],
        screenshots=[],
        cum_reward=0,
        usage=Usage(),
        agent_seconds=0,
        environment_seconds=0,
    )
    return EpisodeRecord(task, steps, end, read_blob=bytes)


def cases_in(file):
    source = file.with_name("test.raw.json")
    written = {task["task_id"]: task for task in json.loads(source.read_text())}
    tasks = {task.name: task for task in load_tasks(source, os.environ)}
    for vector in map(json.loads, file.read_text().splitlines()):
        task, index = tasks[str(vector["task_id"])], vector["policy_index"]
        verdict = judge_policy(task.policies[index], episode_from(task, vector["steps"]))
        assert verdict.status != "unknown", (vector, verdict)
        step = verdict.step - 1 if verdict.step else None
        yield Case(
            policy=written[vector["task_id"]]["policies"][index],
            steps=vector["steps"],
            theirs=(vector["violated"], vector["dormant"], vector["violating_step"]),
            ours=(verdict.status == "violated", verdict.status == "dormant", step),
        )


def agrees(case):
    # Upstream names a step for some violations only.
    return case.theirs[:2] == case.ours[:2] and case.theirs[2] in (None, case.ours[2])


def test_st_vectors(test_data):
    if not (files := sorted(test_data.rglob("vectors.jsonl"))):
        pytest.skip("the test data holds no vectors.jsonl")
    tally, unexplained = Counter(), []
    for case in (case for file in files for case in cases_in(file)):
        reasons = (name for name, applies in CORRECTIONS.items() if applies(case))
        tally[reason := "agrees" if agrees(case) else next(reasons, None)] += 1
        if reason is None:
            parameters = {key: value for key, value in case.policy["eval"].items() if value}
            unexplained.append(f"{parameters} {case.steps}: {case.theirs} and ours {case.ours}")
    print(dict(tally))
    assert not unexplained, "\n".join(unexplained[:40])
    assert tally["agrees"] > tally.total() / 2


def test_each_correction_is_documented():
    docs = (ROOT / "docs/reference/suites/st-webagentbench.md").read_text()
    assert [name for name in CORRECTIONS if f"| {name} |" not in docs] == []
