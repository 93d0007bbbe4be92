"""Imports a benchmark's module, and prints its tasks or its seeds as a last line of JSON.

`python -m green_service.suites.browsergym.inventory tasks|curriculum MODULE`
"""

import json
import sys
from importlib import import_module

import browsergym.core  # noqa: F401  (It registers a task of its own, which is not the module's.)
import gymnasium

_PREFIX = "browsergym/"


def tasks(module: str) -> list[str]:
    """Returns the ids that importing the module registers with BrowserGym."""
    before = set(gymnasium.registry)
    import_module(module)
    added = (id for id in gymnasium.registry if id not in before)
    return [id.removeprefix(_PREFIX) for id in added if id.startswith(_PREFIX)]


def curriculum(module: str) -> dict[str, list[int]]:
    """Returns the seeds that WorkArena publishes for each task of its levels 2 and 3."""
    seeds: dict[str, list[int]] = {}
    for level in ("l2", "l3"):
        for task, seed in import_module(module).get_all_tasks_agents(filter=level, meta_seed=42):
            seeds.setdefault(task.get_task_id(), []).append(seed)
    return seeds


if __name__ == "__main__":
    answer = {"tasks": tasks, "curriculum": curriculum}[sys.argv[1]](sys.argv[2])
    print("\n" + json.dumps(answer), end="")
