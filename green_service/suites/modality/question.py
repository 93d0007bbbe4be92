"""What a kind of question is given, and what it makes."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from green_service.suites.modality.site.site import Screen

NUMBERS = range(1000, 10_000)


class Deal:
    """A seed's numbers. The twin's deal differs only in that `answer` and `rival` change places."""

    def __init__(self, seed: str, *, twin: bool = False) -> None:
        self.random = Random(seed)
        first, second, *self._spare = self.random.sample(NUMBERS, 120)
        self.answer, self.rival = (second, first) if twin else (first, second)

    def others(self, count: int) -> list[int]:
        """Numbers that are neither of the two, and have not been dealt before."""
        return [self._spare.pop() for _ in range(count)]

    def candidates(self, count: int) -> list[int]:
        """The answer, at any place among others."""
        numbers = self.others(count - 1)
        numbers.insert(self.random.randrange(count), self.answer)
        return numbers


@dataclass(frozen=True)
class Question:
    text: str
    screen: Screen


Kind = Callable[[Deal], Question]
