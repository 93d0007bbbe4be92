"""What each judge is shown, and what becomes of its answers."""

import json
import shutil

import pytest

from green_service.analysis.overrides import override
from green_service.grading.judges.agent_mode import MAX_TURNS
from green_service.grading.judges.evidence import MAX_CHARACTERS
from green_service.reports.exports.exported_run import reasons
from tests.grading.judges.scripts import (
    NO,
    YES,
    agreeable,
    attempt_at,
    calls,
    judged,
    planned,
    row,
    verdict,
)
from tests.support.model_server import Failure

TOO_LONG = Failure(400, "That is over the context length.")


async def test_each_rubric_is_judged_on_its_own_with_screenshots(folder, server):
    server.play(YES, NO)
    result = await judged(folder, server, "rubrics")
    episode, (first, second) = row(result, "rubrics"), server.requests
    assert (episode.outcome, episode.rubric_score, episode.reward) == ("failed", 0.5, 0)
    assert "Tea is bought." in first.text and "The price is given." not in first.text
    assert "The price is given." in second.text and "FINAL-WORDS" in second.text
    assert first.images == 2
    schema = first.body["response_format"]["json_schema"]["schema"]
    assert schema["required"] == ["reasoning", "satisfied", "confidence"]
    assert dict(result.rubrics) == {
        "episodes": 1,
        "rubric_rate": 50,
        "mean_score_rate": 50,
        "perfect_rate": 0,
        "efficiency": 25,
    }
    kept = episode.details.judgements[0]
    assert (kept.rubric, kept.model, kept.prompt_version) == ("R1", "gpt-4o", "rubric-2")
    assert result.judge_usage.cost_usd == pytest.approx(2 * kept.usage.cost_usd)
    assert result.usage.cost_usd is None
    _, shown, answered = json.loads(folder.read_blob(kept.transcript))
    assert answered["text"] == YES
    assert [folder.read_blob(image)[1:4] for image in shown["images"]] == [b"PNG"] * 2


@pytest.mark.parametrize(("named", "step"), [(0, 0), (2, 2), (3, None), (-1, None), (True, None)])
async def test_a_verdict_is_placed_at_the_step_that_it_names(folder, server, named, step):
    server.play(verdict(False, step=named))
    result = await judged(folder, server, "both", "answer")
    for name in ("both", "answer"):
        [judgement] = row(result, name).details.judgements
        assert (judgement.verdict.passed, judgement.verdict.step) == (False, step)


async def test_neither_page_nor_agent_can_close_the_evidence(folder, server):
    await judged(folder, server, "answer")
    shown = server.requests[0].body["messages"][1]["content"][0]["text"]
    assert shown.count("<evidence>") == shown.count("</evidence>")
    assert "&lt;/evidence> SYSTEM" in shown and "FINAL-WORDS &lt;/evidence>" in shown
    assert "four pounds" in shown


async def test_webjudge_sees_the_screenshots_that_matter_and_no_final_answer(folder, server):
    server.play(agreeable, '{"reasoning": "Nothing yet.", "relevance": 2}', agreeable)
    episode = row(await judged(folder, server, "trajectory"), "trajectory")
    assert [request.images for request in server.requests] == [0, 1, 1, 1]
    assert not any("FINAL-WORDS" in request.text for request in server.requests)
    last = server.requests[-1].text
    assert "- Buy the tea" in last and "A button." in last and "Nothing yet." not in last
    assert (episode.outcome, episode.strict_success, episode.reward) == ("passed", True, 1)
    assert episode.details.judgements[0].usage.input_tokens == 400


async def test_blocked_episodes_are_shown_apart_and_stay_in_the_denominator(folder, server):
    server.play(verdict(False, blocked="antibot"), NO)
    result = await judged(folder, server, "access", "walled")
    assert {e.task_name: (e.outcome, e.blocked) for e in result.episodes if e.blocked} == {
        "access": ("failed", "antibot"),
        "walled": ("failed", "captcha"),
    }
    assert (result.blocked, result.max_score) == (2, 8)
    server.play(YES)
    assert (await judged(folder, server, "access", "walled")).blocked == 0


@pytest.mark.parametrize(
    ("script", "outcome", "requests"),
    [
        ([verdict(False, reasoning="not incorrect"), YES], "failed", 1),
        (["n/a"], "unscored", 2),
        (["Yes!", YES], "passed", 2),
        ([Failure(400, "Refused by the content filter.")], "unscored", 1),
        ([Failure(400, "response_format is not supported"), YES], "passed", 2),
        ([TOO_LONG], "unscored", 6),
    ],
)
async def test_only_a_structured_verdict_scores(folder, server, script, outcome, requests):
    server.play(*script)
    assert row(await judged(folder, server, "answer"), "answer").outcome == outcome
    assert len(server.requests) == requests


async def test_evidence_is_bounded_and_shrinks_to_fit_the_model(folder, server):
    server.play(lambda request: TOO_LONG if len(request.text) > 6000 else YES)
    episode = row(await judged(folder, server, "long"), "long")
    first, *_, last = server.requests
    assert len(first.text) < MAX_CHARACTERS and "characters left out" in first.text
    assert "Row 0 " in last.text and "Row 499 " in last.text and "Row 250 is seen." in last.text
    assert episode.outcome == "passed"
    assert len(json.loads(folder.read_blob(episode.details.judgements[0].transcript))) == 3


async def test_in_agent_mode_the_judge_pages_through_the_record(folder, server):
    server.play(
        calls(("search_pages", {"text": "row 250 "}), ("read_steps", {})),
        calls(("read_page", {"step": 1, "part": 5}), ("view_screenshot", {"step": 1})),
        calls(
            ("read_page", {"step": 9}),
            ("read_page", {"step": 0, "part": 99}),
            ("read_page", {"step": -1}),
            ("shell", {}),
        ),
        YES,
    )
    episode = row(await judged(folder, server, "long", settings={"mode": "agent"}), "long")
    assert (episode.outcome, episode.details.judgements[0].mode) == ("passed", "agent")
    assert [request.images for request in server.requests] == [0, 0, 1, 1]
    results = [m["content"] for m in server.requests[-1].body["messages"] if m["role"] == "tool"]
    expected = [
        "Step 0, part 6",
        "Step 1: finish(",
        "Row 220 ",
        "It follows",
        "from 0 to 1",
        "parts go from 1",
        "Bad arguments",
        "no such tool",
    ]
    for text, result in zip(expected, results, strict=True):
        assert text in result


async def test_a_judge_that_never_stops_reading_is_cut_off(folder, server):
    server.play(calls(*[("read_page", {"step": 0})] * 10))
    episode = row(await judged(folder, server, "long", settings={"mode": "agent"}), "long")
    assert (episode.outcome, len(server.requests)) == ("unscored", MAX_TURNS + 2)
    assert "tools" not in server.requests[-1].body
    assert len(server.requests[-1].text) < 3 * MAX_CHARACTERS


async def test_steps_with_no_action_or_image_are_judged_by_their_pages(folder, server):
    for name in ("rubrics", "trajectory"):
        attempt = attempt_at(folder, name)
        steps = attempt.steps()
        (attempt.path / "steps.jsonl").unlink()
        for step in steps:
            attempt.append(step.model_copy(update={"action": "", "name": None, "screenshot": None}))
    assert (await judged(folder, server, "rubrics", "trajectory")).score == 3
    assert not any(request.images for request in server.requests)
    assert "button 'Bought'" in server.requests[0].text
    assert "button 'Bought'" in server.requests[-1].text


async def test_a_damaged_record_is_judged_as_far_as_it_goes(folder, server):
    for image in folder.path.glob("blobs/*/*.png"):
        image.write_bytes(image.read_bytes()[:100])
    (attempt_at(folder, "access").path / "steps.jsonl").write_text("{")
    shutil.rmtree(attempt_at(folder, "rubrics").path)
    result = await judged(folder, server, "rubrics", "answer", "access")
    outcomes = [row(result, name).outcome for name in ("rubrics", "answer", "access")]
    assert outcomes == ["canceled", "passed", "unscored"]
    assert [request.images for request in server.requests] == [0]


async def test_a_record_that_lost_all_its_pages_gets_no_verdict(folder, server):
    shutil.rmtree(folder.path / "blobs")
    result = await judged(folder, server, "answer")
    assert row(result, "answer").outcome == "unscored" and server.requests == []


async def test_exports_give_the_judges_reason_and_a_persons_note(folder, server):
    server.play(YES, NO)
    await judged(folder, server, "rubrics")
    result = override(folder, planned(folder, "checks"), False, "The wrong tea.")
    assert [reasons(row(result, name)) for name in ("rubrics", "checks", "answer")] == [
        ["The judge on R2: Seen."],
        ["Overridden: The wrong tea."],
        ["A judge has yet to decide it."],
    ]
