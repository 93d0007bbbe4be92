"""Finds what a WebArena benchmark's tasks lack on this machine: packages, data, keys and models."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from green_service.records.task import Task
from green_service.suites.browsergym import published
from green_service.suites.webarena import deployments
from green_service.suites.webarena.deployments import ARENAS, RESET_TOKEN
from webassay.text import counted

_CAPTIONER = "Salesforce/blip2-flan-t5-xl"


def missing(suite: str, tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
    """Yields each thing that is missing, with its cure."""
    arena = ARENAS[suite]

    def is_set(variable: str) -> bool:
        return bool(environ.get(variable, "").strip())

    def tagged(tag: str) -> str:
        count = sum(tag in task.tags for task in tasks)
        return f"{counted(count, 'task')} tagged {tag}" if count else ""

    if suite == "webarena_verified" and sys.version_info < (3, 12):
        yield "WebArena-Verified needs Python 3.12. Install webassay in such an environment."
    yield from published.missing_package(arena.package, arena.extra)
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
    """Returns where NLTK looks for its data. Asking it would mean importing it."""
    own = [Path(folder) for folder in environ.get("NLTK_DATA", "").split(":") if folder]
    homes = [environ.get("HOME", "/"), sys.prefix]
    roots = [sys.prefix, "/usr", "/usr/local"]
    homes += [f"{root}/{part}" for root in roots for part in ("share", "lib")]
    return own + [Path(home, "nltk_data") for home in homes]


def _has_captioner(environ: Mapping[str, str]) -> bool:
    # Hugging Face uses ~/.cache on every system, so `cache_folder` would be wrong on a Mac.
    cache = environ.get("XDG_CACHE_HOME") or Path(environ.get("HOME", "/"), ".cache")
    home = environ.get("HF_HOME") or Path(cache, "huggingface")
    hub = environ.get("HF_HUB_CACHE") or Path(home, "hub")
    return Path(hub, "models--" + _CAPTIONER.replace("/", "--"), "snapshots").is_dir()
