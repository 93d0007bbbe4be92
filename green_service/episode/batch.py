"""Goes through one reply's calls in order, and vets each only when its turn has come."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from green_service.actions.moves import Move, Vetter
from green_service.actions.replies import AgentReply
from green_service.records.worker_messages import Action
from green_service.store.log import Turn
from webassay.actions import READ_DOWNLOAD

_ONE_READING = f"A reply can hold only one {READ_DOWNLOAD}, since only one text is shown."


@dataclass
class Batch:
    """The actions of one reply. A call in a dialect may stand for several of them."""

    reply: AgentReply
    sent: str
    agent_seconds: float
    vetter: Callable[[], Vetter]
    """Gives the rules as they are now. An action may open a dialog, or move the mouse."""
    is_at_its_end: bool = field(default=False, init=False)
    """Whether the turn that was last given out is the reply's last."""

    def turns(self) -> Iterator[Turn]:
        """Yields a turn for each action. The caller carries it out before it takes the next."""
        turn = Turn(reply=self.reply, sent=self.sent, agent_seconds=self.agent_seconds)
        calls = self.reply.calls
        if not calls:
            self.is_at_its_end = True
            yield replace(turn, move=Move(error=self.reply.problem))
        has_read = False
        for number, call in enumerate(calls, start=1):
            moves = self.vetter().moves(call)
            if call.name == READ_DOWNLOAD and has_read:
                moves = [Move(written=moves[0].written, error=_ONE_READING)]
            has_read = has_read or call.name == READ_DOWNLOAD
            for move in moves:
                is_final = number == len(calls) and move is moves[-1]
                self.is_at_its_end = is_final or move.action is None
                yield replace(turn, move=move, later_calls=len(calls) - number)
                turn = Turn(continues=True)


def last_point(action: Action) -> tuple[float, float] | None:
    """Returns where an action leaves the mouse, if its arguments say so."""
    for part in reversed([*action.before, action, *action.after]):
        for x, y in (("to_x", "to_y"), ("x", "y")):
            if x in part.arguments and not part.relative:
                return part.arguments[x], part.arguments[y]
    return None
