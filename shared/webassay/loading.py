"""Imports the module or the file that a user names for their agent."""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from webassay.errors import InputError


def import_source(source: str) -> ModuleType:
    """Returns the module that a dotted name, or the path of a `.py` file, names. Raises InputError."""
    try:
        return _import(source)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot import {source!r} from {Path.cwd()}: {type(error).__name__}: {error}"
        ) from None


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
