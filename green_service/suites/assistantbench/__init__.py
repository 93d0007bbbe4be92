"""The AssistantBench suite: questions to answer on the live web, with a score from 0 to 1."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from green_service.cache import cache_folder
from green_service.net.addresses import origin
from green_service.records.task import Reach, Task
from green_service.suites.browsergym import BrowserGymSuite, published
from green_service.suites.browsergym.published import BenchmarkSetup

START_URL = "WEBASSAY_BENCHMARK_START_URL"
DATA_SET = "AssistantBench/AssistantBench"
SPLITS = ("validation", "test")

Rows = dict[str, list[dict[str, Any]]]


class AssistantBenchSuite(BrowserGymSuite):
    """Lists the tasks from BrowserGym's table, with their goals once the data set is fetched."""

    position = 81
    drivers = {"assistantbench": f"{__name__}.driver:AssistantBenchDriver"}

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        rows = published.table(self.name)
        start = published.address(START_URL, environ)
        goals = {
            f"{self.name}.{split}.{index}": row["task"]
            for split, kept in (data_set(environ) or {}).items()
            for index, row in enumerate(kept)
        }
        return [
            Task(
                name=(name := row["task_name"]),
                goal=goals.get(name),
                driver="assistantbench",
                setup=BenchmarkSetup(
                    benchmark=self.name,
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
                worker=self.name,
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

    def naming_advice(self) -> str:
        return (
            "AssistantBench's tasks have numbers and no names: assistantbench.validation.0 to 32, and "
            "assistantbench.test.0 to 180. Find one by its goal: webassay tasks assistantbench "
            "--search TEXT."
        )

    def missing(self, tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
        yield from published.missing_package("browsergym-assistantbench", "assistantbench")
        if data_set(environ) is None:
            yield f"The data set {DATA_SET} is not in {data_file(environ)}. Run: python -m {__name__}"


def data_set(environ: Mapping[str, str]) -> Rows | None:
    """Returns the rows of each split from the cache, or None if they have not been fetched."""
    try:
        kept = json.loads(data_file(environ).read_bytes())
        return {
            split: [{key: row[key] for key in ("id", "task", "answer")} for row in kept[split]]
            for split in SPLITS
        }
    except (OSError, ValueError, LookupError, TypeError):
        return None


def data_file(environ: Mapping[str, str]) -> Path:
    """Returns where the data set is kept."""
    return cache_folder(environ) / "assistantbench.json"
