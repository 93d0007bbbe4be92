"""The live view: a grid of the episodes in flight, and one of them close up."""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass

from starlette.responses import Response
from starlette.routing import BaseRoute

from green_service.console.context import RequestContext, route
from green_service.console.listing import RunSummary
from green_service.console.views import files
from green_service.grading.policies import broken_so_far
from green_service.records.episode import Step, StopReason
from green_service.records.plan import PlannedEpisode
from green_service.runs.live import frame_of
from green_service.store.folder import RunFolder
from green_service.store.log import end_of
from green_service.store.results import episode_result

MAX_TILES = 24


@dataclass(frozen=True)
class RunningEpisode:
    """An episode that is being played, with its steps so far."""

    run_id: str
    planned: PlannedEpisode
    steps: list[Step]


def _steps(folder: RunFolder, planned: PlannedEpisode) -> list[Step]:
    attempts = folder.attempts(planned)
    return attempts[-1].steps() if attempts else []


def running_episodes(folder: RunFolder, run: RunSummary) -> list[RunningEpisode]:
    """Returns the episodes of a run that are being played, up to MAX_TILES."""
    indexes = set(run.playing[:MAX_TILES])
    episodes = [planned for planned in folder.plan.episodes if planned.index in indexes]
    return [RunningEpisode(run.id, planned, _steps(folder, planned)) for planned in episodes]


def grid(context: RequestContext) -> Response:
    """Shows a tile for each episode that is being played, in every run."""
    console = context.console
    summaries = {run.id: run for run in console.listing.all()}
    playing = [run for run in summaries.values() if run.is_playing]
    runs = [(run, running_episodes(console.run_folder(run.id), run)) for run in playing]
    shown = {run.id for run in playing}
    jobs = console.queue.jobs if console.queue else []
    due = [job for job in jobs if not job.is_judging and job.run_id not in shown]
    return context.page(
        "live.html",
        runs=runs,
        summaries=summaries,
        starting=[job for job in due if job.state == "running"],
        waiting=sum(job.state == "queued" for job in due),
    )


def close_up(context: RequestContext) -> Response:
    """Shows one episode's browser, its steps and the policies that it has broken so far."""
    folder, planned = context.folder, context.planned
    steps = []
    result = None
    broken = []
    if attempts := folder.attempts(planned):
        attempt = attempts[-1]
        steps = attempt.steps()
        if attempt.end and not attempt.end.retried:
            result = episode_result(folder.plan, planned, attempts)
            broken = result.violations or []
        else:
            so_far = end_of(attempt, steps, StopReason.NOT_PLAYED)
            broken = broken_so_far(folder.episode(planned, attempt, so_far))
    return context.page(
        "live_episode.html",
        run=context.run,
        planned=planned,
        steps=steps,
        result=result,
        broken=broken,
    )


def frame(context: RequestContext) -> Response:
    """Sends a picture of the episode's page as it is now, or else as it was last recorded.

    It sends nothing if that is the picture which the caller has `seen`.
    """
    folder = context.folder
    picture = asyncio.run(frame_of(folder.path, context.planned.index))
    kind = "image/jpeg"
    if not picture:
        kind = "image/png"
        shots = [step.screenshot for step in _steps(folder, context.planned) if step.screenshot]
        with suppress(OSError, IndexError):  # With no screenshot either, nothing is sent.
            picture = folder.read_blob(shots[-1])
    tag = hashlib.sha256(picture).hexdigest()[:16]
    if not picture or tag == context.query.get("seen"):
        return Response(status_code=204)
    return Response(picture, 200, {"X-Frame": tag, "Cache-Control": "no-store"}, kind)


ROUTES = [
    route("/live", grid),
    route("/runs/{run}/live/{index:int}", close_up),
    route("/runs/{run}/live/{index:int}/frame", frame),
    *files.ROUTES,
]


def watch_routes() -> list[BaseRoute]:
    """Returns the routes of the live view alone, which can change nothing."""
    return [route("/", grid), *ROUTES]
