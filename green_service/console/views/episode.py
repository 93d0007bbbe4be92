"""An episode's page: the step viewer, its judgements, and overrides."""

from starlette.responses import Response

from green_service.analysis import overrides
from green_service.console.context import FormError, RequestContext, route, run_url
from green_service.console.views.run import judge, prepare_judge_form, rerun
from green_service.records.episode import Blob
from green_service.reports.episode_view import EpisodeView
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
    view = EpisodeView(context.folder, context.planned, ServedPictures())
    judge_fields = prepare_judge_form(context)
    return context.page("episode_page.html", view=view, links=links, judge_fields=judge_fields)


def override(context: RequestContext) -> None:
    """Stores the user's own verdict on the episode or on one of its rubrics."""
    verdict = context.value("verdict")
    why = context.value("why")
    if verdict not in _VERDICTS:
        raise FormError({"verdict": "Choose a verdict."})
    if verdict != "withdraw" and not why:
        raise FormError({"why": "Say why. The note is kept with the verdict."})
    overrides.override(
        context.folder, context.planned, _VERDICTS[verdict], why, context.value("rubric") or None
    )


ROUTES = [
    route(
        "/runs/{run}/episodes/{index:int}",
        episode_page,
        override=override,
        judge=judge,
        rerun=rerun,
    )
]
