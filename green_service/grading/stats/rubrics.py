"""Computes a run's rubric scores, as Odysseys defines them."""

from statistics import fmean

from green_service.grading.stats.groups import Played
from green_service.grading.stats.rates import rate
from green_service.records.result import RubricScores


def rubric_scores(played: Played) -> RubricScores | None:
    """Returns the scores of the episodes whose rubrics are all judged, if there are any."""
    scored = [
        (episode.rubric_score, len(task.rubrics), episode.steps)
        for task, episode in played
        if episode.rubric_score is not None
    ]
    if not scored:
        return None
    satisfied = sum(round(score * rubrics) for score, rubrics, _ in scored)
    for_each_step = [score / steps for score, _, steps in scored if steps]
    return RubricScores(
        episodes=len(scored),
        rubric_rate=rate(satisfied, sum(rubrics for _, rubrics, _ in scored)),
        mean_score_rate=rate(sum(score for score, _, _ in scored), len(scored)),
        perfect_rate=rate(sum(score == 1 for score, _, _ in scored), len(scored)),
        efficiency=round(100 * fmean(for_each_step or [0]), 2),
    )
