"""An episode's page: the step viewer, its judgements, and overrides."""

from starlette.responses import Response

from green_service.analysis import overrides
from green_service.console import fields
from green_service.console.context import Mistakes, RequestContext, Served, route, run_url
from green_service.console.views.run import judge, offer_last_judge, rerun
from green_service.reports.episode_view import EpisodeView

_VERDICTS = {"pass": True, "fail": False, "withdraw": None}


def episode(visit: RequestContext) -> Response:
    home, episodes = run_url(visit.folder.path.name), visit.folder.plan.episodes
    place = episodes.index(visit.planned)
    around = {
        "previous": episodes[max(place - 1, 0) : place],
        "next": episodes[place + 1 : place + 2],
    }
    links = {way: some and f"{home}/episodes/{some[0].index}" for way, some in around.items()}
    offer_last_judge(visit)
    view = EpisodeView(visit.folder, visit.planned, Served())
    return visit.page("study.html", view=view, links=links | {"home": home}, fields=fields)


def override(visit: RequestContext) -> None:
    verdict, why = visit.typed("verdict"), visit.typed("why")
    if verdict not in _VERDICTS:
        raise Mistakes(verdict="Choose a verdict.")
    if verdict != "withdraw" and not why:
        raise Mistakes(why="Say why. The note is kept with the verdict.")
    overrides.override(
        visit.folder, visit.planned, _VERDICTS[verdict], why, visit.typed("rubric") or None
    )


ROUTES = [
    route("/runs/{run}/episodes/{index:int}", episode, override=override, judge=judge, rerun=rerun)
]
