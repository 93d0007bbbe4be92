"""Asks a model to judge an episode from its record. docs/guides/judge.md describes the methods."""

from collections.abc import Awaitable
from datetime import UTC, datetime
from time import monotonic

from green_service.grading.judges import prompts
from green_service.grading.judges.agent_mode import judge_with_tools
from green_service.grading.judges.conversation import JudgeConversation
from green_service.grading.judges.evidence import Evidence, EvidenceLimits
from green_service.grading.judges.model import JudgeModel
from green_service.grading.judges.replies import RubricReply, TaskReply, UnusableReply
from green_service.grading.judges.webjudge import webjudge
from green_service.records.episode import EpisodeRecord
from green_service.records.judgement import Judgement, Turn
from green_service.records.task import Rubric
from green_service.records.verdict import Verdict
from webassay.models.failures import ModelError
from webassay.protocol import Usage
from webassay.text import clip

_MAX_REASON = 4000
_MAX_CRITERION = 10_000
_PROMPTS = {
    "single": prompts.RUBRIC,
    "agent": prompts.RUBRIC_AGENT,
    "trajectory": prompts.WEBJUDGE,
    "answer": prompts.ANSWER,
    "access": prompts.ACCESS,
}


async def judge(
    model: JudgeModel, episode: EpisodeRecord, rubric: Rubric | None
) -> tuple[Judgement, list[Turn]]:
    """Returns a judgement on that rubric, or else on the whole task, and its transcript.

    Raises StopRun if the model could judge nothing else either.
    """
    began = monotonic()
    conversation = JudgeConversation(model, episode.read_blob)
    mode: str = episode.task.judge or "answer"
    if rubric:
        mode = model.settings.mode
    elif mode == "rubrics":  # The task asks for rubrics and has none.
        mode = "answer"
    reply = None
    if len(episode.steps) <= len(episode.end.action_history):
        verdict = Verdict.unknown("Its steps are not all on record.")
    elif Evidence(episode, shows_messages=False).is_lost:
        verdict = Verdict.unknown("None of its pages can be read. The run's blobs are missing.")
    else:
        try:
            reply = await _ask(conversation, episode, mode, rubric)
            verdict = Verdict.of(reply.satisfied, clip(reply.reasoning, _MAX_REASON))
            if any(step.index == reply.step for step in episode.steps):
                verdict.step = reply.step
        except UnusableReply as problem:
            verdict = Verdict.unknown(f"The judge's reply cannot be used: {problem}.")
        except ModelError as error:
            verdict = Verdict.unknown(str(error))
    verdict.kind = "judge"
    judgement = Judgement(
        judged=datetime.now(UTC),
        rubric=rubric.id if rubric else None,
        verdict=verdict,
        confidence=reply.confidence if reply else None,
        blocked=reply.blocked if reply and not reply.satisfied else None,
        model=model.settings.model,
        model_is_default=model.model_is_default,
        mode=mode,
        prompt_version=_PROMPTS[mode].version,
        usage=Usage.total(conversation.usages),
        seconds=round(monotonic() - began, 3),
    )
    return judgement, conversation.transcript


def _ask(
    conversation: JudgeConversation, episode: EpisodeRecord, mode: str, rubric: Rubric | None
) -> Awaitable[RubricReply]:
    """Puts the question to the judge, by the method that `mode` names."""
    evidence = Evidence(episode, shows_messages=mode not in ("trajectory", "access"))
    criteria = {
        "The requirement to decide": rubric and rubric.requirement,
        "How to verify it": rubric and rubric.verification,
        "The reference answer": mode == "answer" and episode.task.reference_answer,
    }
    question = "\n\n".join(
        f"{name}:\n{clip(text, _MAX_CRITERION)}" for name, text in criteria.items() if text
    )
    if mode == "trajectory":
        return webjudge(conversation, evidence)
    if mode == "agent":
        return judge_with_tools(conversation, evidence, question)

    def show(budget: EvidenceLimits) -> Turn:
        turn = evidence.whole(budget)
        turn.text = f"{turn.text}\n\n{question}".rstrip()
        return turn

    return conversation.ask(_PROMPTS[mode].text, show, RubricReply if rubric else TaskReply)
