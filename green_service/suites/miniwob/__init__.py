"""The MiniWoB++ suite: 125 small pages, with the settings that BrowserGym publishes for them."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from green_service.net.addresses import host_port, origin
from green_service.records.task import Reach, Task
from green_service.suites.browsergym import published
from green_service.suites.browsergym.checks import RawRewardAtLeast, Rewarded
from green_service.tasks.suite import Suite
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
_UNNAMED_PICTURE = re.compile(r"\] (?:image|SvgRoot|graphics-symbol) ''")


class MiniwobSuite(Suite):
    """Plays the pages of the `miniwob` package, or those that MINIWOB_URL names."""

    position = 10
    drivers = {"miniwob": f"{__name__}.driver:MiniwobDriver"}
    # The pages are served from a folder that may hold much else.
    setup_folders = {"pages": ("miniwob", "core", "common")}

    def needs_html(self, task: Task, axtree: str) -> bool:
        """Only the markup tells these pages' icons, shapes and colours apart."""
        is_about_colour = task.name in ("miniwob.click-color", "miniwob.click-shades")
        return is_about_colour or bool(_UNNAMED_PICTURE.search(axtree))

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        base_url, pages = _source(environ.get("MINIWOB_URL", "").strip())
        rows = published.table("miniwob")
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
                published_seeds=seeds,
                tags=[row["miniwob_category"].replace(" ", "-")],
                site="miniwob",
                split=row["browsergym_split"],
            )
            for row, seeds in zip(rows, published.seeds(len(rows), each=5), strict=True)
        ]

    def packages(self) -> list[str]:
        return ["miniwob"]

    def browsergym_name(self, task: Task) -> str | None:
        return "miniwob"


def _source(override: str) -> tuple[str, str | None]:
    """Returns the pages' address, and the folder to serve there in place of the package's."""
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
