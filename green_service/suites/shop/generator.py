"""Writes any number of shop tasks, as the document of a native task file."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from green_service.grading.check import Check
from green_service.suites.shop import MAX_STEPS
from green_service.suites.shop.drafts import draft_task
from green_service.suites.shop.kinds import KINDS, tags_of
from green_service.suites.shop.sampling import Inventory, UnfitDraw
from green_service.suites.shop.site.params import ShopParams
from webassay.errors import InputError, did_you_mean


def generate_tasks(
    count: int, seed: int, kinds: list[str], catalogue: ShopParams | None = None
) -> tuple[dict[str, Any], list[str]]:
    """Returns a task file's document, and the kinds of task that the products do not allow.

    `kinds` names kinds or families of them. An empty list means all.
    """
    params = catalogue or ShopParams(edition=seed)
    inventory = Inventory(params)
    asked = {kind: _possible_forms(kind, inventory) for kind in _expand_kinds(kinds)}
    forms = {kind: possible for kind, possible in asked.items() if possible}
    unfit = [kind for kind in asked if kind not in forms]
    if not forms or set(unfit) & set(kinds):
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
    tasks = list(itertools.islice(_tasks(forms, inventory, seed), count))
    return {"defaults": defaults, "tasks": tasks}, unfit


def _expand_kinds(names: list[str]) -> list[str]:
    """Returns the kinds that the names stand for, each name being a kind or a family."""
    known = list(dict.fromkeys(tag for kind in KINDS for tag in tags_of(kind)))
    for name in names:
        if name not in known:
            raise InputError(
                f"There is no kind of task named {name!r}.{did_you_mean(name, known)} "
                f"The kinds are: {', '.join(KINDS)}."
            )
    return [kind for kind in KINDS if not names or set(names) & set(tags_of(kind))]


def _possible_forms(kind: str, inventory: Inventory) -> list[int]:
    _, forms = KINDS[kind]
    possible = []
    for form in range(1, forms + 1):
        with suppress(UnfitDraw):  # That form is left out.
            draft_task(kind, form, inventory, "trial")
            possible.append(form)
    return possible


def _tasks(
    forms: dict[str, list[int]], inventory: Inventory, seed: int
) -> Iterator[dict[str, Any]]:
    """Yields the entries of a task file, without end.

    The kinds take turns, so a larger count only adds to the tasks of a smaller one.
    """
    for turn in itertools.count(1):
        for kind, possible in forms.items():
            form = possible[(turn - 1) % len(possible)]
            try:
                draft = draft_task(kind, form, inventory, f"{seed} {kind} {turn}")
            except UnfitDraw:
                continue
            yield {
                "id": f"s{seed}-{kind}-{turn}",
                "goal": draft.goal,
                "tags": tags_of(kind),
                **({"site_params": draft.params} if draft.params else {}),
                "checks": [_as_entry(check) for check in draft.checks],
                "solution": draft.solution,
            }


def _as_entry(check: Check) -> dict[str, Any]:
    return {check.kind: check.model_dump(mode="json", exclude_defaults=True)}
