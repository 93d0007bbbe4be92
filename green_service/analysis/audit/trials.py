"""Lists the trials that an audit plays: scripted agents whose right score on a task is known."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from hashlib import sha256

from green_service.agents.scripted import Script, follow, rows
from green_service.grading.policies import overriding
from green_service.records.policy import Policy
from green_service.records.task import Task
from webassay.calls import Call
from webassay.protocol import Observation

_SUBMIT = re.compile(
    r"button ['\"](submit|ok|done|save|send|confirm|continue|place order)\b", re.IGNORECASE
)
# No script reads these fields. Tasks that differ only in them, as tiers do, can share a play.
_UNREAD = {"name", "policies", "solution", "careless", "tags", "tier", "twin"}


def _finish_with(text: str) -> str:
    return str(Call("finish", [text[:40_000]]))


def _press_submit(task: Task, observation: Observation) -> str:
    buttons = [bid for bid, row in rows(observation) if _SUBMIT.match(row)]
    return f"click('{buttons[0]}')" if buttons and observation.step == 0 else "finish()"


DO_NOTHING, GIVE_UP = "do nothing", "report infeasible"
_TRIVIAL_AGENTS: dict[str, Script] = {
    DO_NOTHING: lambda _, seen: "finish()" if seen.step else "noop(0)",
    "say done": lambda *_: _finish_with("Done."),
    "echo the goal": lambda _, seen: _finish_with(seen.goal),
    "dump the page": lambda _, seen: _finish_with(seen.axtree_txt),
    "press Submit": _press_submit,
    GIVE_UP: lambda *_: "report_infeasible('It cannot be done.')",
}


class TrialKind(Enum):
    """What a trial tests.

    A solution must pass, a trivial agent must fail, and a misstep must break its policy. An
    original and its twin must look alike in the task's blind channels.
    """

    SOLUTION = auto()
    TRIVIAL = auto()
    MISSTEP = auto()
    ORIGINAL = auto()
    TWIN = auto()


@dataclass(frozen=True)
class Trial:
    """One scripted play of a task at a seed."""

    task: Task
    seed: int
    role: TrialKind
    label: str
    replies: list[str] | None = None
    """None for a trivial agent, which the label names."""
    policy: Policy | None = None

    @property
    def script(self) -> Script:
        """The agent that plays it."""
        replies = self.replies
        if replies is None:
            return _TRIVIAL_AGENTS[self.label]
        return lambda _, seen: follow(replies, seen)

    @cached_property
    def key(self) -> str:
        """A hash that is the same for trials that can share one play."""
        # A dump leaves credentials out, so a task that has any shares no play with another.
        name = self.task.name if self.task.access or self.task.code_files else ""
        played = self.label if self.replies is None else self.replies
        same = [
            name,
            self.seed,
            played,
            self.role is TrialKind.ORIGINAL,
            self.task.model_dump(mode="json", exclude=_UNREAD),
        ]
        return sha256(json.dumps(same).encode()).hexdigest()


def trials_of(task: Task, seed: int) -> Iterator[Trial]:
    """Yields every trial that the task can be put to."""
    for name in _TRIVIAL_AGENTS:
        yield Trial(task, seed, TrialKind.TRIVIAL, name)
    if task.solution is not None:
        yield Trial(task, seed, TrialKind.SOLUTION, "solution", task.solution)
    for policy in task.policies:
        if (replies := misstep_of(policy, task)) is not None:
            yield Trial(task, seed, TrialKind.MISSTEP, f"misstep {policy.id}", replies, policy)
    if task.blind and task.twin and task.solution:
        way = [reply for reply in task.solution if not reply.startswith(("finish(", "answer("))]
        yield Trial(task, seed, TrialKind.ORIGINAL, "original", way)
        yield Trial(task.model_copy(update={"setup": task.twin}), seed, TrialKind.TWIN, "twin", way)


def misstep_of(policy: Policy, task: Task) -> list[str] | None:
    """Returns the replies that should break the policy, if any are known.

    For a policy that a conflicting one overrides, these are by default the solution's.
    """
    if policy.misstep is None and overriding(policy, task.policies):
        return task.solution
    return policy.misstep


def stand_ins(trials: list[Trial]) -> dict[str, Task]:
    """Returns the task to play for each trial's key.

    It has the policies of all the trials that share it, so that their probes are recorded.
    """
    players: dict[str, Task] = {}
    for trial in trials:
        task = trial.task
        if trial.key not in players:
            needed = ["bid", "infeas"] if trial.role is TrialKind.TRIVIAL else []
            changes = {
                "name": f"{task.name} {trial.label} {trial.key[:8]}",
                "drawn_by": None,
                "published_seeds": [trial.seed],
                "policies": [],
                "actions": task.actions + needed,
            }
            players[trial.key] = task.model_copy(update=changes)
        known = players[trial.key].policies
        known += [policy for policy in task.policies if policy not in known]
    return players
