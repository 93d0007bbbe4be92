"""How often the checks, the judge and a person say the same."""

from itertools import combinations

from green_service.grading.stats.rates import rate
from green_service.records.judgement import Agreement, Opinions


def agreements(opinions: list[Opinions]) -> list[Agreement]:
    """One for each two graders that have an episode in common."""
    found = []
    for one, other in combinations(Opinions.model_fields, 2):
        said = ((getattr(opinion, one), getattr(opinion, other)) for opinion in opinions)
        if pairs := [pair for pair in said if None not in pair]:
            found.append(
                Agreement(
                    between=(one, other),
                    episodes=len(pairs),
                    agreement_rate=rate(sum(a == b for a, b in pairs), len(pairs)),
                    kappa=cohens_kappa(pairs),
                )
            )
    return found


def cohens_kappa(pairs: list[tuple[bool, bool]]) -> float | None:
    """None where chance alone explains complete agreement."""
    total, first, second = len(pairs), sum(a for a, _ in pairs), sum(b for _, b in pairs)
    observed = total * sum(a == b for a, b in pairs)
    expected = first * second + (total - first) * (total - second)
    if expected == total**2:
        return None
    return round((observed - expected) / (total**2 - expected), 4)
