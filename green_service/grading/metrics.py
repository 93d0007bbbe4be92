"""Rates, from 0 to 100, and their intervals."""

from math import sqrt
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def rate(successes: int, total: int) -> float:
    return round(100 * successes / total, 1) if total else 0.0


def wilson_interval(successes: float, total: float) -> tuple[float, float]:
    """The 95% interval of a rate. Unlike the normal one, it is not empty at 0 and at 100."""
    if not total:
        return 0.0, 100.0
    centre = (successes + _Z**2 / 2) / (total + _Z**2)
    radius = _Z * sqrt(successes * (total - successes) / total + _Z**2 / 4) / (total + _Z**2)
    return round(100 * max(0.0, centre - radius), 1), round(100 * min(1.0, centre + radius), 1)
