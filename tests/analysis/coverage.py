"""How often the 95% intervals hold the truth. `python -m tests.analysis.coverage` prints a table."""

from random import Random

from green_service.grading.stats.paired import paired_difference
from green_service.grading.stats.rates import clustered_interval

DESIGNS = {
    "30 tasks, once each": [1] * 30,
    "200 tasks, once each": [1] * 200,
    "1 task, 40 seeds": [40],
    "60 tasks, 5 seeds": [5] * 60,
    "20 tasks, 5 seeds": [5] * 20,
    "20 tasks, 1 to 20 seeds": [1, 2, 3, 5, 20] * 4,
    "10 tasks, 10 seeds": [10] * 10,
    "5 tasks, 30 seeds": [30] * 5,
}
RATES = [(0.05, 0.1), (0.5, 0.5), (0.5, 0.7), (0.9, 0.95)]
"""A's and B's."""
CORRELATIONS = [0, 0.3, 0.7]
"""Between two episodes of one task."""


def _chance(random, rate, correlation):
    if not correlation:
        return rate
    weight = 1 / correlation - 1
    return random.betavariate(rate * weight, (1 - rate) * weight)


def _pairs(random, sizes, rates, correlation):
    """The agents find half the tasks alike in difficulty, and half the seeds alike in luck."""
    low, high = rates
    pairs = []
    for task, size in enumerate(sizes):
        a = _chance(random, low, correlation)
        alike = a + (1 - a) * (high - low) / (1 - low)
        b = alike if random.random() < 0.5 else _chance(random, high, correlation)
        for _ in range(size):
            luck = random.random()
            other = luck if random.random() < 0.5 else random.random()
            pairs.append((str(task), luck < a, other < b))
    return pairs


def coverage(sizes, rates, correlation, trials):
    """In percent: for A's rate, and for the difference."""
    random = Random(f"{sizes} {rates} {correlation}")
    rate, difference = round(100 * rates[0]), round(100 * (rates[1] - rates[0]))
    rate_held = difference_held = 0
    for _ in range(trials):
        # With one task, the claim is about that task.
        pairs = _pairs(random, sizes, rates, correlation if len(sizes) > 1 else 0)
        low, high = clustered_interval([(task, a) for task, a, _ in pairs])
        rate_held += low <= rate <= high
        low, high = paired_difference(pairs).ci95
        difference_held += low <= difference <= high
    return 100 * rate_held / trials, 100 * difference_held / trials


if __name__ == "__main__":
    for name, sizes in DESIGNS.items():
        cells = [
            f"{min(found):.0f}-{max(found):.0f}"
            for correlation in CORRELATIONS
            for found in zip(*(coverage(sizes, r, correlation, 2000) for r in RATES), strict=True)
        ]
        print("|", " | ".join([name, *cells[0::2], *cells[1::2]]), "|")
