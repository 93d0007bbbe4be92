"""The comparison of two runs, and the leaderboard of several."""

from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from green_service.analysis.compare import compare_runs
from green_service.analysis.leaderboard import rank_runs
from green_service.console.context import RequestContext, route, run_url
from green_service.records.comparison import METRIC_NAMES, Metric
from green_service.records.leaderboard import Leaderboard
from green_service.reports.leaderboard_view import leaderboard_values
from green_service.reports.writing import side_by_side
from webassay.errors import InputError


def chosen_metric(context: RequestContext) -> Metric:
    """Returns the metric that the query names. Raises InputError."""
    named = context.query.get("metric", "success")
    for metric in METRIC_NAMES:
        if metric == named:
            return metric
    raise InputError(f"The metric must be one of: {', '.join(METRIC_NAMES)}.")


def chosen_leaderboard(context: RequestContext) -> Leaderboard:
    """Returns the leaderboard of the runs that the query names. Raises InputError."""
    ids = context.query.getlist("run")
    if not ids:
        raise InputError("Tick some runs in the list, and then press Leaderboard.")
    return rank_runs(list(map(context.console.run_folder, ids)), chosen_metric(context))


def _query_for(ids: list[str], metric: str) -> str:
    return urlencode({"run": ids, "metric": metric}, doseq=True)


def compare(context: RequestContext) -> Response:
    """Shows the comparison of two runs."""
    ids = context.query.getlist("run")
    if len(ids) != 2:
        raise InputError("Tick two runs in the list, and then press Compare.")
    a, b = map(context.console.run_folder, ids)
    values: dict[str, Any] = side_by_side(compare_runs(a, b, chosen_metric(context)), a, b)
    return context.page("comparison.html", ids=ids, query=_query_for, **values)


def leaderboard(context: RequestContext) -> Response:
    """Shows the leaderboard of the ticked runs."""
    ids = context.query.getlist("run")
    values: dict[str, Any] = leaderboard_values(chosen_leaderboard(context))
    values["links"] = {context.console.run_folder(id).plan.run_id: run_url(id) for id in ids}
    return context.page("ranking.html", query=lambda metric: _query_for(ids, metric), **values)


ROUTES = [route("/compare", compare), route("/leaderboard", leaderboard)]
