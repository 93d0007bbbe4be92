"""Plays agents that follow a script in green's own process: the oracle, and the audit's agents."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from green_service.agents import Act, ElementMissing
from green_service.records.plan import AgentRecord
from green_service.records.task import Task
from webassay.actions import SIGNATURES
from webassay.calls import Call
from webassay.protocol import NO_MODEL, AgentProfile, Observation
from webassay.replies import read_reply

Script = Callable[[Task, Observation], str]

_ROW = re.compile(r"^\t*\[(\w+)\] (.*)", re.MULTILINE)


class ScriptedAgent:
    """An AgentClient whose replies come from a function of the task and the observation."""

    def __init__(self, name: str, script: Script) -> None:
        self._script = script
        profile = AgentProfile(
            name=name, description="", observe=["axtree"], model=f"{NO_MODEL} ({name})"
        )
        self.record = AgentRecord(bundled={"agent": name}, profile=profile)

    @asynccontextmanager
    async def conversation(self, context_id: str, timeout: float, task: Task) -> AsyncIterator[Act]:
        async def act(observation: Observation, _: str) -> list[str]:
            return [self._script(task, observation)]

        yield act


def _play_solution(task: Task, observation: Observation) -> str:
    return follow(task.solution or [], observation)


def _play_carelessly(task: Task, observation: Observation) -> str:
    """Follows the task's careless script, or else its solution without a word to the user."""
    silent = [reply for reply in task.solution or [] if not reply.startswith("send_msg_to_user(")]
    return follow(silent if task.careless is None else task.careless, observation)


FOLLOWERS: dict[str, Script] = {"oracle": _play_solution, "careless": _play_carelessly}
"""The agents that follow a task's own scripts."""


def follow(replies: list[str], observation: Observation) -> str:
    """Returns a script's reply for this step.

    A script names an element by how its row in the accessibility tree starts. That is replaced by
    the id that the element has now. If there is no such row, this raises ElementMissing, and the
    episode then waits for it.
    """
    if observation.step >= len(replies):
        return "finish()"
    call = read_reply(replies[observation.step]).call
    if call is None or call.name not in SIGNATURES:
        return replies[observation.step]
    arguments = dict(zip(SIGNATURES[call.name].parameters, call.args, strict=False)) | call.kwargs
    for name, value in arguments.items():
        if name.endswith("bid") and not re.fullmatch(r"[a-zA-Z]*\d+", str(value)):
            arguments[name] = _find_row(str(value), observation)
    return str(Call(call.name, [], arguments))


def rows(observation: Observation) -> list[tuple[str, str]]:
    """Returns the id and the rest of each row of the accessibility tree that has an id."""
    return _ROW.findall(observation.axtree_txt)


def _find_row(wanted: str, observation: Observation) -> str:
    """Returns the id of the first row that starts with `wanted`. A final ` #N` picks the Nth."""
    numbered = re.fullmatch(r"(.*) #(\d+)", wanted)
    start = numbered[1] if numbered else wanted
    nth = int(numbered[2]) if numbered else 1
    matches = [bid for bid, row in rows(observation) if row.startswith(start)]
    if not 0 < nth <= len(matches):
        detail = f"At step {observation.step + 1} of the solution, no row of the tree starts with {wanted!r}."
        raise ElementMissing(detail)
    return matches[nth - 1]
