"""Requests to put products in the cart: by name, or by what they must be like."""

from green_service.suites.shop.drafts import TaskDraft, cart_request
from green_service.suites.shop.shelf import Basket, Draw, Shelf, joined, only_least, require
from green_service.suites.shop.site.params import Product


def add(draw: Draw, form: int) -> TaskDraft:
    return adding(draw.shelf, draw.basket(form))


def adding(shelf: Shelf, basket: Basket) -> TaskDraft:
    return cart_request(shelf, f"Add {shelf.words(basket)} to the cart.", basket)


def cheapest(draw: Draw, form: int) -> TaskDraft:
    if form == 2:
        return cheapest_rated(draw)[0]
    basket, wanted = {}, []
    for category in draw.some(list(draw.shelf.categories), 1 if form == 1 else 2):
        products = draw.shelf.categories[category]
        # With no floor, the answer would be the same few products in every edition.
        least = draw.price_above(products, draw.number(1, len(products) - 2))
        basket[only_least((p for p in _in_stock(products) if p.price > least), _price).id] = 1
        wanted.append(f"the cheapest in-stock product in {category} over {draw.shelf.money(least)}")
    goal = f"Add {joined(wanted)} to the cart{', one of each' * (form == 3)}."
    return cart_request(draw.shelf, goal, basket)


def cheapest_rated(draw: Draw) -> tuple[TaskDraft, list[Product]]:
    """The request, and every product that has its category and rating."""
    category, products = draw.category()
    rating = draw.rating(products)
    rated = [product for product in products if (product.rating or 0) >= rating]
    chosen = only_least(_in_stock(rated), _price)
    require(chosen.price > min(map(_price, _in_stock(products))))
    goal = f"Add the cheapest in-stock product in {category} rated at least {rating} to the cart."
    return cart_request(draw.shelf, goal, {chosen.id: 1}), rated


def best_rated(draw: Draw, form: int) -> TaskDraft:
    shelf = draw.shelf
    category, products = draw.category() if form < 3 else ("the shop", shelf.in_stock)
    allowed, condition = _in_stock(products), ""
    if form > 1:
        most = draw.price_above(products, draw.number(3, len(products) - 1))
        too_dear = [product for product in allowed if product.price > most]
        allowed = [product for product in allowed if product.price < most]
        # The limit must matter.
        require(
            min(map(_worseness, too_dear), default=0) <= min(map(_worseness, allowed), default=0)
        )
        condition = f" that costs under {shelf.money(most)}"
    chosen = only_least(allowed, _worseness)
    quantity = draw.quantity(chosen, 2) if form == 3 else 1
    goal = (
        f"Find the best-rated in-stock product in {category}{condition}, "
        f"and add {quantity} of it to the cart."
    )
    return cart_request(shelf, goal, {chosen.id: quantity})


def compare(draw: Draw, form: int) -> TaskDraft:
    products = draw.products(form + 1)
    if form == 1:
        chosen, quality = only_least(products, _price), "costs less"
    elif form == 2:
        require(all(product.rating for product in products))
        chosen, quality = only_least(products, _worseness), "has the highest rating"
    else:
        first = only_least(products, _price)
        chosen = only_least([product for product in products if product != first], _price)
        quality = "is the second cheapest"
    names = joined([f'"{product.name}"' for product in products])
    goal = f"Compare {names}. Add only the one that {quality} to the cart."
    return cart_request(draw.shelf, goal, {chosen.id: 1})


def every(draw: Draw, form: int) -> TaskDraft:
    shelf, (category, products) = draw.shelf, draw.category()
    if form == 1:
        most = draw.price_above(products, draw.number(2, 4))
        chosen = [product for product in products if product.price < most]
        condition = f"costs under {shelf.money(most)}"
    elif form == 2:
        below = draw.number(1, len(products) - 3)
        least = draw.price_above(products, below)
        most = draw.price_above(products, below + draw.number(2, 4))
        chosen = [product for product in products if least < product.price < most]
        condition = f"costs between {shelf.money(least)} and {shelf.money(most)}"
    else:
        most = draw.price_above(products, draw.number(3, min(12, len(products) - 1)))
        cheap = [product for product in products if product.price < most]
        rating = draw.rating(cheap)
        chosen = [product for product in cheap if (product.rating or 0) >= rating]
        require(len(chosen) < len(cheap))
        condition = f"costs under {shelf.money(most)} and is rated at least {rating}"
    chosen = _in_stock(chosen)
    require(2 <= len(chosen) <= 4)
    goal = f"Add one of every in-stock product in {category} that {condition} to the cart."
    return cart_request(shelf, goal, {product.id: 1 for product in chosen})


def budget(draw: Draw, form: int) -> TaskDraft:
    shelf, before = draw.shelf, draw.basket(2) if form == 2 else {}
    [product] = draw.products(1)
    require(product.price and product.id not in before)
    spent = shelf.cost(before)
    limit = (int(spent + product.price * draw.number(2, 7)) // 5 + 1) * 5
    quantity = int((limit - spent) // product.price)
    goal = (
        f'Add as many of "{product.name}" as you can while the cart\'s total stays within '
        f"{shelf.money(limit)}.{' Keep what is already in it.' * bool(before)}"
    )
    return cart_request(shelf, goal, before | {product.id: quantity}, before)


def _in_stock(products: list[Product]) -> list[Product]:
    return [product for product in products if product.limit]


def _price(product: Product) -> float:
    return float(product.price)


def _worseness(product: Product) -> float:
    return -(product.rating or 0)
