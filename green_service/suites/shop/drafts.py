"""Drafts a shop task: draws a goal, a solution and checks, and turns them into a `Task`."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from green_service.grading.check import Check
from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Task
from green_service.sites import site_url
from green_service.suites.shop import replies
from green_service.suites.shop.checks import Item, ShopAccount, ShopCart, ShopOrders
from green_service.suites.shop.kinds import KINDS
from green_service.suites.shop.sampling import Basket, Draw, Inventory, UnfitDraw, require
from green_service.suites.shop.site.params import Order

_ATTEMPTS = 300


@dataclass(frozen=True)
class TaskDraft:
    """The parts of a shop task that are drawn from a seed."""

    goal: str
    solution: list[str]
    checks: list[Check]
    params: dict[str, Any] = field(default_factory=dict)
    """The shop's parameters, apart from its products."""

    def fill(self, task: Task, params: dict[str, Any]) -> Task:
        """Returns a copy of the task with this draft in it. `params` are the shop's base ones."""
        setup = PageSetup(
            sites={"shop": params | self.params}, steps=[Goto(url=f"{site_url('shop')}/")]
        )
        drawn = {
            "goal": self.goal,
            "drawn_by": None,
            "setup": setup.dump(),
            "checks": [check.spec() for check in self.checks],
            "solution": self.solution,
        }
        return task.model_copy(update=drawn)


def draft_task(kind: str, form: int, inventory: Inventory, seed: str) -> TaskDraft:
    """Draws a task of this kind and form. Raises UnfitDraw if the products seem to allow none."""
    family, _ = KINDS[kind]
    module = import_module(f"green_service.suites.shop.kinds.{family}")
    write: Callable[[Draw, int], TaskDraft] = getattr(module, kind.replace("-", "_"))
    draw = Draw(inventory, seed)
    for _ in range(_ATTEMPTS):
        with suppress(UnfitDraw):  # The next attempt makes other random choices.
            return write(draw, form)
    raise UnfitDraw


def items_of(basket: Basket) -> list[Item]:
    """Returns a basket's contents in the form that the checks take."""
    return [Item(id=id, quantity=quantity) for id, quantity in basket.items()]


def end_checks(
    cart: Basket, orders: ShopOrders | None = None, account: ShopAccount | None = None
) -> list[Check]:
    """Returns checks on the final cart, orders and account.

    They cover the whole shop, so that a change that nobody asked for fails the task.
    """
    return [ShopCart(items=items_of(cart)), orders or ShopOrders(), account or ShopAccount()]


def start_params(cart: Basket | None = None, orders: list[Order] | None = None) -> dict[str, Any]:
    """Returns the parameters of a shop that starts with this cart and these orders."""
    params = {
        "cart": [item.model_dump() for item in items_of(cart or {})],
        "orders": [order.model_dump(mode="json", exclude_none=True) for order in orders or []],
    }
    return {key: value for key, value in params.items() if value}


def cart_request(
    inventory: Inventory, goal: str, after: Basket, before: Basket | None = None
) -> TaskDraft:
    """Returns the draft of a task that turns the cart `before` into the cart `after`."""
    before = before or {}
    require(after != before)
    require(all(quantity <= inventory.products[id].limit for id, quantity in after.items()))
    solution = replies.change_cart(inventory, before, after)
    return TaskDraft(goal, solution, end_checks(after), start_params(before))
