"""MiniWoB++: 125 small pages, with the settings that BrowserGym publishes for them."""

import csv
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from green_service.suites.browsergym.checks import RawRewardAtLeast, Rewarded
from green_service.net.addresses import host_port, origin
from green_service.records.task import Reach, Task
from webassay.errors import InputError

BUNDLED_URL = "http://miniwob.localhost/miniwob/"

STRICT_THRESHOLDS = {
    "miniwob.bisect-angle": 0.9,
    "miniwob.circle-center": 0.9,
    "miniwob.find-midpoint": 0.9,
    "miniwob.right-angle": 0.95,
    "miniwob.use-colorwheel": 0.95,
    "miniwob.use-colorwheel-2": 0.95,
}
"""These score by distance from the ideal, so whole pixels cannot always earn exactly 1."""


def tasks(environ: Mapping[str, str]) -> list[Task]:
    from numpy.random import RandomState

    base_url, pages = _source(environ.get("MINIWOB_URL", "").strip())
    # BrowserGym writes its bound as `2 ^ 32`, which is 34, and draws for each task in this order.
    draws = RandomState(42)
    return [
        Task(
            name=(name := row["task_name"]),
            driver="miniwob",
            setup={"task": name, "base_url": base_url, "pages": pages},
            checks=[Rewarded().spec()],
            strict_checks=[RawRewardAtLeast(threshold=STRICT_THRESHOLDS.get(name, 1)).spec()],
            reach=Reach(origins=[origin(base_url)]),
            needs=[] if base_url == BUNDLED_URL else [f"{base_url}click-test.html"],
            actions=["miniwob_all"],
            max_steps=10,
            published_seeds=draws.randint(0, 34, 5).tolist(),
            tags=[row["miniwob_category"].replace(" ", "-")],
            site="miniwob",
            split=row["browsergym_split"],
        )
        for row in _catalogue()
    ]


def _catalogue() -> list[dict[str, str]]:
    """BrowserGym's own list, read as a file: importing its package would take a second."""
    table = "browsergym/experiments/benchmark/metadata/miniwob.csv"
    path = distribution("browsergym-experiments").locate_file(table)
    return list(csv.DictReader(Path(str(path)).read_text("utf-8").splitlines()))


def _source(override: str) -> tuple[str, str | None]:
    """The pages' address, and the folder to serve there if it is not the `miniwob` package's."""
    if not override:
        return BUNDLED_URL, None
    if override.startswith("file:"):
        folder = Path(unquote(urlsplit(override).path))
        if not (folder / "click-test.html").is_file():
            raise InputError(f"MINIWOB_URL names {folder}, which holds no click-test.html.")
        return BUNDLED_URL, str(folder.parent)
    try:
        host_port(override)
    except ValueError as problem:
        raise InputError(
            f"MINIWOB_URL is not usable: {problem}. Unset it to use the bundled pages."
        ) from None
    return override.rstrip("/") + "/", None
