"""Files to take away. Each is made outside the run's folder, and removed once it is sent."""

import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from green_service.analysis.compare import compare_runs
from green_service.console.context import RequestContext, route
from green_service.records.plan import PlannedEpisode
from green_service.reports.exports import FORMATS, export_run
from green_service.reports.pages import Pages
from green_service.reports.writing import (
    episode_page,
    write_comparison,
    write_report,
    write_sessions,
)
from green_service.store.folder import RunFolder
from webassay.errors import InputError


def _transcripts(folder: RunFolder, episodes: list[PlannedEpisode], into: Path) -> None:
    found: list[dict[str, Any]] = []
    for planned in episodes:
        for attempt in folder.attempts(planned):
            for judgement in attempt.judgements:
                turns = None
                with suppress(OSError, ValueError):
                    turns = json.loads(folder.read_blob(judgement.transcript or ""))
                about = planned.model_dump() | {"attempt": attempt.number}
                found.append(about | judgement.model_dump(mode="json") | {"transcript": turns})
    (into / "judgements.json").write_text(json.dumps(found, indent=1))


def _export(name: str, folder: RunFolder, into: Path) -> None:
    export_run(folder, name, into / FORMATS[name].default_name)


_OF_A_RUN: dict[str, Callable[[RunFolder, Path], object]] = {
    "report": lambda folder, into: write_report(folder, into / "report.html"),
    "report-zh": lambda folder, into: write_report(folder, into / "report-zh.html", "zh"),
    "episodes": lambda folder, into: write_sessions(folder, into / "episode.html"),
    "judgements": lambda folder, into: _transcripts(folder, folder.plan.episodes, into),
} | {name: partial(_export, name) for name in FORMATS}


def _sent(name: str, write: Callable[[Path], object]) -> Response:
    """One file as it is, and anything more as a zip."""
    try:
        scratch = TemporaryDirectory()
        (into := Path(scratch.name, "files")).mkdir()
        write(into)
        made = list(into.iterdir())
        file = made[0]
        if len(made) > 1 or file.is_dir():
            file = Path(shutil.make_archive(f"{scratch.name}/all", "zip", into))
    except OSError as error:
        raise InputError(
            f"The download could not be made in the temporary folder: {error.strerror or error}."
        ) from None
    filename = re.sub(r"[^\w.-]", "_", name) + file.suffix
    return FileResponse(file, filename=filename, background=BackgroundTask(scratch.cleanup))


def of_run(visit: RequestContext) -> Response:
    if (what := visit.request.path_params["what"]) not in _OF_A_RUN:
        raise HTTPException(404, "There is no such download.")
    return _sent(f"{visit.folder.path.name}-{what}", partial(_OF_A_RUN[what], visit.folder))


def of_episode(visit: RequestContext) -> Response:
    folder, planned = visit.folder, visit.planned
    name = folder.episode_path(planned).name
    if visit.request.path_params["what"] == "judgements":
        return _sent(f"{name}-judgements", partial(_transcripts, folder, [planned]))
    page = episode_page(folder, planned, Pages())
    return _sent(name, lambda into: (into / "episode.html").write_text(page, "utf-8"))


def of_comparison(visit: RequestContext) -> Response:
    a, b = (visit.desk.folder(visit.request.path_params[side]) for side in "ab")
    return _sent(
        "comparison", lambda into: write_comparison(compare_runs(a, b), a, b, into / "c.html")
    )


ROUTES = [
    route("/runs/{run}/download/{what}", of_run),
    route("/runs/{run}/episodes/{index:int}/download/{what}", of_episode),
    route("/compare/{a}/{b}/download", of_comparison),
]
