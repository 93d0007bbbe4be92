"""Tests the difference between two pass rates on the same episodes, by Tango's score test."""

from dataclasses import dataclass
from math import erfc, sqrt

from green_service.grading.stats.rates import effective_size

ALPHA = 0.05
# Half the usual continuity correction. With none, four flips one way would name a winner, which
# equal agents produce one time in eight. With all of it, the intervals are needlessly wide.
_CONTINUITY = 0.5


@dataclass(frozen=True)
class Difference:
    """B's pass rate minus A's, in points, with its interval and its p-value."""

    points: float
    ci95: tuple[float, float]
    p_value: float


def paired_difference(pairs: list[tuple[str, bool, bool]]) -> Difference:
    """Returns B minus A, from each pair's cluster, whether A passed and whether B passed."""
    total = len(pairs)
    gained = sum(b > a for _, a, b in pairs) / total
    lost = sum(a > b for _, a, b in pairs) / total
    changes = [(cluster, float(b - a)) for cluster, a, b in pairs]
    size = effective_size(changes, gained + lost - (gained - lost) ** 2)
    low, high = _lowest(gained, lost, size), -_lowest(lost, gained, size)
    return Difference(
        points=_points(gained - lost),
        ci95=(_points(low), _points(high)),
        p_value=_p_value(max(gained, lost), min(gained, lost), size, 0),
    )


def _p_value(gained: float, lost: float, size: float, truth: float) -> float:
    """Returns the two-sided p-value, for a true difference no greater than the one seen."""
    excess = gained - lost - truth - _CONTINUITY / size
    if excess <= 0:
        return 1.0
    # The likeliest share of lost pairs, given that difference, is a quadratic's root.
    linear = truth * (2 - gained + lost) - gained - lost
    likeliest = (sqrt(max(0, linear**2 + 8 * lost * truth * (1 - truth))) - linear) / 4
    variance = 2 * likeliest + truth * (1 - truth)
    return erfc(excess * sqrt(size / variance / 2)) if variance > 0 else 0.0


def _lowest(gained: float, lost: float, size: float) -> float:
    """Returns the least difference that the test does not reject, found by bisection."""
    rejected, kept = -1.0, gained - lost
    for _ in range(50):
        # Trying 0 itself keeps the interval on the same side of it as the test.
        middle = 0 if rejected < 0 < kept else (rejected + kept) / 2
        if _p_value(gained, lost, size, middle) < ALPHA:
            rejected = middle
        else:
            kept = middle
    return kept


def _points(share: float) -> float:
    """Returns a share in points: to a tenth, unless that would hide which side of 0 it is on."""
    return round(100 * share, 1) or float(f"{100 * share:.1g}") or 0.0
