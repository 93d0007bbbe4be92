"""The list of runs, and the comparison of two."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from green_service.analysis.compare import compare_runs
from green_service.console.context import RequestContext, route
from green_service.console.listing import Listed
from green_service.reports.writing import side_by_side
from webassay.errors import InputError

_PAGE = 50
_ORDERS: dict[str, Callable[[Listed], Any]] = {
    "started": lambda run: run.progress.created.timestamp() if run.progress else 0,
    "agent": lambda run: run.progress.agent.lower() if run.progress else "",
    "tasks": lambda run: run.progress.tasks.lower() if run.progress else "",
    "state": lambda run: run.state,
    "score": lambda run: run.rate,
    "cost": lambda run: (run.progress and run.progress.cost_usd) or 0,
    "time": lambda run: run.status.seconds,
}


def _words(run: Listed) -> str:
    about = [run.progress.agent, run.progress.model, run.progress.tasks] if run.progress else []
    return " ".join([run.id, run.note, *about]).lower()


def runs(visit: RequestContext) -> Response:
    query, everything = visit.query, visit.desk.listing.all()
    wanted = query.get("q", "").lower().split()
    found = [
        run
        for run in everything
        if query.get("state") in (None, "", run.state) and all(w in _words(run) for w in wanted)
    ]
    sort = query.get("sort") or "-started"
    found.sort(key=_ORDERS.get(sort.lstrip("-"), _ORDERS["started"]), reverse=sort[0] == "-")
    pages = max(1, -(-len(found) // _PAGE))
    asked = query.get("page", "")[:9]
    page = min(max(int(asked), 1), pages) if asked.isdecimal() else 1
    return visit.page(
        "runs.html",
        runs=visit.desk.listing.inspected(found[(page - 1) * _PAGE : page * _PAGE]),
        found=len(found),
        total=len(everything),
        page=page,
        pages=pages,
        sort=sort,
        with_query=lambda **changes: "/?" + urlencode({**query, "page": 1, **changes}),
    )


def compare(visit: RequestContext) -> Response:
    if len(ids := visit.query.getlist("run")) != 2:
        raise InputError("Tick two runs in the list, and then press Compare.")
    a, b = map(visit.desk.folder, ids)
    values: dict[str, Any] = side_by_side(compare_runs(a, b), a, b)
    return visit.page("comparison.html", ids=ids, **values)


ROUTES = [route("/", runs), route("/compare", compare)]
