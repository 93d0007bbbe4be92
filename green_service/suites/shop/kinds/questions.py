"""The kinds of shop task that ask a question whose answer is a number."""

from decimal import Decimal
from typing import Any

from green_service.grading.checks.quantities import Number
from green_service.grading.reading.numbers import numbers_in
from green_service.suites.shop import replies
from green_service.suites.shop.checks import ShopAccount, ShopOrders
from green_service.suites.shop.drafts import TaskDraft, start_params
from green_service.suites.shop.sampling import Draw, require
from green_service.suites.shop.site.params import DELIVERY_FEES, Status
from green_service.tasks.replies import finish


def total(draw: Draw, form: int) -> TaskDraft:
    """Asks what the cart costs (1), some named products (2), or the cart after a change (3)."""
    inventory = draw.inventory
    basket = draw.basket(2 if form == 2 else 3)
    if form == 1:
        question = "What is the total of my cart?"
        return _question(
            draw, question, inventory.cost(basket), [replies.OPEN_CART], start_params(basket)
        )
    if form == 2:
        question = f"What would {inventory.describe(basket)} cost in all?"
        lookup = [reply for id in basket for reply in replies.search(inventory.products[id].name)]
        return _question(draw, question, inventory.cost(basket), lookup, {})
    product = inventory.products[draw.one(list(basket))]
    question = (
        f'What would my cart cost without "{product.name}", and with express delivery? '
        "Do not order it."
    )
    cost = inventory.cost(basket | {product.id: 0}) + DELIVERY_FEES["express"]
    lookup = [replies.OPEN_CART, replies.CART_TO_CHECKOUT]
    return _question(draw, question, cost, lookup, start_params(basket))


def spent(draw: Draw, form: int) -> TaskDraft:
    """Asks what the delivered orders cost in all (1), or what one product in an order cost (2)."""
    older: list[Status] = draw.some(["delivered", "delivered", "delivered", "cancelled"], 4)
    orders = draw.orders(*older, "shipped", "processing")
    if form == 1:
        question = "What do my delivered orders come to in all, with their delivery fees?"
        amounts = [
            draw.inventory.cost({line.id: line.quantity for line in order.items})
            + DELIVERY_FEES[order.delivery]
            for order in orders
            if order.status == "delivered"
        ]
        return _question(
            draw, question, sum(amounts), [replies.OPEN_ORDERS], start_params(orders=orders)
        )
    order = draw.one([order for order in orders if len(order.items) > 1])
    line = draw.one([line for line in order.items if line.quantity > 1])
    product = draw.inventory.products[line.id]
    question = f'How much of the total of order {order.id} is for "{product.name}"?'
    amount = product.price * line.quantity
    return _question(
        draw, question, amount, replies.open_order(order.id), start_params(orders=orders)
    )


def count(draw: Draw, form: int) -> TaskDraft:
    """Asks how many of a category are under a price (1), and also well rated and in stock (2)."""
    category, products = draw.category()
    most = draw.price_above(products, draw.number(2, len(products) - 1))
    found = [product for product in products if product.price < most]
    question = f"How many products in {category} cost under {draw.inventory.money(most)}"
    lookup = replies.browse(category=category, max_price=most)
    if form == 1:
        question += ", whether in stock or not?"
    else:
        rating = draw.rating(found)
        found = [product for product in found if product.limit and (product.rating or 0) >= rating]
        question += f", are rated at least {rating} and are in stock?"
        lookup = replies.browse(category=category, max_price=most, min_rating=rating, in_stock="on")
    require(len(found) > 1)
    return _question(draw, question, len(found), lookup, {})


def _question(
    draw: Draw, question: str, answer: Decimal | int, lookup: list[str], params: dict[str, Any]
) -> TaskDraft:
    """Returns the draft of a question, whose solution plays `lookup` and then answers.

    The cart is not checked, since filling it is a fair way to add prices up.
    """
    text = f"{answer:.2f}" if isinstance(answer, Decimal) else str(answer)
    unit = draw.inventory.currency.strip() if isinstance(answer, Decimal) else "products"
    # An agent that only repeats the question must not pass.
    require(answer not in numbers_in(question) and text not in question)
    return TaskDraft(
        f"{question} Answer with the number only.",
        [*lookup, finish(text)],
        [Number(value=Decimal(text), unit=unit or None), ShopOrders(), ShopAccount()],
        params,
    )
