"""Loads the agent that `FILE.py:NAME` or `module:NAME` names.

That runs code, so only the command line and the Python interface call this. Nothing that reads a
request, a form or a stored plan does.
"""

from hashlib import sha256
from pathlib import Path

from green_service.agents.local import LocalAgent
from webassay.errors import InputError, did_you_mean
from webassay.loading import import_source


def load_function_agent(reference: str) -> LocalAgent:
    """Returns the agent for a function, or for a class with `act`. Raises InputError."""
    source, _, name = reference.rpartition(":")
    members = vars(import_source(source))
    if name not in members:
        callables = [key for key, value in members.items() if callable(value)]
        raise InputError(
            f"{source!r} has no function or class {name!r}.{did_you_mean(name, callables)}"
        )
    agent = LocalAgent(members[name])
    agent.record.function = reference
    if file := members.get("__file__"):
        agent.record.function_hash = sha256(Path(file).read_bytes()).hexdigest()
    return agent
