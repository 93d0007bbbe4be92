"""Lists the tasks of a WebArena benchmark, from BrowserGym's table and the package's own file."""

import json
import re
from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import Any

from green_service.net.addresses import origin
from green_service.records.task import Reach, Task
from green_service.suites.browsergym import published
from green_service.suites.browsergym.checks import FullyRewarded
from green_service.suites.browsergym.published import BenchmarkSetup
from green_service.suites.webarena import deployments
from green_service.suites.webarena.deployments import ARENAS, Arena
from webassay.models.defaults import Role, default_model
from webassay.protocol import goal_image_name

_MAP_PORTS = (8080, 8085, 5000, 5001, 5002)
"""Of the tile server, of Nominatim, and of the routers for cars, bicycles and walkers."""
_AUTHORS_MAP_SERVERS = (
    "http://ogma.lti.cs.cmu.edu:8080",
    *(f"http://metis.lti.cs.cmu.edu:{port}" for port in _MAP_PORTS[1:]),
)
"""The map's front end uses these unless it is told otherwise."""
_HARD = "webarena_verified/assets/dataset/subsets/webarena-verified-hard.json"
# Its own rule needs every evaluator to pass, where BrowserGym returns their mean.
_VERIFIED_SCORING: dict[str, Any] = {"checks": [FullyRewarded().spec()], "partial_credit": True}


def tasks(suite: str, environ: Mapping[str, str]) -> list[Task]:
    """Returns a benchmark's tasks. They have goals only where its package is installed."""
    arena = ARENAS[suite]
    rows = published.table(suite)
    is_verified = suite == "webarena_verified"
    addresses = {v: published.address(v, environ) for v in map(arena.variable, arena.sites)}
    origins = {variable: origin(url) for variable, url in addresses.items() if url}
    configs = {str(c[arena.id_key]): c for c in published.packaged(*arena.file) or []}
    hard_subset = published.packaged(arena.file[0], _HARD) if is_verified else None
    hard_ids = hard_subset["task_ids"] if hard_subset else []
    judge = environ.get(deployments.JUDGE_MODEL, "").strip() or default_model(Role.WEBARENA_JUDGE)
    reset = arena.variable("full_reset")
    extra_origins = published.extra_origins(environ)
    map_back_ends = _map_back_ends(origins.get(arena.variable("map")))
    ranks = _ranks(rows)

    def task(row: dict[str, str], seeds: list[int]) -> Task:
        config = configs.get(row["task_id"], {})
        sites = sorted(row["sites"].split())
        images = config.get("image") or []
        text = json.dumps(config)
        needed = [site for site in arena.sites if site in sites or f"__{site.upper()}__" in text]
        flags = {
            "fuzzy": '"fuzzy_match"' in text,
            "vqa": '"eval_vqa"' in text,
            "image": bool(images),
            "resets": row["requires_reset"] == "True" and "classifieds" in sites,
            "hard": int(row["task_id"]) in hard_ids,
        }
        setup = BenchmarkSetup(
            benchmark=suite,
            id=_registered_id(suite, config) if is_verified and config else row["task_name"],
            addresses=addresses,
            needed=list(map(arena.variable, needed)),
            require_login=True,
            judge_model=judge if flags["fuzzy"] else None,
        )
        image_count = 1 if isinstance(images, str) else len(images)
        return Task(
            name=row["task_name"],
            goal=_with_addresses(config["intent"], arena, addresses) if config else None,
            driver="arena",
            setup=setup.model_dump(),
            **(_VERIFIED_SCORING if is_verified else published.SCORING),
            reach=Reach(
                origins=list(dict.fromkeys(origins.values())),
                back_ends=[*extra_origins, *(map_back_ends if "map" in needed else [])],
            ),
            holds=sorted({origins.get(v, v) for v in map(arena.variable, sites)}),
            rank=ranks[row["task_name"]],
            reset=reset if environ.get(reset, "").strip() else None,
            worker=suite,
            extra_timeout=900 if flags["vqa"] else published.IMPORT_SECONDS,
            goal_files=[goal_image_name(index) for index in range(image_count)],
            actions=[arena.actions],
            max_steps=30,
            published_seeds=seeds,
            tags=[*sites, *(flag for flag, is_set in flags.items() if is_set)],
            site="+".join(sites),
            split=row["browsergym_split"],
            intent=f"{suite}:{sites[0]}:{config['intent_template_id']}" if config else None,
        )

    return list(map(task, rows, published.seeds(len(rows))))


def _ranks(rows: list[dict[str, str]]) -> dict[str, int]:
    """Returns each task's place in an order where it follows all that it depends on."""
    depends_on = {row["task_name"]: row["depends_on"].split() for row in rows}
    names = list(depends_on)
    if any(depends_on.values()):
        names = list(TopologicalSorter(depends_on).static_order())
    return {name: rank for rank, name in enumerate(names)}


def _map_back_ends(map_origin: str | None) -> list[str]:
    """Returns where the map's pages get their tiles, search results and routes."""
    if map_origin is None:
        return []
    without_port = re.sub(r":\d+$", "", map_origin)
    return [*(f"{without_port}:{port}" for port in _MAP_PORTS), *_AUTHORS_MAP_SERVERS]


def warm_ups(suite: str, environ: Mapping[str, str]) -> list[Task]:
    """Returns the tasks that BrowserGym loads after a reset, less those whose sites are not set."""
    source = "webarena" if suite == "webarenalite" else suite  # Lite borrows WebArena's.
    numbers = {row["task_name"]: int(row["task_id"]) for row in published.table(source)}
    setups = [(task, BenchmarkSetup.model_validate(task.setup)) for task in tasks(source, environ)]
    return [
        task
        for task, setup in setups
        if numbers[task.name] in ARENAS[source].warm_ups
        and all(setup.addresses[variable] for variable in setup.needed)
    ]


def _registered_id(suite: str, config: dict[str, Any]) -> str:
    """Returns a Verified task's id in the installed release, which may have revised the task."""
    return f"{suite}.{config['intent_template_id']}.{config['task_id']}.{config['revision']}"


def _with_addresses(goal: str, arena: Arena, addresses: dict[str, str | None]) -> str:
    for site in arena.sites:
        if url := addresses[arena.variable(site)]:
            goal = goal.replace(f"__{site.upper()}__", url)
    return goal
