"""Checks on the rewards that a benchmark's own evaluator gave."""

from typing import Literal

from green_service.grading.check import Check
from green_service.records.episode import EpisodeRecord
from green_service.records.verdict import Verdict

# Pages add up fractions such as 0.7 + 0.3, which falls just short of 1.
_ROUNDING = 1e-6


class Rewarded(Check):
    """BrowserGym's rule: any reward above 0 passes."""

    kind: Literal["rewarded"] = "rewarded"

    def grade(self, episode: EpisodeRecord) -> Verdict:
        reward = episode.end.cum_reward
        return Verdict(
            passed=reward > 0, score=reward, reason=f"the benchmark's reward was {reward:g}"
        )


class FullyRewarded(Check):
    """Passes only on the benchmark's whole reward, 1."""

    kind: Literal["fully_rewarded"] = "fully_rewarded"

    def grade(self, episode: EpisodeRecord) -> Verdict:
        reward = episode.end.cum_reward
        reason = f"the benchmark's reward was {reward:g}, of 1"
        return Verdict(passed=reward >= 1 - _ROUNDING, score=reward, reason=reason)


class RawRewardAtLeast(Check):
    """Passes when the page's own score, before BrowserGym rounds it up, reaches the threshold."""

    kind: Literal["raw_reward_at_least"] = "raw_reward_at_least"
    threshold: float

    def grade(self, episode: EpisodeRecord) -> Verdict:
        raw = episode.probe("raw_reward")
        passed = raw >= self.threshold - _ROUNDING
        return Verdict.of(passed, f"the raw reward was {raw:.3g}; strict needs {self.threshold:g}")
