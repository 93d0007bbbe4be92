"""Finds the class that `--agent-class` names."""

from webassay.errors import InputError, did_you_mean
from webassay.loading import import_source


def load_agent_source(reference: str) -> object:
    """Returns the class, or AgentLab's `AgentArgs` object, that `module:Name` or `file.py:Name` names.

    Raises InputError.
    """
    source, _, name = reference.rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f"--agent-class must be module:Class or file.py:Class, not {reference!r}.")
    module = import_source(source)
    candidates = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) or hasattr(type(value), "make_agent")
    }
    if name not in candidates:
        raise InputError(f"{source!r} has no class {name!r}.{did_you_mean(name, candidates)}")
    return candidates[name]
