"""The list of runs."""

from collections.abc import Callable
from math import ceil
from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from green_service.console.context import RequestContext, route
from green_service.console.listing import RunList, RunSummary
from green_service.tasks.search import has_words

_PAGE_SIZE = 50
_SORT_KEYS: dict[str, Callable[[RunSummary], Any]] = {
    "started": lambda run: run.progress.created.timestamp() if run.progress else 0,
    "agent": lambda run: run.progress.agent.lower() if run.progress else "",
    "tasks": lambda run: run.progress.tasks.lower() if run.progress else "",
    "state": lambda run: run.state,
    "score": lambda run: run.rate,
    "cost": lambda run: (run.progress and run.progress.cost_usd) or 0,
    "time": lambda run: run.status.seconds,
}


def _has_words(run: RunSummary, search: str, listing: RunList) -> bool:
    """Returns whether each word is in the run's row of the list, or in the name of one of its tasks."""
    shown = [run.id, run.started, run.note]
    if run.progress:
        shown += [run.progress.agent, run.progress.model, run.progress.tasks]
    return has_words(shown, search) or has_words([*shown, listing.task_names(run.id)], search)


def runs_page(context: RequestContext) -> Response:
    """Shows one page of the runs, filtered and sorted as the query asks."""
    query = context.query
    listing = context.console.listing
    everything = listing.all()
    found = [run for run in everything if _has_words(run, query.get("q", ""), listing)]
    if state := query.get("state"):
        found = [run for run in found if run.state == state]
    sort = query.get("sort") or "-started"
    found.sort(key=_SORT_KEYS.get(sort.lstrip("-"), _SORT_KEYS["started"]), reverse=sort[0] == "-")
    pages = max(1, ceil(len(found) / _PAGE_SIZE))
    asked = query.get("page", "")[:9]
    page = min(max(int(asked), 1), pages) if asked.isdecimal() else 1
    return context.page(
        "runs.html",
        runs=listing.inspect_some(found[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]),
        found=len(found),
        total=len(everything),
        page=page,
        pages=pages,
        sort=sort,
        with_query=lambda **changes: "/?" + urlencode({**query, "page": 1, **changes}),
    )


ROUTES = [route("/", runs_page)]
