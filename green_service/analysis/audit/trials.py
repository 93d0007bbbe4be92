"""The plays that an audit needs."""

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
# No script reads these, so tasks that differ in nothing else, as tiers do, can share a play.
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
    SOLUTION = auto()
    TRIVIAL = auto()
    MISSTEP = auto()
    ORIGINAL = auto()
    TWIN = auto()


@dataclass(frozen=True)
class Trial:
    task: Task
    seed: int
    role: TrialKind
    label: str
    replies: list[str] | None = None
    """None for a trivial agent, which the label names."""
    policy: Policy | None = None

    @property
    def script(self) -> Script:
        replies = self.replies
        return (
            _TRIVIAL_AGENTS[self.label]
            if replies is None
            else lambda _, seen: follow(replies, seen)
        )

    @cached_property
    def key(self) -> str:
        name = self.task.name if self.task.access else ""  # which a dump leaves out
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
    """If a conflict is real, the solution itself breaks the policy that loses."""
    return (
        task.solution
        if policy.misstep is None and overriding(policy, task.policies)
        else policy.misstep
    )


def stand_ins(trials: list[Trial]) -> dict[str, Task]:
    """One task for each distinct play. It has the policies of all that share it, for their probes."""
    players: dict[str, Task] = {}
    for trial in trials:
        task = trial.task
        if trial.key not in players:
            changes = {
                "name": f"{task.name} {trial.label} {trial.key[:8]}",
                "drawn_by": None,
                "published_seeds": [trial.seed],
                "policies": [],
                "actions": task.actions + ["bid", "infeas"] * (trial.role is TrialKind.TRIVIAL),
            }
            players[trial.key] = task.model_copy(update=changes)
        known = players[trial.key].policies
        known += [policy for policy in task.policies if policy not in known]
    return players
