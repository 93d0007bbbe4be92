"""Serves the downloads. Each is made outside the run's folder, and removed once it is sent."""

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
from green_service.console.views.ranking import chosen_leaderboard, chosen_metric
from green_service.records.plan import PlannedEpisode
from green_service.reports.exports import FORMATS, export_run
from green_service.reports.exports.exported_run import ExportOptions
from green_service.reports.pages import Pages
from green_service.reports.writing import (
    episode_page,
    write_comparison,
    write_episode_pages,
    write_leaderboard,
    write_report,
)
from green_service.store.folder import RunFolder
from webassay.errors import InputError


def _write_judgements(folder: RunFolder, episodes: list[PlannedEpisode], into: Path) -> None:
    found: list[dict[str, Any]] = []
    for planned in episodes:
        for attempt in folder.attempts(planned):
            for judgement in attempt.judgements:
                turns = None
                with suppress(OSError, ValueError):  # If it is lost, the rest still counts.
                    turns = json.loads(folder.read_blob(judgement.transcript or ""))
                about = planned.model_dump() | {"attempt": attempt.number}
                found.append(about | judgement.model_dump(mode="json") | {"transcript": turns})
    (into / "judgements.json").write_text(json.dumps(found, indent=1))


def _export(name: str, folder: RunFolder, into: Path) -> None:
    export_run(folder, name, into / FORMATS[name].default_name)


_RUN_DOWNLOADS: dict[str, Callable[[RunFolder, Path], object]] = {
    "report": lambda folder, into: write_report(folder, into / "report.html"),
    "report-zh": lambda folder, into: write_report(folder, into / "report-zh.html", "zh"),
    "episodes": lambda folder, into: write_episode_pages(folder, into / "episode.html"),
    "judgements": lambda folder, into: _write_judgements(folder, folder.plan.episodes, into),
    "chat-passed": lambda folder, into: export_run(
        folder, "chat", into / "chat.jsonl", ExportOptions(only_passed=True)
    ),
    "atif-no-images": lambda folder, into: export_run(
        folder, "atif", into / "atif", ExportOptions(images=False)
    ),
} | {name: partial(_export, name) for name in FORMATS}


def _download(name: str, write: Callable[[Path], object]) -> Response:
    """Sends what `write` puts into a folder: one file as it is, and anything more as a zip."""
    try:
        scratch = TemporaryDirectory()
        into = Path(scratch.name, "files")
        into.mkdir()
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


def download_run(context: RequestContext) -> Response:
    """Sends a report or an export of a run."""
    what = context.request.path_params["what"]
    if what not in _RUN_DOWNLOADS:
        raise HTTPException(404, "There is no such download.")
    return _download(
        f"{context.folder.path.name}-{what}", partial(_RUN_DOWNLOADS[what], context.folder)
    )


def download_episode(context: RequestContext) -> Response:
    """Sends an episode's page, or its judge's transcripts."""
    folder, planned = context.folder, context.planned
    name = folder.episode_path(planned).name
    if context.request.path_params["what"] == "judgements":
        return _download(f"{name}-judgements", partial(_write_judgements, folder, [planned]))
    page = episode_page(folder, planned, Pages())
    return _download(name, lambda into: (into / "episode.html").write_text(page, "utf-8"))


def download_comparison(context: RequestContext) -> Response:
    """Sends the comparison of two runs."""
    a, b = (context.console.run_folder(context.request.path_params[side]) for side in "ab")
    comparison = compare_runs(a, b, chosen_metric(context))
    return _download("comparison", lambda into: write_comparison(comparison, a, b, into / "c.html"))


def download_leaderboard(context: RequestContext) -> Response:
    """Sends the leaderboard of some runs."""
    board = chosen_leaderboard(context)
    return _download("leaderboard", lambda into: write_leaderboard(board, into / "l.html"))


ROUTES = [
    route("/runs/{run}/download/{what}", download_run),
    route("/runs/{run}/episodes/{index:int}/download/{what}", download_episode),
    route("/compare/{a}/{b}/download", download_comparison),
    route("/leaderboard/download", download_leaderboard),
]
