"""Works out what a leaderboard's page draws, beyond the leaderboard itself."""

from dataclasses import dataclass
from string import ascii_uppercase

from green_service.records.comparison import METRIC_NAMES
from green_service.records.leaderboard import Leaderboard
from green_service.records.result import Interval

_LETTERS = [*ascii_uppercase, *(a + b for a in "ABC" for b in ascii_uppercase)]
"""A run's mark in the plot and in the grid. A number would be taken for its rank."""


@dataclass(frozen=True)
class Dot:
    """One run in the plot."""

    place: int
    label: str
    amount: float
    share: float
    """Its amount as a share of the axis."""
    rate: float
    interval: Interval


class Plot:
    """Each run's success against its cost for an episode, or its time if no cost is known."""

    def __init__(self, board: Leaderboard) -> None:
        self.is_by_cost = any(row.cost_usd is not None for row in board.rows)
        totals = [row.cost_usd if self.is_by_cost else row.seconds for row in board.rows]
        amounts = {n: total / board.episodes for n, total in enumerate(totals) if total is not None}
        self.most = max(amounts.values()) or 1
        self.dots = [
            Dot(
                n,
                board.rows[n].label,
                amount,
                amount / self.most,
                *board.rows[n].rate_by(board.metric),
            )
            for n, amount in amounts.items()
        ]


def leaderboard_values(board: Leaderboard) -> dict[str, object]:
    """Returns the values for a leaderboard's page."""
    return {
        "board": board,
        "plot": Plot(board),
        "letters": _LETTERS,
        "metric_names": METRIC_NAMES,
        "links": {},
    }
