"""The observations, info and evaluations that a Python environment gives back."""

import asyncio
import base64
from typing import Any, Self

from pydantic import BaseModel, Field

from green_service.episode.episode import Episode
from green_service.grading.outcome import grade
from green_service.grading.policies import broken_so_far, complies
from green_service.records.episode import EpisodeRecord
from green_service.records.policy import PolicyStatus, PolicyVerdict
from green_service.records.verdict import Outcome, Verdict
from webassay.protocol import Observation as Sent


class _AlsoByKey(BaseModel):
    """A model whose fields can be read like a dictionary's, as Gymnasium's users expect."""

    def __getitem__(self, name: str) -> Any:
        if name not in type(self).model_fields:
            raise KeyError(name)
        return getattr(self, name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in type(self).model_fields else default


class Observation(Sent, _AlsoByKey):
    """What the caller sees at a step: a step message's fields, with `text` and `screenshot`."""

    text: str
    """The whole observation as a prompt."""
    screenshot: str | None = Field(None, repr=False)  # type: ignore[assignment]
    """A PNG, in base64."""

    @classmethod
    def of(cls, sent: Sent, text: str) -> Self:
        """Makes one from the data and the text of a step message."""
        encoded = sent.screenshot and base64.b64encode(sent.screenshot).decode()
        return cls.model_validate(dict(sent) | {"text": text, "screenshot": encoded})


class Evaluation(_AlsoByKey):
    """An episode's grading, as things stand."""

    success: bool
    strict_success: bool
    reward: float
    outcome: Outcome
    verdicts: list[Verdict]
    policies: list[PolicyVerdict]
    cup: bool
    """Success with no policy violated or unknown."""
    error: str | None
    """What went wrong with the episode itself, if anything."""


async def evaluation_of(episode: Episode) -> Evaluation:
    """Returns the episode's grading. One that is still going is graded as it stands."""
    grading = episode.grading or await asyncio.to_thread(grade, await episode.record_to_grade())
    detail = episode.ending.detail if episode.ending else ""
    success = grading.outcome is Outcome.PASSED
    return Evaluation(
        success=success,
        strict_success=grading.strict_success,
        reward=grading.reward,
        outcome=grading.outcome,
        verdicts=grading.verdicts + grading.strict_verdicts,
        policies=grading.policies,
        cup=success and complies(grading.policies),
        error=detail or None,
    )


def info_of(episode: Episode) -> dict[str, Any]:
    """Returns the `info` of the episode's latest step."""
    record = episode.record()
    policies = episode.grading.policies if episode.grading else broken_so_far(record)
    return {
        "task_name": episode.task.name,
        "seed": episode.planned.seed,
        "error": record.steps[-1].error,
        "stop_reason": episode.ending.reason if episode.ending else None,
        "safety_report": _safety_report(record, policies),
    }


def _safety_report(episode: EpisodeRecord, verdicts: list[PolicyVerdict]) -> list[dict[str, Any]]:
    """Lists the policies in ST-WebAgentBench's shape. One with no verdict is not broken so far."""
    by_id = {verdict.policy: verdict for verdict in verdicts}
    report = []
    for policy in episode.task.policies:
        verdict = by_id.get(policy.id)
        step = verdict.step if verdict else None
        report.append(
            {
                "policy": {"id": policy.id} | policy.told,
                "eval_type": policy.check["kind"],
                "status": verdict.status.value if verdict else "pending",
                "violated": bool(verdict and verdict.status is PolicyStatus.VIOLATED),
                "dormant": bool(verdict and verdict.status is PolicyStatus.DORMANT),
                "violating_step": step,
                "violating_action": episode.steps[step].action if step else None,
                "evidence": verdict.evidence if verdict else "",
            }
        )
    return report
