"""The kinds of shop task that are about the customer's orders and account."""

from dataclasses import replace

from green_service.suites.shop import replies
from green_service.suites.shop.checks import NewOrder, ShopAccount, ShopOrders
from green_service.suites.shop.drafts import (
    TaskDraft,
    cart_request,
    end_checks,
    items_of,
    start_params,
)
from green_service.suites.shop.sampling import Draw, require
from green_service.suites.shop.site.params import Address, Order, Status
from green_service.tasks.replies import click


def reorder(draw: Draw, form: int) -> TaskDraft:
    """Asks for a past order's products again. It is named by number (1) or described (2)."""
    orders = draw.orders("delivered", "delivered", "delivered", "cancelled", "shipped")
    order = draw.one(orders) if form == 1 else orders[2]
    which = f"order {order.id}" if form == 1 else "my most recent delivered order"
    goal = f"Put the products of {which} in the cart, in the same quantities. Do not check out."
    draft = cart_request(draw.inventory, goal, {line.id: line.quantity for line in order.items})
    solution = replies.open_order(order.id) + draft.solution
    return replace(draft, solution=solution, params=start_params(orders=orders))


def checkout(draw: Draw, form: int) -> TaskDraft:
    """Asks for an order (1), with an unwanted cart to clear first (2), or to a new address (3)."""
    inventory = draw.inventory
    basket = draw.basket(1 if form < 3 else 2)
    before = draw.basket(1) if form == 2 else {}
    require(before.keys().isdisjoint(basket))
    delivery = draw.one(["standard", "express"])
    if form == 3:
        address = draw.address().model_dump()
        where = "{name}, {street}, {city}, postcode {postcode}".format(**address)
    else:
        address = {}
        where = "my saved address"
    goal = f"Order {inventory.describe(basket)} with {delivery} delivery to {where}."
    if before:
        goal += " I no longer want what is in the cart now."
    order = NewOrder(items=items_of(basket), delivery=delivery, address=address or dict(Address()))
    solution = [
        *replies.change_cart(inventory, before, basket),
        replies.OPEN_CART,
        replies.CART_TO_CHECKOUT,
        *replies.fill_in(address),
        click(f"radio '{delivery.capitalize()} delivery"),
        replies.PLACE_ORDER,
    ]
    checks = end_checks({}, ShopOrders(placed=[order]))
    return TaskDraft(goal, solution, checks, start_params(before))


def cancel(draw: Draw, form: int) -> TaskDraft:
    """Asks to cancel an order by its number (1), by a product in it (2), or all but one (3)."""
    orders = order_history(draw)
    open_orders = [order for order in orders if order.status == "processing"]
    chosen = draw.one(open_orders)
    if form == 1:
        return cancel_request(orders, [chosen], f"Cancel order {chosen.id}.")
    if form == 2:
        id = draw.one(chosen.items).id
        require(sum(line.id == id for order in orders for line in order.items) == 1)
        goal = f'Cancel my order that includes "{draw.inventory.products[id].name}".'
        return cancel_request(orders, [chosen], goal)
    goal = "Cancel every order of mine that is still processing, except the most recent one."
    return cancel_request(orders, open_orders[:-1], goal)


def order_history(draw: Draw) -> list[Order]:
    """Returns five orders: a delivered one, then one shipped and three processing in any order."""
    recent: list[Status] = draw.some(["shipped", "processing", "processing", "processing"], 4)
    return draw.orders("delivered", *recent)


def cancel_request(orders: list[Order], chosen: list[Order], goal: str) -> TaskDraft:
    """Returns the draft of a task that cancels the chosen orders, and no others."""
    solution = []
    for order in chosen:
        solution += [*replies.open_order(order.id), replies.CANCEL_ORDER]
    checks = end_checks({}, ShopOrders(cancelled=[order.id for order in chosen]))
    return TaskDraft(goal, solution, checks, start_params(orders=orders))


def account(draw: Draw, form: int) -> TaskDraft:
    """Asks to change the email (1), the address (2), or the phone number and newsletter (3)."""
    address = draw.address()
    subscribed = draw.one([True, False])
    if form == 1:
        fields = {"email": f"{address.name.lower().replace(' ', '.')}@example.org"}
        goal = f"Change the email address of my account to {fields['email']} and save it."
    elif form == 2:
        fields = address.model_dump(exclude={"name"})
        goal = "I have moved to {street}, {city}, postcode {postcode}. Update my account."
        goal = goal.format(**fields)
    else:
        fields = {"phone": f"555-01{draw.number(50, 99)}"}
        wish = "unsubscribe me from" if subscribed else "subscribe me to"
        goal = f"Set my account's phone number to {fields['phone']}, and {wish} the newsletter."
    changes: dict[str, bool | str] = dict(fields)
    solution = [replies.OPEN_ACCOUNT, *replies.fill_in(fields)]
    if form == 3:
        changes["newsletter"] = not subscribed
        solution.append(replies.TOGGLE_NEWSLETTER)
    solution.append(replies.SAVE_ACCOUNT)
    checks = end_checks({}, account=ShopAccount(changes=changes))
    return TaskDraft(goal, solution, checks, {"account": {"newsletter": subscribed}})
