"""The queue's page."""

from starlette.responses import Response

from green_service.console.context import RequestContext, route
from green_service.console.jobs import MAX_JOBS


def queue_page(context: RequestContext) -> Response:
    """Shows the jobs, the runs that were started elsewhere, and the latest runs."""
    runs = sorted(context.console.listing.all(), key=lambda run: run.id, reverse=True)
    jobs = context.queue.jobs
    started_here = {job.run_id for job in jobs if job.process}
    ended = [run for run in runs if run.progress and not run.is_playing]
    return context.page(
        "queue.html",
        jobs=jobs,
        runs={run.id: run for run in runs},
        others=[run for run in runs if run.is_playing and run.id not in started_here],
        latest=[run for run in context.console.listing.inspect_some(ended[:5]) if run.progress],
    )


ROUTES = [
    route(
        "/queue",
        queue_page,
        up=lambda context: context.queue.move(context.value("job"), -1),
        down=lambda context: context.queue.move(context.value("job"), 1),
        first=lambda context: context.queue.move(context.value("job"), -MAX_JOBS),
        retry=lambda context: context.queue.retry(context.value("job")),
        drop=lambda context: context.queue.drop(context.value("job")),
        pause=lambda context: context.queue.pause(True),
        go=lambda context: context.queue.pause(False),
    )
]
