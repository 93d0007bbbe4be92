"""Questions whose answer is a number."""

from decimal import Decimal
from typing import Any

from green_service.grading.checks.answers import Number, numbers_in
from green_service.suites.shop import moves
from green_service.suites.shop.checks import ShopAccount, ShopOrders
from green_service.suites.shop.drafts import TaskDraft, starting
from green_service.suites.shop.shelf import Draw, require
from green_service.suites.shop.site.params import DELIVERY_FEES, Status


def total(draw: Draw, form: int) -> TaskDraft:
    shelf, basket = draw.shelf, draw.basket(2 if form == 2 else 3)
    if form == 1:
        question = "What is the total of my cart?"
        return _asking(question, shelf.cost(basket), [moves.OPEN_CART], starting(basket))
    if form == 2:
        question = f"What would {shelf.words(basket)} cost in all?"
        looking = [move for id in basket for move in moves.search(shelf.products[id])]
        return _asking(question, shelf.cost(basket), looking, {})
    product = shelf.products[draw.one(list(basket))]
    question = (
        f'What would my cart cost without "{product.name}", and with express delivery? '
        "Do not order it."
    )
    cost = shelf.cost(basket | {product.id: 0}) + DELIVERY_FEES["express"]
    looking = [moves.OPEN_CART, moves.click("link", "Go to checkout")]
    return _asking(question, cost, looking, starting(basket))


def spent(draw: Draw, form: int) -> TaskDraft:
    older: list[Status] = draw.some(["delivered", "delivered", "delivered", "cancelled"], 4)
    orders = draw.orders(*older, "shipped", "processing")
    if form == 1:
        question = "What do my delivered orders come to in all, with their delivery fees?"
        amounts = [
            draw.shelf.cost({line.id: line.quantity for line in order.items})
            + DELIVERY_FEES[order.delivery]
            for order in orders
            if order.status == "delivered"
        ]
        return _asking(question, sum(amounts), [moves.OPEN_ORDERS], starting(orders=orders))
    order = draw.one([order for order in orders if len(order.items) > 1])
    line = draw.one([line for line in order.items if line.quantity > 1])
    product = draw.shelf.products[line.id]
    question = f'How much of the total of order {order.id} is for "{product.name}"?'
    amount = product.price * line.quantity
    return _asking(question, amount, moves.open_order(order.id), starting(orders=orders))


def count(draw: Draw, form: int) -> TaskDraft:
    category, products = draw.category()
    most = draw.price_above(products, draw.number(2, len(products) - 1))
    found = [product for product in products if product.price < most]
    question = f"How many products in {category} cost under {draw.shelf.money(most)}"
    looking = moves.browse(category=category, max_price=most)
    if form == 1:
        question += ", whether in stock or not?"
    else:
        rating = draw.rating(found)
        found = [product for product in found if product.limit and (product.rating or 0) >= rating]
        question += f", are rated at least {rating} and are in stock?"
        looking = moves.browse(category=category, max_price=most, min_rating=rating, in_stock="on")
    require(len(found) > 1)
    return _asking(question, len(found), looking, {})


def _asking(
    question: str, answer: Decimal | int, looking: list[str], params: dict[str, Any]
) -> TaskDraft:
    """The cart is not checked, since it is a fair way to add prices up."""
    text = f"{answer:.2f}" if isinstance(answer, Decimal) else str(answer)
    require(answer not in numbers_in(question) and text not in question)
    return TaskDraft(
        f"{question} Answer with the number only.",
        [*looking, f"finish({text!r})"],
        [Number(value=Decimal(text)), ShopOrders(), ShopAccount()],
        params,
    )
