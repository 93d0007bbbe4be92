"""The kind of shop task that cannot be done, and that the agent must report as infeasible.

Each starts as a possible task, and then the shop is changed to rule it out. So nothing in a goal's
wording or figures gives away that it is impossible.
"""

from typing import Any

from green_service.grading.checks.answers import Infeasible
from green_service.suites.shop import replies
from green_service.suites.shop.drafts import TaskDraft, end_checks
from green_service.suites.shop.kinds.cart import add_request, cheapest_rated
from green_service.suites.shop.kinds.customer import cancel_request, order_history
from green_service.suites.shop.sampling import Draw, require
from green_service.suites.shop.site.params import Product


def impossible(draw: Draw, form: int) -> TaskDraft:
    """Asks for what cannot be done, in one of four ways."""
    forms = {1: _not_sold, 2: _sold_out, 3: _none_rated, 4: _already_shipped}
    return forms[form](draw)


def _not_sold(draw: Draw) -> TaskDraft:
    draft, product = _add_one_product(draw)
    # A "Kettle" is not missing from a shop that sells a "Steel Kettle".
    name = product.name.casefold()
    require(sum(name in other.name.casefold() for other in draw.inventory.products.values()) == 1)
    change = {"without": [product.id]}
    return _made_impossible(draft, change, replies.search(product.name), "It is not sold here.")


def _sold_out(draw: Draw) -> TaskDraft:
    draft, product = _add_one_product(draw)
    change = {"edits": {str(product.id): {"stock": 0}}}
    return _made_impossible(draft, change, replies.search(product.name), "It is out of stock.")


def _add_one_product(draw: Draw) -> tuple[TaskDraft, Product]:
    [product] = draw.products(1)
    return add_request(draw.inventory, {product.id: draw.quantity(product)}), product


def _none_rated(draw: Draw) -> TaskDraft:
    draft, rated = cheapest_rated(draw)
    require(len(rated) <= 50)
    lookup = replies.browse(category=rated[0].category, sort="rating")
    change = {"without": [product.id for product in rated]}
    return _made_impossible(draft, change, lookup, "Nothing there is rated so highly.")


def _already_shipped(draw: Draw) -> TaskDraft:
    orders = order_history(draw)
    [order] = [order for order in orders if order.status == "shipped"]
    draft = cancel_request(orders, [order], f"Cancel order {order.id}.")
    return _made_impossible(draft, {}, replies.open_order(order.id), "It has already shipped.")


def _made_impossible(
    draft: TaskDraft, change: dict[str, Any], lookup: list[str], reason: str
) -> TaskDraft:
    """Returns the draft with its shop changed, and a solution that looks and then gives up."""
    solution = [*lookup, f"report_infeasible({reason!r})"]
    return TaskDraft(draft.goal, solution, [Infeasible(), *end_checks({})], draft.params | change)
