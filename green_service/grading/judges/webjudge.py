"""Judges a whole task by WebJudge, the method of Online-Mind2Web."""

from contextlib import suppress

from green_service.grading.judges import prompts
from green_service.grading.judges.conversation import JudgeConversation
from green_service.grading.judges.evidence import (
    Evidence,
    EvidenceLimits,
    quoted,
    spread,
    with_images,
)
from green_service.grading.judges.replies import KeyPoints, Relevance, TaskReply, UnusableReply
from green_service.records.episode import Step
from green_service.records.judgement import Turn
from webassay.text import clip

MAX_RATED = 100
_RELEVANT = 3


async def webjudge(conversation: JudgeConversation, evidence: Evidence) -> TaskReply:
    """Asks for the task's key points, a rating of each screenshot, and then one verdict."""
    listed = await conversation.ask(
        prompts.KEY_POINTS, lambda _: Turn(role="user", text=evidence.task), KeyPoints
    )
    points = clip("\n".join(f"- {point}" for point in listed.key_points), 5000)
    task = f"{evidence.task}\n\nIts key points:\n{points}"
    relevant = []
    for step in spread(evidence.steps_with_images, MAX_RATED if conversation.budget.images else 0):
        rating = await _rate(conversation, task, step)
        if rating and rating.relevance >= _RELEVANT:
            relevant.append((step, rating))
    relevant.sort(key=lambda rated: (rated[1].relevance, rated[0].index), reverse=True)

    def show(budget: EvidenceLimits) -> Turn:
        texts = [task, evidence.history(budget.characters // 2)]
        if relevant:
            each = max(budget.characters // 4 // len(relevant), 100)
            in_order = sorted(relevant, key=lambda rated: rated[0].index)
            notes = [f"Step {s.index}: {clip(rating.reasoning, each)}" for s, rating in in_order]
            texts.append(quoted("Notes on the screenshots that matter", "\n".join(notes)))
        shown = sorted((step for step, _ in relevant[: budget.images]), key=lambda s: s.index)
        if not shown:
            texts += evidence.last_page(budget.characters // 4)
        return with_images(texts, shown)

    return await conversation.ask(prompts.WEBJUDGE.text, show, TaskReply)


async def _rate(conversation: JudgeConversation, task: str, step: Step) -> Relevance | None:
    with suppress(UnusableReply):  # One screenshot without a rating need not cost the verdict.
        return await conversation.ask(
            prompts.RELEVANCE, lambda _: with_images([task], [step]), Relevance
        )
    return None
