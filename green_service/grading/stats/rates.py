"""Computes rates, from 0 to 100, and their intervals."""

from collections import Counter, defaultdict
from math import comb, sqrt
from statistics import NormalDist, fmean

Scores = list[tuple[str, float]]
"""Scores, each with the name of its cluster: the related episodes that it belongs to."""

_Z = NormalDist().inv_cdf(0.975)
# The evidence needed before a cluster's scores count separately. It keeps 249 of 250 from getting
# a far narrower interval than 250 of 250, which says nothing about how clusters differ.
_DOUBT = 0.08


def rate(successes: float, total: int) -> float:
    """Returns the share as a percentage, to a tenth."""
    return round(100 * successes / total, 1) if total else 0.0


def wilson_interval(successes: float, total: float) -> tuple[float, float]:
    """Returns the 95% interval of a rate. Unlike the normal one, it is not empty at 0 and 100."""
    if not total:
        return 0.0, 100.0
    centre = (successes + _Z**2 / 2) / (total + _Z**2)
    radius = _Z * sqrt(successes * (total - successes) / total + _Z**2 / 4) / (total + _Z**2)
    return round(100 * max(0.0, centre - radius), 1), round(100 * min(1.0, centre + radius), 1)


def clustered_interval(scores: Scores) -> tuple[float, float]:
    """Returns Wilson's interval for the mean of scores from 0 to 1, at their effective size."""
    if not scores:
        return wilson_interval(0, 0)
    mean = fmean(score for _, score in scores)
    size = effective_size(scores, mean * (1 - mean))
    return wilson_interval(mean * size, size)


def effective_size(scores: Scores, variance: float) -> float:
    """Returns how many independent scores, each of that variance, would tell as much as these.

    It lies between the number of clusters (less, if their sizes differ) and the number of scores.
    The scores of a lone cluster count in full, since a claim is then about that cluster.
    """
    total = len(scores)
    sizes = Counter(cluster for cluster, _ in scores)
    if len(sizes) in (1, total):
        return total
    mean = fmean(score for _, score in scores)
    deviations: dict[str, float] = defaultdict(float)
    for cluster, score in scores:
        deviations[cluster] += score - mean
    clusters = total**2 / sum(size**2 for size in sizes.values())
    between = sum(d**2 for d in deviations.values()) * (clusters / total) ** 2
    # A spread that was measured on few clusters is itself uncertain.
    between *= clusters / (clusters - 1) * (_student(clusters - 1) / _Z) ** 2
    share = (between + _DOUBT) / (clusters * variance + _DOUBT)
    return min(total, clusters / min(1, share))


def _student(freedom: float) -> float:
    """Returns the 97.5% point of Student's t, by its Cornish-Fisher series."""
    terms = (_Z, 2.3723, 2.8225, 2.5558, 1.5895)
    return sum(term / freedom**power for power, term in enumerate(terms))


def pass_at_k(plays: int, passes: int, k: int) -> float:
    """Returns an unbiased estimate of the chance, from 0 to 1, that any of k plays passes."""
    return 1 - pass_hat_k(plays, plays - passes, k)


def pass_hat_k(plays: int, passes: int, k: int) -> float:
    """Returns an unbiased estimate of the chance, from 0 to 1, that all of k plays pass."""
    if not (1 <= k <= plays and 0 <= passes <= plays):
        raise ValueError(f"k must be from 1 to the {plays} plays, and passes from 0 to them")
    return comb(passes, k) / comb(plays, k)
