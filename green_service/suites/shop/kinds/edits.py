"""The kinds of shop task that change a cart which already holds something."""

from green_service.suites.shop.drafts import TaskDraft, cart_request
from green_service.suites.shop.sampling import Draw, require, unique_minimum


def change(draw: Draw, form: int) -> TaskDraft:
    """Asks to set a quantity (1), replace a product (2), or add more of the cheapest one (3)."""
    inventory = draw.inventory
    before = draw.basket(3)
    product = inventory.products[draw.one(list(before))]
    after = dict(before)
    if form == 1:
        after[product.id] = draw.number(1, 6)
        goal = f'Change the quantity of "{product.name}" in the cart to {after[product.id]}.'
    elif form == 2:
        [other] = draw.products(1)
        require(other.id not in before)
        after[other.id] = after.pop(product.id)
        goal = f'In the cart, replace "{product.name}" with the same quantity of "{other.name}".'
    else:
        product = unique_minimum((inventory.products[id] for id in before), lambda p: p.price)
        more = draw.number(1, 5)
        after[product.id] += more
        goal = f"Add {more} more of the product in the cart that has the lowest unit price."
    return cart_request(inventory, goal, after, before)


def remove(draw: Draw, form: int) -> TaskDraft:
    """Asks to remove a product by name (1), all over a price (2), or all of a category (3)."""
    inventory = draw.inventory
    before = draw.basket(form + 2)
    held = [inventory.products[id] for id in before]
    if form == 1:
        unwanted = [draw.one(held)]
        goal = f'Remove "{unwanted[0].name}" from the cart.'
    elif form == 2:
        most = draw.price_above(held, draw.number(1, 3))
        unwanted = [product for product in held if product.price > most]
        goal = f"Remove every product with a unit price over {inventory.money(most)} from the cart."
    else:
        category = draw.one(held).category
        unwanted = [product for product in held if product.category == category]
        require(1 < len(unwanted) < len(held))
        goal = f"Remove every product of the category {category} from the cart."
    after = {product.id: before[product.id] for product in held if product not in unwanted}
    return cart_request(inventory, goal, after, before)
