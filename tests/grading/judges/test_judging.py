"""Selectors, stops, overrides and the result."""

import asyncio
import threading

import pytest

from green_service.analysis.overrides import find_episode, override
from green_service.analysis.regrade import regrade
from green_service.records.episode import StopReason
from green_service.store.checksums import Checksums
from green_service.store.files import write_atomically
from green_service.store.results import build_result
from tests.grading.judges.scripts import NO, YES, agreeable, attempt_at, judged, planned, row
from tests.support.model_server import Answer, Failure
from tests.support.processes import eventually
from webassay.errors import InputError


def end_otherwise(folder, name, **changes):
    attempt = attempt_at(folder, name)
    write_atomically(attempt.path / "end.json", attempt.end.model_copy(update=changes))
    Checksums(attempt.path).add("end.json")


async def test_checks_and_judge_must_both_pass_and_nothing_is_judged_twice(folder, server):
    result = await judged(folder, server)
    assert [e.task_name for e in result.episodes if not e.success] == ["both"]
    assert (row(result, "both").outcome, row(result, "both").rubric_score) == ("failed", 1)
    assert row(result, "checks").details.judgements == []
    status = folder.judging_status()
    assert (status.state, status.total, status.done, status.errors) == ("finished", 8, 8, 0)
    server.play(NO)
    assert (await judged(folder, server), server.requests) == (result, [])
    assert regrade(folder) == (result, 0)


async def test_a_second_opinion_changes_no_outcome(folder, server):
    server.play(NO)
    result = await judged(folder, server, all_tasks=True)
    episode, [agreement] = row(result, "checks"), result.agreement
    assert (episode.outcome, episode.reward, episode.details.opinions.judge) == ("passed", 1, False)
    assert (agreement.episodes, agreement.agreement_rate, agreement.kappa) == (2, 50, 0)


async def test_errors_are_judged_again_but_a_failed_verdict_is_not(folder, server):
    server.play(NO, "n/a")
    episode = row(await judged(folder, server, "rubrics"), "rubrics")
    assert (episode.rubric_score, episode.details.unjudged) == (None, 1)
    assert folder.judging_status().errors == 1
    server.play(YES)
    result = await judged(folder, server, "rubrics", again="errors")
    assert (row(result, "rubrics").rubric_score, len(server.requests)) == (0.5, 1)


async def test_a_rejudging_keeps_every_judgement_and_its_failure_wipes_out_none(folder, server):
    server.play(YES, NO)
    await judged(folder, server, "rubrics")
    server.play(YES)
    result = await judged(folder, server, rubrics=["R2"], settings={"model": "other"})
    assert (row(result, "rubrics").outcome, len(server.requests)) == ("passed", 1)
    assert "reversed a verdict in 1 episode" in result.warnings[0]
    assert "gpt-4o, other" in result.warnings[1]
    server.play("n/a")
    assert row(await judged(folder, server, again="all"), "rubrics").outcome == "passed"
    kept = [j.verdict.passed for j in attempt_at(folder, "rubrics").judgements]
    assert kept == [True, False, True, None, None]
    undecided = folder.judging_status().errors
    server.play(YES)
    await judged(folder, server, again="errors")
    assert folder.judging_status().total == undecided == 8


async def test_an_unknown_rubric_is_refused_before_any_request(folder, server):
    with pytest.raises(InputError, match="Did you mean 'R2'"):
        await judged(folder, server, rubrics=["R22"])
    assert server.requests == []


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        (Failure(401), "WEBASSAY_JUDGE_API_KEY"),
        (Failure(404), "--judge-model"),
        (Failure(503, headers={"Retry-After": "600"}), "keeps failing"),
    ],
)
async def test_a_refusal_or_an_outage_stops_with_one_reason(folder, server, failure, reason):
    server.play(failure)
    result, status = await judged(folder, server), folder.judging_status()
    assert (status.state, status.done, len(server.requests)) == ("stopped", 0, 1)
    assert reason in status.reason
    assert (result.outcomes["unscored"], result.judge_usage) == (6, None)


async def test_requests_overlap(folder, server):
    together = threading.Barrier(4, timeout=60)
    server.play(lambda _: (together.wait(), YES)[1])
    result = await judged(
        folder, server, "rubrics", "answer", "access", settings={"concurrency": 4}
    )
    assert result.score == 4


async def test_a_cancelled_judging_keeps_what_arrived_and_goes_on_from_there(folder, server):
    server.play(YES, Answer(YES, delay=300))
    judging = asyncio.create_task(judged(folder, server))
    await asyncio.to_thread(eventually, lambda: len(server.requests) == 2)
    assert (folder.judging_status().state, folder.judging_status().done) == ("running", 1)
    judging.cancel()
    with pytest.raises(asyncio.CancelledError):
        await judging
    assert folder.judging_status().state == "stopped"
    server.play(agreeable)
    assert ((await judged(folder, server)).score, folder.judging_status().total) == (7, 7)


async def test_an_agents_error_stays_one_and_a_dead_site_is_not_judged(folder, server):
    end_otherwise(folder, "rubrics", stop_reason=StopReason.AGENT_TIMEOUT)
    end_otherwise(folder, "access", stop_reason=StopReason.ENVIRONMENT_FAULT, site_down=True)
    regrade(folder)
    result = await judged(folder, server, "rubrics", "access")
    assert (row(result, "rubrics").outcome, row(result, "rubrics").rubric_score) == (
        "agent_error",
        1,
    )
    dead = row(result, "access")
    assert (dead.outcome, dead.blocked, dead.details.judgements) == (
        "environment_error",
        "site_down",
        [],
    )


@pytest.mark.parametrize("passed", [True, False])
def test_rubric_overrides_count_for_agreement_once_every_rubric_has_one(folder, passed):
    def opinion_after(rubric, passed):
        result = override(folder, planned(folder, "rubrics"), passed, "Seen.", rubric)
        return row(result, "rubrics").details.opinions.override

    assert (opinion_after("R1", passed), opinion_after("R2", True)) == (None, passed)


async def test_an_override_wins_until_it_is_withdrawn(folder, server):
    server.play(YES, NO)
    await judged(folder, server, "rubrics")
    episode = planned(folder, "rubrics")
    mended = row(override(folder, episode, True, "Step 2 gives it.", "R2"), "rubrics")
    assert (mended.outcome, mended.rubric_score) == ("passed", 1)
    assert (mended.details.opinions.judge, mended.details.opinions.override) == (False, None)
    override(folder, episode, False, "The wrong tea.")
    result, _ = regrade(folder)
    assert (row(result, "rubrics").outcome, row(result, "rubrics").reward) == ("failed", 0)
    assert [(a.between, a.agreement_rate) for a in result.agreement] == [
        (("judge", "override"), 100)
    ]
    assert row(override(folder, episode, None, ""), "rubrics").outcome == "passed"
    assert [o.passed for o in attempt_at(folder, "rubrics").overrides] == [True, False, None]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((True, " "), "needs a note"),
        ((True, "x" * 4001), "limit is 4000"),
        ((True, "Why.", "R9"), "no rubric 'R9'"),
        ((None, ""), "no override to withdraw"),
    ],
)
def test_a_bad_override_is_refused(folder, arguments, message):
    with pytest.raises(InputError, match=message):
        override(folder, planned(folder, "rubrics"), *arguments)


def test_an_override_names_one_episode(folder):
    with pytest.raises(InputError, match="2 episodes fit"):
        find_episode(folder, "a*")
    with pytest.raises(InputError, match=r"No episodes fit.*answer --seed 0"):
        find_episode(folder, "answer", seed=3)


@pytest.mark.parametrize("damage", ["missing", "cut", "binary", "folder"])
async def test_no_damaged_file_keeps_a_result_from_being_built(folder, server, damage):
    await judged(folder, server, "answer")
    override(folder, planned(folder, "answer"), False, "No.")
    outcomes = []
    for name in (
        "steps.jsonl",
        "override-1.json",
        "judgement-1.json",
        "grading-1.json",
        "end.json",
    ):
        path = folder.attempts(planned(folder, "answer"))[0].path / name
        content = path.read_bytes()
        path.unlink()
        if damage == "folder":
            path.mkdir()
        elif damage != "missing":
            path.write_bytes(content[:20] if damage == "cut" else b"\xff\x00")
        result = build_result(folder, folder.status)
        outcomes.append(row(result, "answer").outcome)
        if name == "override-1.json":
            assert "override-1.json" in "".join(result.warnings)
    assert outcomes == ["failed", "passed", "unscored", "unscored", "canceled"]
