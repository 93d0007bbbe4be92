"""AssistantBench: questions to answer on the live web, with a score from 0 to 1.

Run as a module, this fetches its data set, so that neither a listing nor a worker has to.
"""

import json
import os
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from green_service.net.addresses import origin
from green_service.records.task import Reach, Task
from green_service.suites.browsergym import published
from green_service.suites.browsergym.published import BenchmarkSetup
from green_service.tasks.downloads import cache_folder

START_URL = "WEBASSAY_BENCHMARK_START_URL"
_DATA_SET = "AssistantBench/AssistantBench"
_SPLITS = ("validation", "test")

Rows = dict[str, list[dict[str, Any]]]


def tasks(suite: str, environ: Mapping[str, str]) -> list[Task]:
    rows, start = published.table(suite), published.address(START_URL, environ)
    goals = {
        f"{suite}.{split}.{index}": row["task"]
        for split, kept in (data_set(environ) or {}).items()
        for index, row in enumerate(kept)
    }
    return [
        Task(
            name=(name := row["task_name"]),
            goal=goals.get(name),
            driver="assistantbench",
            setup=BenchmarkSetup(
                benchmark=suite,
                id=name,
                addresses={START_URL: start},
                needed=[START_URL] if environ.get(START_URL, "").strip() else [],
            ).model_dump(),
            # The test split's answers are not public, so it stays unscored.
            **(published.SCORING if row["browsergym_split"] == "valid" else {}),
            reach=Reach(
                public=True,
                origins=[origin(start)] if start else [],
                back_ends=published.extra_origins(environ),
            ),
            worker=suite,
            extra_timeout=published.IMPORT_SECONDS,
            actions=["assistantbench"],
            max_steps=30,
            published_seeds=seeds,
            tags=[row["difficulty"].lower()] if row["difficulty"] else [],
            site="web",
            split=row["browsergym_split"],
        )
        for row, seeds in zip(rows, published.seeds(len(rows)), strict=True)
    ]


def data_set(environ: Mapping[str, str]) -> Rows | None:
    try:
        kept = json.loads(_file(environ).read_bytes())
        return {
            split: [{key: row[key] for key in ("id", "task", "answer")} for row in kept[split]]
            for split in _SPLITS
        }
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _file(environ: Mapping[str, str]) -> Path:
    return cache_folder(environ) / "assistantbench.json"


def advice(suite: str) -> str:
    return (
        " AssistantBench's tasks have numbers and no names: assistantbench.validation.0 to 32, and "
        "assistantbench.test.0 to 180. Find one by its goal: webassay tasks assistantbench "
        "--search TEXT."
    )


def lacks(suite: str, tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
    yield from published.lacks_package("browsergym-assistantbench", "assistantbench")
    if data_set(environ) is None:
        yield f"The data set {_DATA_SET} is not in {_file(environ)}. Run: python -m {__name__}"


def fetch(environ: Mapping[str, str]) -> Path:
    loaded = import_module("datasets").load_dataset(_DATA_SET)
    file = _file(environ)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({split: list(loaded[split]) for split in _SPLITS}, default=str))
    return file


if __name__ == "__main__":
    try:
        print(f"Saved {fetch(os.environ)}")
    except (ImportError, OSError) as error:
        raise SystemExit(
            f"Cannot fetch {_DATA_SET}: {error}. It needs the assistantbench extra, and the network."
        ) from None
