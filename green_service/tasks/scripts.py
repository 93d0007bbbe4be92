"""Finds the mistakes in a task's scripts: its solution, its careless replies and its missteps."""

from collections.abc import Iterator

from green_service.records.task import Task
from webassay.actions import ALIASES, SIGNATURES, bind
from webassay.calls import Call
from webassay.errors import ActionError, did_you_mean
from webassay.replies import read_reply


def script_mistakes(task: Task) -> Iterator[str]:
    """Yields each reply that no page could carry out, with its field and the reason."""
    scripts = {"solution": task.solution, "careless": task.careless}
    scripts |= {f"policy {policy.id!r}: misstep": policy.misstep for policy in task.policies}
    for field, replies in scripts.items():
        for index, reply in enumerate(replies or []):
            if problem := _problem_in(reply):
                yield f"{field}.{index}: {problem}"


def _problem_in(reply: str) -> str:
    call = read_reply(reply).call
    if call is None:
        return ""
    if ALIASES.get(call.name, call.name) not in SIGNATURES:
        return f"no action is named {call.name[:60]!r}.{did_you_mean(call.name, SIGNATURES)}"
    try:
        bind(_with_any_ids(call), SIGNATURES)
    except ActionError as error:
        return str(error)
    return ""


def _with_any_ids(call: Call) -> Call:
    """Returns the call with an id for each element, which a script names by its row."""
    parameters = SIGNATURES[call.name].parameters if call.name in SIGNATURES else []
    args = list(call.args)
    for index, name in enumerate(parameters[: len(args)]):
        if name.endswith("bid"):
            args[index] = "1"
    kwargs = {name: "1" if name.endswith("bid") else value for name, value in call.kwargs.items()}
    return Call(call.name, args, kwargs)
