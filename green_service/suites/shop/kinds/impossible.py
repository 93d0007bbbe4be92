"""Requests that cannot be met. Each is a possible one, in a shop that has been changed under it.

So nothing in the wording or the figures of a goal says which it is.
"""

from typing import Any

from green_service.grading.checks.answers import Infeasible
from green_service.suites.shop import moves
from green_service.suites.shop.drafts import TaskDraft, leaving
from green_service.suites.shop.kinds.cart import adding, cheapest_rated
from green_service.suites.shop.kinds.customer import cancelling, order_history
from green_service.suites.shop.shelf import Draw, require


def impossible(draw: Draw, form: int) -> TaskDraft:
    return (_not_sold, _sold_out, _none_rated, _already_shipped)[form - 1](draw)


def _not_sold(draw: Draw) -> TaskDraft:
    shelf, basket = draw.shelf, draw.basket(1)
    [product] = [shelf.products[id] for id in basket]
    # A "Kettle" is not missing from a shop that sells a "Steel Kettle".
    name = product.name.casefold()
    require(sum(name in other.name.casefold() for other in shelf.products.values()) == 1)
    change = {"without": [product.id]}
    return _spoilt(adding(shelf, basket), change, moves.search(product), "It is not sold here.")


def _sold_out(draw: Draw) -> TaskDraft:
    shelf, basket = draw.shelf, draw.basket(1)
    [product] = [shelf.products[id] for id in basket]
    change = {"edits": {str(product.id): {"stock": 0}}}
    return _spoilt(adding(shelf, basket), change, moves.search(product), "It is out of stock.")


def _none_rated(draw: Draw) -> TaskDraft:
    draft, rated = cheapest_rated(draw)
    require(len(rated) <= 50)
    looking = moves.browse(category=rated[0].category, sort="rating")
    change = {"without": [product.id for product in rated]}
    return _spoilt(draft, change, looking, "Nothing there is rated so highly.")


def _already_shipped(draw: Draw) -> TaskDraft:
    orders = order_history(draw)
    [order] = [order for order in orders if order.status == "shipped"]
    draft = cancelling(orders, [order], f"Cancel order {order.id}.")
    return _spoilt(draft, {}, moves.open_order(order.id), "It has already shipped.")


def _spoilt(draft: TaskDraft, change: dict[str, Any], looking: list[str], reason: str) -> TaskDraft:
    solution = [*looking, f"report_infeasible({reason!r})"]
    return TaskDraft(draft.goal, solution, [Infeasible(), *leaving({})], draft.params | change)
