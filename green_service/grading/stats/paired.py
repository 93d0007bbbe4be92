"""Tests the difference between two pass rates on the same episodes."""

from dataclasses import dataclass
from math import ceil, erfc, exp, lgamma, log, sqrt
from statistics import NormalDist

from green_service.grading.stats.rates import effective_size

ALPHA = 0.05
FEWEST_FLIPS = 6
"""With fewer, even if all go one way, the exact test cannot fall below ALPHA."""
_POWER = 0.8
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
    """Returns B minus A, from each pair's cluster, whether A passed and whether B passed.

    It is Tango's score test, at the effective size of related episodes. So it is about other tasks
    like these.
    """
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


def exact_difference(gained: int, lost: int, total: int) -> Difference:
    """Returns B minus A on these very episodes, from how many of them only B or only A passed.

    The interval is Tango's, kept on the same side of 0 as the exact test.
    """
    p_value = exact_p_value(gained, lost)
    up, down = gained / total, lost / total
    low = _lowest(up, down, total, rejects_zero=p_value < ALPHA)
    high = -_lowest(down, up, total, rejects_zero=p_value < ALPHA)
    return Difference(_points(up - down), (_points(low), _points(high)), p_value)


def exact_p_value(gained: int, lost: int) -> float:
    """Returns McNemar's exact two-sided p-value: how often fair coins split the flips so unevenly."""
    flips = gained + lost
    log_chances = (
        lgamma(flips + 1) - lgamma(count + 1) - lgamma(flips - count + 1) - flips * log(2)
        for count in range(min(gained, lost) + 1)
    )
    return min(1.0, 2 * sum(map(exp, log_chances)))


def episodes_needed(difference: float, flipping: float) -> int:
    """Returns about how many pairs let the exact test show a difference four times in five.

    Both are shares of the pairs: the difference, and those that flip either way.
    """
    flipping = max(flipping, difference)
    z = NormalDist().inv_cdf
    spread = z(1 - ALPHA / 2) * sqrt(flipping) + z(_POWER) * sqrt(flipping - difference**2)
    # The last term allows for the exact test being more cautious than the normal curve.
    return max(ceil((spread / difference) ** 2 + 1 / difference), FEWEST_FLIPS)


def significant_by_holm(p_values: list[float]) -> list[bool]:
    """Returns which tests hold, with at most ALPHA's chance that any of them does so wrongly."""
    holds = [False] * len(p_values)
    in_order = sorted(range(len(p_values)), key=p_values.__getitem__)
    for passed, index in enumerate(in_order):
        if p_values[index] * (len(p_values) - passed) >= ALPHA:
            break
        holds[index] = True
    return holds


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


def _lowest(gained: float, lost: float, size: float, rejects_zero: bool | None = None) -> float:
    """Returns the least difference that the test does not reject, found by bisection.

    `rejects_zero` is another test's answer for 0 itself.
    """
    rejected, kept = -1.0, gained - lost
    for _ in range(50):
        # Trying 0 itself keeps the interval on the same side of it as the test.
        middle = 0 if rejected < 0 < kept else (rejected + kept) / 2
        is_rejected = _p_value(gained, lost, size, middle) < ALPHA
        if middle == 0 and rejects_zero is not None:
            is_rejected = rejects_zero
        if is_rejected:
            rejected = middle
        else:
            kept = middle
    return kept


def _points(share: float) -> float:
    """Returns a share in points: to a tenth, unless that would hide which side of 0 it is on."""
    return round(100 * share, 1) or float(f"{100 * share:.1g}") or 0.0
