"""The kinds of shop task that put products in the cart, chosen by name or by description."""

from green_service.suites.shop.drafts import TaskDraft, cart_request
from green_service.suites.shop.sampling import (
    Basket,
    Draw,
    Inventory,
    join_words,
    require,
    unique_minimum,
)
from green_service.suites.shop.site.params import Product


def add(draw: Draw, form: int) -> TaskDraft:
    """Asks for one, two or three products by name."""
    return add_request(draw.inventory, draw.basket(form))


def add_request(inventory: Inventory, basket: Basket) -> TaskDraft:
    """Returns the draft that asks for a basket's products by name."""
    return cart_request(inventory, f"Add {inventory.describe(basket)} to the cart.", basket)


def cheapest(draw: Draw, form: int) -> TaskDraft:
    """Asks for a category's cheapest product over a price (1) or rating (2). Form 3 has two."""
    if form == 2:
        return cheapest_rated(draw)[0]
    basket = {}
    wanted = []
    for category in draw.some(list(draw.inventory.categories), 1 if form == 1 else 2):
        products = draw.inventory.categories[category]
        # With no floor, the answer would be the same few products in every edition.
        least = draw.price_above(products, draw.number(1, len(products) - 2))
        allowed = [product for product in _in_stock(products) if product.price > least]
        basket[unique_minimum(allowed, _price).id] = 1
        price = draw.inventory.money(least)
        wanted.append(f"the cheapest in-stock product in {category} over {price}")
    ending = ", one of each" if form == 3 else ""
    goal = f"Add {join_words(wanted)} to the cart{ending}."
    return cart_request(draw.inventory, goal, basket)


def cheapest_rated(draw: Draw) -> tuple[TaskDraft, list[Product]]:
    """Asks for a category's cheapest product with at least some rating.

    Returns the draft, and every product that has that category and rating.
    """
    category, products = draw.category()
    rating = draw.rating(products)
    rated = [product for product in products if (product.rating or 0) >= rating]
    chosen = unique_minimum(_in_stock(rated), _price)
    # The rating must matter, so the category's cheapest product must not be the answer.
    require(chosen.price > min(map(_price, _in_stock(products))))
    goal = f"Add the cheapest in-stock product in {category} rated at least {rating} to the cart."
    return cart_request(draw.inventory, goal, {chosen.id: 1}), rated


def best_rated(draw: Draw, form: int) -> TaskDraft:
    """Asks for the best-rated product of a category (1), under a price (2), or of the shop (3)."""
    inventory = draw.inventory
    category, products = draw.category() if form < 3 else ("the shop", inventory.in_stock)
    allowed = _in_stock(products)
    condition = ""
    if form > 1:
        most = draw.price_above(products, draw.number(3, len(products) - 1))
        too_expensive = [product for product in allowed if product.price > most]
        allowed = [product for product in allowed if product.price < most]
        # The limit must matter, so something over it must be rated at least as highly.
        require(_best_rating(too_expensive) >= _best_rating(allowed))
        condition = f" that costs under {inventory.money(most)}"
    chosen = unique_minimum(allowed, _negated_rating)
    quantity = draw.quantity(chosen, 2) if form == 3 else 1
    goal = (
        f"Find the best-rated in-stock product in {category}{condition}, "
        f"and add {quantity} of it to the cart."
    )
    return cart_request(inventory, goal, {chosen.id: quantity})


def compare(draw: Draw, form: int) -> TaskDraft:
    """Names products, and asks for the cheaper (1), best-rated (2) or second cheapest (3)."""
    products = draw.products(form + 1)
    if form == 1:
        chosen = unique_minimum(products, _price)
        quality = "costs less"
    elif form == 2:
        require(all(product.rating for product in products))
        chosen = unique_minimum(products, _negated_rating)
        quality = "has the highest rating"
    else:
        first = unique_minimum(products, _price)
        chosen = unique_minimum([product for product in products if product != first], _price)
        quality = "is the second cheapest"
    names = join_words([f'"{product.name}"' for product in products])
    goal = f"Compare {names}. Add only the one that {quality} to the cart."
    return cart_request(draw.inventory, goal, {chosen.id: 1})


def every(draw: Draw, form: int) -> TaskDraft:
    """Asks for all of a category under a price (1), in a range (2), or cheap and well rated (3)."""
    inventory = draw.inventory
    category, products = draw.category()
    if form == 1:
        most = draw.price_above(products, draw.number(2, 4))
        chosen = [product for product in products if product.price < most]
        condition = f"costs under {inventory.money(most)}"
    elif form == 2:
        below = draw.number(1, len(products) - 3)
        least = draw.price_above(products, below)
        most = draw.price_above(products, below + draw.number(2, 4))
        chosen = [product for product in products if least < product.price < most]
        condition = f"costs between {inventory.money(least)} and {inventory.money(most)}"
    else:
        most = draw.price_above(products, draw.number(3, min(12, len(products) - 1)))
        cheap = [product for product in products if product.price < most]
        rating = draw.rating(cheap)
        chosen = [product for product in cheap if (product.rating or 0) >= rating]
        require(len(chosen) < len(cheap))
        condition = f"costs under {inventory.money(most)} and is rated at least {rating}"
    chosen = _in_stock(chosen)
    require(2 <= len(chosen) <= 4)
    goal = f"Add one of every in-stock product in {category} that {condition} to the cart."
    return cart_request(inventory, goal, {product.id: 1 for product in chosen})


def budget(draw: Draw, form: int) -> TaskDraft:
    """Asks for as many of a product as a budget allows. In form 2 the cart is not empty."""
    inventory = draw.inventory
    before = draw.basket(2) if form == 2 else {}
    [product] = draw.products(1)
    require(product.price and product.id not in before)
    spent = inventory.cost(before)
    # The limit is rounded up to a multiple of 5.
    limit = (int(spent + product.price * draw.number(2, 7)) // 5 + 1) * 5
    quantity = int((limit - spent) // product.price)
    goal = (
        f'Add as many of "{product.name}" as you can while the cart\'s total stays within '
        f"{inventory.money(limit)}."
    )
    if before:
        goal += " Keep what is already in it."
    return cart_request(inventory, goal, before | {product.id: quantity}, before)


def _in_stock(products: list[Product]) -> list[Product]:
    return [product for product in products if product.limit]


def _price(product: Product) -> float:
    return float(product.price)


def _best_rating(products: list[Product]) -> float:
    return max((product.rating or 0 for product in products), default=0)


def _negated_rating(product: Product) -> float:
    return -(product.rating or 0)
