"""Offers what an agent's author needs: the step protocol, and a way to serve an agent over A2A."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from webassay.errors import InputError, StopRun, WebassayError
    from webassay.policies import format_policy_context
    from webassay.prompt import step_text
    from webassay.protocol import AgentProfile, Observation, Reply, Usage
    from webassay.serving.agent import Agent, serve_agent

__all__ = [
    "Agent",
    "AgentProfile",
    "InputError",
    "Observation",
    "Reply",
    "StopRun",
    "Usage",
    "WebassayError",
    "format_policy_context",
    "serve_agent",
    "step_text",
]

# Loaded on first use: the A2A SDK takes over a second to import, and `--help` must not wait for it.
_MODULES = ("errors", "policies", "protocol", "prompt", "serving.agent")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module_name in _MODULES:
            module = import_module(f"webassay.{module_name}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'webassay' has no attribute {name!r}")
