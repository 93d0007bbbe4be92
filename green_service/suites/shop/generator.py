"""Writes any number of shop tasks, as the document of a native task file."""

from collections.abc import Iterator
from itertools import count as counting
from itertools import islice
from typing import Any

from green_service.grading.check import Check
from green_service.suites.shop import MAX_STEPS
from green_service.suites.shop.drafts import drafted
from green_service.suites.shop.kinds import KINDS, tags_of
from green_service.suites.shop.shelf import Shelf, Unfit
from green_service.suites.shop.site.params import ShopParams
from webassay.errors import InputError, did_you_mean


def generated(
    count: int, seed: int, kinds: list[str], catalogue: ShopParams | None = None
) -> tuple[dict[str, Any], list[str]]:
    """The document, and the kinds that the products do not allow. No `kinds` means all."""
    params = catalogue or ShopParams(edition=seed)
    shelf = Shelf(params)
    forms = {kind: _possible_forms(kind, shelf) for kind in _expanded(kinds)}
    unfit = [kind for kind, possible in forms.items() if not possible]
    if len(unfit) == len(forms) or set(unfit) & set(kinds):
        raise InputError(
            f"These products allow no task of the kind {', '.join(unfit)}. Give more products "
            "that are in stock, with categories, ratings and different prices, or other --kinds."
        )
    site_params = params.model_dump(mode="json", exclude_defaults=True)
    defaults = {
        "local_site": "shop",
        "allowed_origins": [],
        "max_steps": MAX_STEPS,
        "site_params": site_params if catalogue else {"edition": seed},
    }
    tasks = list(islice(_tasks(forms, shelf, seed), count))
    return {"defaults": defaults, "tasks": tasks}, unfit


def _expanded(names: list[str]) -> list[str]:
    known = list(dict.fromkeys(tag for kind in KINDS for tag in tags_of(kind)))
    for name in names:
        if name not in known:
            raise InputError(
                f"There is no kind of task named {name!r}.{did_you_mean(name, known)} "
                f"The kinds are: {', '.join(KINDS)}."
            )
    return [kind for kind in KINDS if not names or set(names) & set(tags_of(kind))]


def _possible_forms(kind: str, shelf: Shelf) -> list[int]:
    possible = []
    for form in range(1, KINDS[kind][1] + 1):
        try:
            drafted(kind, form, shelf, "trial")
        except Unfit:
            continue
        possible.append(form)
    return possible


def _tasks(forms: dict[str, list[int]], shelf: Shelf, seed: int) -> Iterator[dict[str, Any]]:
    """The kinds take turns, so a larger count only adds to the tasks of a smaller one."""
    for turn in counting(1):
        for kind in filter(forms.get, forms):
            form = forms[kind][(turn - 1) % len(forms[kind])]
            try:
                draft = drafted(kind, form, shelf, f"{seed} {kind} {turn}")
            except Unfit:
                continue
            yield {
                "id": f"s{seed}-{kind}-{turn}",
                "goal": draft.goal,
                "tags": tags_of(kind),
                **({"site_params": draft.params} if draft.params else {}),
                "checks": [_written(check) for check in draft.checks],
                "solution": draft.solution,
            }


def _written(check: Check) -> dict[str, Any]:
    return {check.kind: check.model_dump(mode="json", exclude_defaults=True)}
