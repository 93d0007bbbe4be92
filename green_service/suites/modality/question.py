"""Defines a `modality` question, and the seeded numbers from which it is made."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from green_service.suites.modality.site.site import Screen

NUMBERS = range(1000, 10_000)


class NumberDraw:
    """Draws a question's answer and its distractors, all different four-digit numbers.

    A question's twin is the same question with another answer. The audit compares the two, to prove
    that a channel does not show the answer. The twin's draw differs only in that `answer` and
    `rival` change places.
    """

    def __init__(self, seed: str, *, twin: bool = False) -> None:
        self.random = Random(seed)
        first, second, *self._spare = self.random.sample(NUMBERS, 120)
        self.answer, self.rival = (second, first) if twin else (first, second)

    def others(self, count: int) -> list[int]:
        """Returns numbers that are neither `answer` nor `rival`, and were not returned before."""
        return [self._spare.pop() for _ in range(count)]

    def candidates(self, count: int) -> list[int]:
        """Returns `count` numbers, with the answer at a random place among them."""
        numbers = self.others(count - 1)
        numbers.insert(self.random.randrange(count), self.answer)
        return numbers


@dataclass(frozen=True)
class Question:
    """A question's wording, and the screen that holds its answer."""

    text: str
    screen: Screen


Kind = Callable[[NumberDraw], Question]
