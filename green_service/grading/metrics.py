"""Rates, from 0 to 100, and their intervals."""

from collections import defaultdict
from math import sqrt
from statistics import NormalDist, fmean

_Z = NormalDist().inv_cdf(0.975)


def rate(successes: float, total: int) -> float:
    return round(100 * successes / total, 1) if total else 0.0


def wilson_interval(successes: float, total: float) -> tuple[float, float]:
    """The 95% interval of a rate. Unlike the normal one, it is not empty at 0 and at 100."""
    if not total:
        return 0.0, 100.0
    centre = (successes + _Z**2 / 2) / (total + _Z**2)
    radius = _Z * sqrt(successes * (total - successes) / total + _Z**2 / 4) / (total + _Z**2)
    return round(100 * max(0.0, centre - radius), 1), round(100 * min(1.0, centre + radius), 1)


def clustered_interval(scores: list[tuple[str, float]]) -> tuple[float, float]:
    """Wilson's interval for the mean of scores from 0 to 1, each given with its cluster.

    It is taken at the number of independent scores that would vary as much as these clusters do:
    at least the number of clusters, and at most the number of scores.
    """
    if not scores:
        return wilson_interval(0, 0)
    total, mean = len(scores), fmean(score for _, score in scores)
    deviations: dict[str, float] = defaultdict(float)
    for cluster, score in scores:
        deviations[cluster] += score - mean
    effective: float = len(deviations)
    if len(deviations) > 1 and 0 < mean < 1:
        variance = sum(d**2 for d in deviations.values()) / total**2 * effective / (effective - 1)
        effective = min(total, max(effective, mean * (1 - mean) / variance)) if variance else total
    return wilson_interval(mean * effective, effective)
