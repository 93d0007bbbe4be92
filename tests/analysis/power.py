"""How often the regression gate fails. `python -m tests.analysis.power` prints a table."""

from random import Random

from green_service.analysis import regression
from green_service.analysis.scores import EpisodeScore
from green_service.records.result import EpisodeResult
from green_service.records.verdict import Outcome

DESIGNS = [(6, 3), (10, 5), (20, 5), (60, 5), (100, 10)]
"""Tasks and seeds."""
DROPS = [0, 0.05, 0.1, 0.2, 0.3]
_RATE = 0.7
_CORRELATION = 0.3


def episode(seed, outcome):
    fields = {"task_name": "t", "repeat": 0, "max_steps": 1, "model": "m"}
    return EpisodeScore.of(EpisodeResult(seed=seed, outcome=outcome, **fields))


def gate_on(a, b):
    """The gate's decision on two lists of episodes. Those with the same place are paired."""
    pairs = [
        (x, y) for x, y in zip(a, b, strict=False) if Outcome.CANCELED not in (x.outcome, y.outcome)
    ]
    test = regression.on_these_tasks(pairs, "success")
    return regression.gate(a, b, "success", test)


def alarms(tasks, seeds, drop, trials):
    """In percent. A passes 70%, tasks differ in difficulty, and each play has its own luck."""
    random = Random(f"{tasks} {seeds} {drop}")
    weight = 1 / _CORRELATION - 1
    both = [(episode(n, Outcome.FAILED), episode(n, Outcome.PASSED)) for n in range(tasks * seeds)]
    failed = 0
    for _ in range(trials):
        chances = [random.betavariate(_RATE * weight, (1 - _RATE) * weight) for _ in range(tasks)]
        a, b = (
            [both[n][random.random() < chances[n // seeds] * share] for n in range(len(both))]
            for share in (1, 1 - drop / _RATE)
        )
        failed += not gate_on(a, b).passed
    return 100 * failed / trials


if __name__ == "__main__":
    for tasks, seeds in DESIGNS:
        cells = [f"{alarms(tasks, seeds, drop, 2000):.1f}" for drop in DROPS]
        print("|", " | ".join([f"{tasks} tasks, {seeds} seeds", *cells]), "|")
