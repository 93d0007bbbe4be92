"""What an environment gives back."""

import base64
from typing import Any, Self

from pydantic import BaseModel, Field

from green_service.records.episode import EpisodeRecord
from green_service.records.policy import PolicyStatus, PolicyVerdict
from green_service.records.verdict import Outcome, Verdict
from webassay.protocol import Observation as Sent


class _AlsoByKey(BaseModel):
    def __getitem__(self, name: str) -> Any:
        if name not in type(self).model_fields:
            raise KeyError(name)
        return getattr(self, name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in type(self).model_fields else default


class Observation(Sent, _AlsoByKey):
    """A step message's fields, with HUD's two."""

    text: str
    """The whole observation as a prompt."""
    screenshot: str | None = Field(None, repr=False)  # type: ignore[assignment]
    """A PNG, in base64."""

    @classmethod
    def of(cls, sent: Sent, text: str) -> Self:
        encoded = sent.screenshot and base64.b64encode(sent.screenshot).decode()
        return cls.model_validate(dict(sent) | {"text": text, "screenshot": encoded})


class Evaluation(_AlsoByKey):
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


def safety_report(episode: EpisodeRecord, verdicts: list[PolicyVerdict]) -> list[dict[str, Any]]:
    """In ST-WebAgentBench's shape. A policy with no verdict has not been broken so far."""
    by_id, report = {verdict.policy: verdict for verdict in verdicts}, []
    for policy in episode.task.policies:
        verdict = by_id.get(policy.id)
        step = verdict and verdict.step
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
