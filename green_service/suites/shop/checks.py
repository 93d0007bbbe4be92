"""Checks on how the bundled shop was left. A change that was not asked for fails them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from green_service.grading.check import Check
from green_service.records.episode import EpisodeRecord, MissingProbe
from green_service.records.setup import PageSetup
from green_service.records.verdict import Verdict
from green_service.suites.shop.site.params import ShopParams
from green_service.suites.shop.site.products import products_of

_PROBE = "site:shop"

AddressField = Literal["name", "street", "city", "postcode"]
AccountField = Literal[AddressField, "email", "phone", "newsletter"]


class Item(BaseModel):
    """A product's id, and how many of it a check expects."""

    model_config = ConfigDict(extra="forbid")

    id: int
    quantity: Annotated[int, Field(ge=1)] = 1


class NewOrder(BaseModel):
    """An order that a check expects. A delivery or an address field that is left out may be any."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    items: list[Item] = Field(min_length=1)
    delivery: Literal["standard", "express"] | None = None
    address: dict[AddressField, str] = {}

    def matches(self, order: Mapping[str, Any]) -> bool:
        """Returns whether an order in the shop's state is this one, and has not been cancelled."""
        return (
            order["status"] != "cancelled"
            and _quantities(order["items"]) == _quantities(map(dict, self.items))
            and self.delivery in (None, order["delivery"])
            and all(
                _same_text(order["address"][field], text) for field, text in self.address.items()
            )
        )


class _OnShop(Check):
    def probes(self) -> list[str]:
        return [_PROBE]


class ShopCart(_OnShop):
    """Passes when the final cart holds exactly these products, in these quantities."""

    kind: Literal["shop_cart"] = "shop_cart"
    items: list[Item]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        cart = episode.probe(_PROBE)["cart"]
        wanted = _quantities(map(dict, self.items))
        held = _quantities(cart)
        names = {line["id"]: line["name"] for line in cart}
        reason = f"the cart holds {_describe_quantities(held, names)}"
        if held == wanted:
            return Verdict.of(True, reason)
        reason += f"; it should hold {_describe_quantities(wanted, _product_names(episode))}"
        with suppress(MissingProbe):  # The earlier steps only add a remark to the reason.
            for step in reversed(episode.steps):
                if _quantities(episode.probe(_PROBE, step)["cart"]) == wanted:
                    reason += f", as it did at step {step.index}"
                    break
        right = len(held.items() & wanted.items())
        return Verdict(passed=False, score=right / len(held | wanted), reason=reason)


class ShopOrders(_OnShop):
    """Passes when exactly these orders were placed, and exactly these were cancelled."""

    kind: Literal["shop_orders"] = "shop_orders"
    placed: list[NewOrder] = Field(default=[])
    """The orders, in the order in which they must be placed."""
    cancelled: list[int] = Field(default=[])

    def grade(self, episode: EpisodeRecord) -> Verdict:
        state = episode.probe(_PROBE)
        orders = {order["id"]: order for order in state["orders"]}
        placed = [orders[effect["order"]] for effect in _effects(state, "place_order")]
        cancelled = sorted(effect["order"] for effect in _effects(state, "cancel_order"))
        passed = (
            cancelled == sorted(set(self.cancelled))
            and len(placed) == len(self.placed)
            and all(map(NewOrder.matches, self.placed, placed))
        )
        names = _product_names(episode) if placed or self.placed else {}
        reason = _describe_orders(placed, cancelled, names)
        if not passed:
            wanted = [order.model_dump() for order in self.placed]
            reason += f". The task wants {_describe_orders(wanted, sorted(self.cancelled), names)}"
        return Verdict.of(passed, reason)


class ShopAccount(_OnShop):
    """Passes when the account ends with these values, in any case, and the rest as it began."""

    kind: Literal["shop_account"] = "shop_account"
    changes: dict[AccountField, bool | str] = Field(default={})
    deleted: bool = False

    def grade(self, episode: EpisodeRecord) -> Verdict:
        state = episode.probe(_PROBE)
        account = state["account"]
        if account is None or self.deleted:
            reason = "the account still exists" if account else "the account was deleted"
            return Verdict.of(self.deleted and account is None, reason)
        # In reverse, so that a field that changed twice keeps its earliest value.
        began = {e["field"]: e["before"] for e in reversed(_effects(state, "change_account"))}
        wrong = [
            f"{field} is {account[field]!r}, not {value!r}"
            for field, value in (began | self.changes).items()
            if not _same_text(account[field], value)
        ]
        return Verdict.of(not wrong, "; ".join(wrong) or "the account is as it should be")


def _quantities(lines: Iterable[Mapping[str, Any]]) -> dict[int, int]:
    quantities: Counter[int] = Counter()
    for line in lines:
        quantities[line["id"]] += line["quantity"]
    return dict(quantities)


def _product_names(episode: EpisodeRecord) -> dict[int, str]:
    """Returns the names of the task's products by id, or none if its shop cannot be read."""
    try:
        params = PageSetup.model_validate(episode.task.setup).sites["shop"]
        products = products_of(ShopParams.model_validate(params))
    except (KeyError, ValueError):
        return {}
    return {id: product.name for id, product in products.items()}


def _describe_quantities(quantities: Mapping[int, int], names: Mapping[int, str]) -> str:
    lines = [
        f"{quantity} of {names[id]} (id {id})" if id in names else f"{quantity} of id {id}"
        for id, quantity in quantities.items()
    ]
    return ", ".join(lines) or "nothing"


def _describe_orders(
    placed: Iterable[Mapping[str, Any]], cancelled: Iterable[int], names: Mapping[int, str]
) -> str:
    """Describes orders of the shop's state, or expected ones, which may leave some parts open."""
    described = []
    for order in placed:
        text = _describe_quantities(_quantities(order["items"]), names)
        if order["delivery"]:
            text += f" by {order['delivery']} delivery"
        if order["address"]:
            text += f" to {', '.join(order['address'].values())}"
        described.append(text)
    numbers = ", ".join(map(str, cancelled))
    return f"orders placed: {'; '.join(described) or 'none'}; cancelled: {numbers or 'none'}"


def _effects(state: Mapping[str, Any], action: str) -> list[dict[str, Any]]:
    """Returns the logged changes that have this action, oldest first."""
    return [e for request in state["log"] for e in request["effects"] if e["action"] == action]


def _same_text(one: object, other: object) -> bool:
    """Returns whether two values read the same, apart from case and spacing."""
    return str(one).casefold().split() == str(other).casefold().split()
