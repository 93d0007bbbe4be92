"""The green service: it runs browser tasks and grades them."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from green_service import gym
    from green_service.gym import Task, evaluate, format_policy_context, resume

__all__ = ["Task", "evaluate", "format_policy_context", "gym", "resume"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that `--help` does not wait for them."""
    if name not in __all__:
        raise AttributeError(f"module 'green_service' has no attribute {name!r}")
    api = import_module("green_service.gym")
    return api if name == "gym" else getattr(api, name)


if "gymnasium" in sys.modules:  # Its users expect an import to register a package's environments.
    import_module("green_service.gym")
