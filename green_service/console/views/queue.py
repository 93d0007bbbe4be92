"""The queue's page."""

from starlette.responses import Response

from green_service.console.context import RequestContext, route
from green_service.console.jobs import MAX_JOBS


def queue(visit: RequestContext) -> Response:
    runs = sorted(visit.desk.listing.all(), key=lambda run: run.id, reverse=True)
    jobs = visit.queue.jobs
    ours = {job.run_id for job in jobs if job.process}
    return visit.page(
        "queue.html",
        jobs=jobs,
        runs={run.id: run for run in runs},
        others=[run for run in runs if run.is_playing and run.id not in ours],
        latest=[run for run in runs if run.progress and not run.is_playing][:5],
    )


ROUTES = [
    route(
        "/queue",
        queue,
        up=lambda visit: visit.queue.move(visit.typed("job"), -1),
        down=lambda visit: visit.queue.move(visit.typed("job"), 1),
        first=lambda visit: visit.queue.move(visit.typed("job"), -MAX_JOBS),
        drop=lambda visit: visit.queue.drop(visit.typed("job")),
        pause=lambda visit: visit.queue.pause(True),
        go=lambda visit: visit.queue.pause(False),
    )
]
