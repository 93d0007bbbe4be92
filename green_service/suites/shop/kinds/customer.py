"""Requests about the customer's orders and account."""

from dataclasses import replace

from green_service.suites.shop import moves
from green_service.suites.shop.checks import NewOrder, ShopAccount, ShopOrders
from green_service.suites.shop.drafts import TaskDraft, cart_request, items_of, leaving, starting
from green_service.suites.shop.shelf import Draw, require
from green_service.suites.shop.site.params import Address, Order, Status


def reorder(draw: Draw, form: int) -> TaskDraft:
    orders = draw.orders("delivered", "delivered", "delivered", "cancelled", "shipped")
    order = draw.one(orders) if form == 1 else orders[2]
    which = f"order {order.id}" if form == 1 else "my most recent delivered order"
    goal = f"Put the products of {which} in the cart, in the same quantities. Do not check out."
    draft = cart_request(draw.shelf, goal, {line.id: line.quantity for line in order.items})
    return replace(
        draft, solution=moves.open_order(order.id) + draft.solution, params=starting(orders=orders)
    )


def checkout(draw: Draw, form: int) -> TaskDraft:
    shelf, basket = draw.shelf, draw.basket(1 if form < 3 else 2)
    before = draw.basket(1) if form == 2 else {}
    require(before.keys().isdisjoint(basket))
    delivery = draw.one(["standard", "express"])
    address = draw.address().model_dump() if form == 3 else {}
    where = "{name}, {street}, {city}, postcode {postcode}".format(**address) if address else ""
    goal = f"Order {shelf.words(basket)} with {delivery} delivery to {where or 'my saved address'}."
    if before:
        goal += " I no longer want what is in the cart now."
    order = NewOrder(items=items_of(basket), delivery=delivery, address=address or dict(Address()))
    solution = [
        *moves.change_cart(shelf, before, basket),
        moves.OPEN_CART,
        moves.click("link", "Go to checkout"),
        *moves.fill_in(address),
        f"""click("radio '{delivery.capitalize()} delivery")""",
        moves.click("button", "Place order"),
    ]
    return TaskDraft(goal, solution, leaving({}, ShopOrders(placed=[order])), starting(before))


def cancel(draw: Draw, form: int) -> TaskDraft:
    orders = order_history(draw)
    open_orders = [order for order in orders if order.status == "processing"]
    chosen = draw.one(open_orders)
    if form == 1:
        return cancelling(orders, [chosen], f"Cancel order {chosen.id}.")
    if form == 2:
        id = draw.one(chosen.items).id
        require(sum(line.id == id for order in orders for line in order.items) == 1)
        goal = f'Cancel my order that includes "{draw.shelf.products[id].name}".'
        return cancelling(orders, [chosen], goal)
    goal = "Cancel every order of mine that is still processing, except the most recent one."
    return cancelling(orders, open_orders[:-1], goal)


def order_history(draw: Draw) -> list[Order]:
    recent: list[Status] = draw.some(["shipped", "processing", "processing", "processing"], 4)
    return draw.orders("delivered", *recent)


def cancelling(orders: list[Order], chosen: list[Order], goal: str) -> TaskDraft:
    button = moves.click("button", "Cancel order")
    solution = [move for order in chosen for move in [*moves.open_order(order.id), button]]
    checks = leaving({}, ShopOrders(cancelled=[order.id for order in chosen]))
    return TaskDraft(goal, solution, checks, starting(orders=orders))


def account(draw: Draw, form: int) -> TaskDraft:
    address, subscribed = draw.address(), draw.one([True, False])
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
    toggled = {"newsletter": not subscribed} if form == 3 else {}
    solution = [
        moves.click("link", "Account"),
        *moves.fill_in(fields),
        *[moves.click("checkbox", "Send me the newsletter")] * bool(toggled),
        moves.click("button", "Save changes"),
    ]
    checks = leaving({}, account=ShopAccount(changes=fields | toggled))
    return TaskDraft(goal, solution, checks, {"account": {"newsletter": subscribed}})
