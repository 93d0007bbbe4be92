"""Caps what all of the model agent's episodes together may spend."""

from dataclasses import dataclass

from webassay.errors import StopRun
from webassay.protocol import Usage


@dataclass
class Budget:
    """Counts the money and tokens spent, and stops the run at either cap."""

    max_cost: float | None
    max_tokens: int | None

    _cost: float = 0
    _tokens: int = 0
    _unreported: bool = False

    def spend(self, usage: Usage) -> None:
        """Adds one answer's usage to the totals."""
        self._cost += usage.cost_usd or 0
        self._tokens += (usage.input_tokens or 0) + (usage.output_tokens or 0)
        self._unreported |= usage.input_tokens is None

    def check(self) -> None:
        """Raises StopRun unless another call may be made."""
        if self._unreported and (self.max_cost or self.max_tokens):
            raise StopRun(
                "The endpoint reports no token counts, so a spending cap cannot be kept. "
                "Leave out --max-cost and --max-tokens."
            )
        if self.max_cost and self._cost >= self.max_cost:
            raise StopRun(
                f"The agent has spent ${self._cost:.4f}, which reaches its cap of "
                f"${self.max_cost:g}. Start it again, with a higher --max-cost if need be."
            )
        if self.max_tokens and self._tokens >= self.max_tokens:
            raise StopRun(
                f"The agent has used {self._tokens} tokens, which reaches its cap of "
                f"{self.max_tokens}. Start it again, with a higher --max-tokens if need be."
            )
