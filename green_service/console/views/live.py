"""The live view: a grid of the episodes in flight, and one of them close up."""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass

from starlette.responses import Response
from starlette.routing import BaseRoute

from green_service.console.context import RequestContext, route
from green_service.console.listing import Listed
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
    run_id: str
    planned: PlannedEpisode
    steps: list[Step]


def _steps(folder: RunFolder, planned: PlannedEpisode) -> list[Step]:
    return attempts[-1].steps() if (attempts := folder.attempts(planned)) else []


def in_flight(folder: RunFolder, run: Listed) -> list[RunningEpisode]:
    indexes = set(run.progress.playing[:MAX_TILES] if run.progress and run.is_playing else ())
    return [
        RunningEpisode(run.id, e, _steps(folder, e))
        for e in folder.plan.episodes
        if e.index in indexes
    ]


def grid(visit: RequestContext) -> Response:
    runs = [run for run in visit.desk.listing.all() if run.is_playing]
    return visit.page("live.html", runs=[(r, in_flight(visit.desk.folder(r.id), r)) for r in runs])


def close_up(visit: RequestContext) -> Response:
    folder, planned = visit.folder, visit.planned
    attempts, steps, result, broken = folder.attempts(planned), [], None, []
    if attempts:
        attempt = attempts[-1]
        so_far = end_of(attempt, steps := attempt.steps(), StopReason.NOT_PLAYED)
        if attempt.end and not attempt.end.retried:
            result = episode_result(folder.plan, planned, attempts)
            broken = result.violations or []
        else:
            broken = broken_so_far(folder.episode(planned, attempt, so_far))
    return visit.page(
        "watch.html", run=visit.run, planned=planned, steps=steps, result=result, broken=broken
    )


def frame(visit: RequestContext) -> Response:
    """The page now, or else as last recorded. Nothing, if it is what the caller has `seen`."""
    folder, kind = visit.folder, "image/jpeg"
    if not (picture := asyncio.run(frame_of(folder.path, visit.planned.index))):
        shots = [step.screenshot for step in _steps(folder, visit.planned) if step.screenshot]
        with suppress(OSError, IndexError):
            picture, kind = folder.read_blob(shots[-1]), "image/png"
    tag = hashlib.sha256(picture).hexdigest()[:16]
    if not picture or tag == visit.query.get("seen"):
        return Response(status_code=204)
    return Response(picture, 200, {"X-Frame": tag, "Cache-Control": "no-store"}, kind)


ROUTES = [
    route("/live", grid),
    route("/runs/{run}/live/{index:int}", close_up),
    route("/runs/{run}/live/{index:int}/frame", frame),
    *files.ROUTES,
]


def watch_routes() -> list[BaseRoute]:
    return [route("/", grid), *ROUTES]
