"""The green service: it runs browser tasks and grades them."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from green_service import gym
    from green_service.grading.check import Check, LiveEpisode
    from green_service.gym import Task, evaluate, format_policy_context, resume
    from green_service.records.episode import EpisodeRecord
    from green_service.records.verdict import Verdict
    from green_service.sites import Site
    from green_service.tasks.building import build_task, fill_task
    from green_service.tasks.suite import Suite, SuiteTask

__all__ = [
    "Check",
    "EpisodeRecord",
    "LiveEpisode",
    "Site",
    "Suite",
    "SuiteTask",
    "Task",
    "Verdict",
    "build_task",
    "evaluate",
    "fill_task",
    "format_policy_context",
    "gym",
    "resume",
]

_NAMES_BY_MODULE = {
    "gym": ("Task", "evaluate", "format_policy_context", "resume"),
    "grading.check": ("Check", "LiveEpisode"),
    "records.episode": ("EpisodeRecord",),
    "records.verdict": ("Verdict",),
    "sites": ("Site",),
    "tasks.building": ("build_task", "fill_task"),
    "tasks.suite": ("Suite", "SuiteTask"),
}


def __getattr__(name: str) -> Any:
    """Imports a public name on first use, so that `--help` does not wait for it."""
    if name == "gym":
        return import_module("green_service.gym")
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"green_service.{module}"), name)
    raise AttributeError(f"module 'green_service' has no attribute {name!r}")


if "gymnasium" in sys.modules:  # Its users expect an import to register a package's environments.
    import_module("green_service.gym")
