"""A drawn request, and the task that it becomes."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from green_service.grading.check import Check
from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Task
from green_service.sites import site_url
from green_service.suites.shop import moves
from green_service.suites.shop.checks import Item, ShopAccount, ShopCart, ShopOrders
from green_service.suites.shop.kinds import KINDS
from green_service.suites.shop.shelf import Basket, Draw, Shelf, Unfit, require
from green_service.suites.shop.site.params import Order

_ATTEMPTS = 300


@dataclass(frozen=True)
class TaskDraft:
    goal: str
    solution: list[str]
    checks: list[Check]
    params: dict[str, Any] = field(default_factory=dict)
    """The shop's parameters, apart from its products."""

    def fill(self, task: Task, params: dict[str, Any]) -> Task:
        setup = PageSetup(
            sites={"shop": params | self.params}, steps=[Goto(url=f"{site_url('shop')}/")]
        )
        particulars = {
            "goal": self.goal,
            "drawn_by": None,
            "setup": setup.dump(),
            "checks": [check.spec() for check in self.checks],
            "solution": self.solution,
        }
        return task.model_copy(update=particulars)


def drafted(kind: str, form: int, shelf: Shelf, seed: str) -> TaskDraft:
    """Raises Unfit if the products seem to allow no such request."""
    family = import_module(f"green_service.suites.shop.kinds.{KINDS[kind][0]}")
    write, draw = getattr(family, kind.replace("-", "_")), Draw(shelf, seed)
    for _ in range(_ATTEMPTS):
        try:
            draft: TaskDraft = write(draw, form)
        except Unfit:
            continue
        return draft
    raise Unfit


def items_of(basket: Basket) -> list[Item]:
    return [Item(id=id, quantity=quantity) for id, quantity in basket.items()]


def leaving(
    cart: Basket, orders: ShopOrders | None = None, account: ShopAccount | None = None
) -> list[Check]:
    """Checks on the whole shop, so that a change that nobody asked for fails the task."""
    return [ShopCart(items=items_of(cart)), orders or ShopOrders(), account or ShopAccount()]


def starting(cart: Basket | None = None, orders: list[Order] | None = None) -> dict[str, Any]:
    params = {
        "cart": [item.model_dump() for item in items_of(cart or {})],
        "orders": [order.model_dump(mode="json", exclude_none=True) for order in orders or []],
    }
    return {key: value for key, value in params.items() if value}


def cart_request(shelf: Shelf, goal: str, after: Basket, before: Basket | None = None) -> TaskDraft:
    require(after != (before or {}))
    require(all(quantity <= shelf.products[id].limit for id, quantity in after.items()))
    solution = moves.change_cart(shelf, before or {}, after)
    return TaskDraft(goal, solution, leaving(after), starting(before))
