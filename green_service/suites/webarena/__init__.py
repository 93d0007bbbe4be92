"""WebArena, its Lite and Verified editions, and VisualWebArena."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from green_service.suites.browsergym.checks import FullyRewarded
from green_service.net.addresses import origin
from green_service.records.task import Reach, Task
from green_service.suites.browsergym import published
from green_service.suites.browsergym.published import BenchmarkSetup
from green_service.suites.webarena import deployments
from green_service.suites.webarena.deployments import ARENAS, RESET_TOKEN, Arena
from webassay.models.defaults import Role, default_model
from webassay.protocol import goal_image_name
from webassay.text import counted

_MAP_PORTS = (8080, 8085, 5000, 5001, 5002)
"""Of the tile server, of Nominatim, and of the routers for cars, bicycles and walkers."""
_AUTHORS_MAP_SERVERS = (
    "http://ogma.lti.cs.cmu.edu:8080",
    *(f"http://metis.lti.cs.cmu.edu:{port}" for port in _MAP_PORTS[1:]),
)
"""The map's front end uses these unless it is told otherwise."""
_CAPTIONER = "Salesforce/blip2-flan-t5-xl"
_HARD = "webarena_verified/assets/dataset/subsets/webarena-verified-hard.json"
# Its own rule needs every evaluator to pass, where BrowserGym returns their mean.
_VERIFIED_SCORING: dict[str, Any] = {"checks": [FullyRewarded().spec()], "partial_credit": True}


def tasks(suite: str, environ: Mapping[str, str]) -> list[Task]:
    arena, rows = ARENAS[suite], published.table(suite)
    is_verified = suite == "webarena_verified"
    addresses = {v: published.address(v, environ) for v in map(arena.variable, arena.sites)}
    origins = {variable: origin(url) for variable, url in addresses.items() if url}
    configs = {str(c[arena.id_key]): c for c in published.packaged(*arena.file) or []}
    hard = (is_verified and published.packaged(arena.file[0], _HARD)) or {"task_ids": []}
    judge = environ.get(deployments.JUDGE_MODEL, "").strip() or default_model(Role.WEBARENA_JUDGE)
    reset = arena.variable("full_reset")
    extra_origins = published.extra_origins(environ)
    map_back_ends = _map_back_ends(origins.get(arena.variable("map")))
    order = TopologicalSorter({row["task_name"]: row["depends_on"].split() for row in rows})
    ranks = {name: rank for rank, name in enumerate(order.static_order())}
    if not any(row["depends_on"] for row in rows):
        ranks = {row["task_name"]: rank for rank, row in enumerate(rows)}

    def task(row: dict[str, str], seeds: list[int]) -> Task:
        config, sites = configs.get(row["task_id"], {}), sorted(row["sites"].split())
        text = json.dumps(config)
        needed = [site for site in arena.sites if site in sites or f"__{site.upper()}__" in text]
        flags = {
            "fuzzy": '"fuzzy_match"' in text,
            "vqa": '"eval_vqa"' in text,
            "image": bool(images := config.get("image") or []),
            "resets": row["requires_reset"] == "True" and "classifieds" in sites,
            "hard": int(row["task_id"]) in hard["task_ids"],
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
    """A release of Verified may revise a task that BrowserGym's table lists under the old id."""
    return f"{suite}.{config['intent_template_id']}.{config['task_id']}.{config['revision']}"


def _with_addresses(goal: str, arena: Arena, addresses: dict[str, str | None]) -> str:
    for site in arena.sites:
        if url := addresses[arena.variable(site)]:
            goal = goal.replace(f"__{site.upper()}__", url)
    return goal


def advice(suite: str) -> str:
    sites = ", ".join(site for site in ARENAS[suite].sites if site != "homepage")
    return f" {suite}.SITE.N names a site's N-th task, from 0. The sites: {sites}."


def lacks(suite: str, tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
    arena = ARENAS[suite]

    def is_set(variable: str) -> bool:
        return bool(environ.get(variable, "").strip())

    def tagged(tag: str) -> str:
        count = sum(tag in task.tags for task in tasks)
        return f"{counted(count, 'task')} tagged {tag}" if count else ""

    if suite == "webarena_verified" and sys.version_info < (3, 12):
        yield "WebArena-Verified needs Python 3.12. Install webassay in such an environment."
    yield from published.lacks_package(arena.package, arena.extra)
    if not any((folder / "tokenizers/punkt_tab").is_dir() for folder in _nltk_folders(environ)):
        yield "NLTK's punkt_tab data is missing. Run: python -m nltk.downloader punkt_tab"
    keys = (deployments.JUDGE_KEY, deployments.JUDGE_URL, "OPENAI_API_KEY", "OPENAI_BASE_URL")
    if (some := tagged("fuzzy")) and not any(map(is_set, keys)):
        yield f"Set OPENAI_API_KEY (or {deployments.JUDGE_KEY}), for the model that grades {some}."
    if (some := tagged("resets")) and not is_set(RESET_TOKEN):
        yield f"Set {RESET_TOKEN} to the token with which Classifieds was started, for {some}."
    if (some := tagged("vqa")) and not _has_captioner(environ):
        yield f"The model that grades {some} is missing. Run: hf download {_CAPTIONER}"


def _nltk_folders(environ: Mapping[str, str]) -> list[Path]:
    """Where NLTK looks. Asking it would mean importing it."""
    own = [Path(folder) for folder in environ.get("NLTK_DATA", "").split(":") if folder]
    homes = [environ.get("HOME", "/"), sys.prefix]
    roots = [sys.prefix, "/usr", "/usr/local"]
    homes += [f"{root}/{part}" for root in roots for part in ("share", "lib")]
    return own + [Path(home, "nltk_data") for home in homes]


def _has_captioner(environ: Mapping[str, str]) -> bool:
    cache = environ.get("XDG_CACHE_HOME") or Path(environ.get("HOME", "/"), ".cache")
    home = environ.get("HF_HOME") or Path(cache, "huggingface")
    hub = environ.get("HF_HUB_CACHE") or Path(home, "hub")
    return Path(hub, "models--" + _CAPTIONER.replace("/", "--"), "snapshots").is_dir()
