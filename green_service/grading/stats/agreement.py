"""Measures how often the checks, the judge and a person give the same verdict."""

from itertools import combinations

from green_service.grading.stats.rates import rate
from green_service.records.judgement import Agreement, Opinions


def agreements(opinions: list[Opinions]) -> list[Agreement]:
    """Returns the agreement of each two graders that have an episode in common."""
    found = []
    for one, other in combinations(Opinions.model_fields, 2):
        said = ((getattr(opinion, one), getattr(opinion, other)) for opinion in opinions)
        if pairs := [pair for pair in said if None not in pair]:
            alike = rate(sum(a == b for a, b in pairs), len(pairs))
            kappa = cohens_kappa(pairs)
            found.append(
                Agreement(
                    between=(one, other), episodes=len(pairs), agreement_rate=alike, kappa=kappa
                )
            )
    return found


def cohens_kappa(pairs: list[tuple[bool, bool]]) -> float | None:
    """Returns the agreement beyond chance, or None if both always say the same one thing."""
    total = len(pairs)
    first = sum(a for a, _ in pairs)
    second = sum(b for _, b in pairs)
    observed = total * sum(a == b for a, b in pairs)
    expected = first * second + (total - first) * (total - second)
    if expected == total**2:
        return None
    return round((observed - expected) / (total**2 - expected), 4)
