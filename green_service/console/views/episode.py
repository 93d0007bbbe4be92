"""An episode's page: the step viewer, its judgements, and overrides."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from green_service.analysis import overrides
from green_service.console import run_forms
from green_service.console.context import FormError, RequestContext, route, run_url
from green_service.console.views.run import reach
from green_service.records.episode import Blob
from green_service.reports.episode_view import EpisodeView
from green_service.store.attempts import Attempt, final_attempt
from green_service.store.folder import RunFolder

_VERDICTS = {"pass": True, "fail": False, "withdraw": None}


class ServedPictures:
    """Gives the step viewer each screenshot as an address on the console."""

    def source(self, folder: RunFolder, blob: Blob) -> str:
        """Returns a screenshot's address. Raises OSError if the file is missing."""
        folder.blob_path(blob).stat()
        return f"{run_url(folder.path.name)}/{blob}"


def episode_page(context: RequestContext) -> Response:
    """Shows an episode, with links to the episodes before and after it."""
    home = run_url(context.folder.path.name)
    episodes = context.folder.plan.episodes
    place = episodes.index(context.planned)
    links = {"home": home, "previous": "", "next": ""}
    for name, neighbour in (("previous", place - 1), ("next", place + 1)):
        if 0 <= neighbour < len(episodes):
            links[name] = f"{home}/episodes/{episodes[neighbour].index}"
    earlier = _earlier_attempt(context)
    view = EpisodeView(context.folder, context.planned, ServedPictures(), earlier=earlier)
    run_forms.fill_in_remembered(context)
    url = f"{home}/episodes/{context.planned.index}"
    return context.page(
        "episode_page.html",
        view=view,
        links=links,
        url=url,
        attempt_link=f"{url}?attempt=",
        earlier=earlier,
        others=sum(other.task_name == context.planned.task_name for other in episodes) - 1,
        judge_fields=run_forms.judge_fields(context),
        connection_fields=run_forms.connection_fields(context),
    )


def _earlier_attempt(context: RequestContext) -> Attempt | None:
    """Returns the attempt that the address asks for, unless it is the one that is shown anyway."""
    number = context.query.get("attempt")
    if not number:
        return None
    attempts = context.folder.attempts(context.planned)
    for attempt in attempts:
        if str(attempt.number) == number:
            return None if attempt is (final_attempt(attempts) or attempts[-1]) else attempt
    raise HTTPException(404, "That episode has no such attempt.")


def override(context: RequestContext) -> None:
    """Stores the user's own verdict on the episode or on one of its rubrics, or withdraws one."""
    verdict = context.value("verdict")
    rubric = context.value("rubric")
    why = context.value("why")
    if "withdraw" in context.form:  # Each override has a button, whose value names its rubric.
        verdict = "withdraw"
        rubric = context.value("withdraw")
    if verdict not in _VERDICTS:
        raise FormError({"verdict": "Choose a verdict."})
    if verdict != "withdraw" and not why:
        raise FormError({"why": "Say why. The note is kept with the verdict."})
    overrides.override(context.folder, context.planned, _VERDICTS[verdict], why, rubric or None)


ROUTES = [
    route(
        "/runs/{run}/episodes/{index:int}",
        episode_page,
        override=override,
        judge=run_forms.judge,
        rerun=run_forms.rerun,
    ),
    route("/runs/{run}/episodes/{index:int}/reach", reach, takes_posts=True),
]
