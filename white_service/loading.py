"""Finds the class that `--agent-class` names."""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from webassay.errors import InputError, did_you_mean


def load_agent_source(reference: str) -> object:
    """Returns the class, or AgentLab's `AgentArgs` object, that `module:Name` or `file.py:Name` names.

    Raises InputError.
    """
    source, _, name = reference.rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f"--agent-class must be module:Class or file.py:Class, not {reference!r}.")
    try:
        module = _import(source)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot import {source!r} from {Path.cwd()}: {type(error).__name__}: {error}"
        ) from None
    candidates = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) or hasattr(type(value), "make_agent")
    }
    if name not in candidates:
        raise InputError(f"{source!r} has no class {name!r}.{did_you_mean(name, candidates)}")
    return candidates[name]


def _import(source: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    if not source.endswith(".py"):
        return import_module(source)
    path = Path(source).expanduser().resolve()
    sys.path.insert(0, str(path.parent))
    # The file's own name may be that of a module that is already loaded.
    spec = spec_from_file_location(f"_agent_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
