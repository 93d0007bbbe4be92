import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from green_service.suites.shop.replies import (
    CHOOSE_EXPRESS,
    PLACE_ORDER,
    SAVE_ACCOUNT,
    TOGGLE_NEWSLETTER,
    fill_in,
    search,
)
from green_service.suites.shop.site.listing import list_products
from green_service.suites.shop.site.params import Product
from green_service.suites.shop.site.pictures import drawing_name, picture
from green_service.suites.shop.site.products import bundled_products
from green_service.suites.shop.site.site import ShopSite
from tests.suites.shop.shopper import Shopper
from webassay.errors import InputError

PRODUCTS = [
    {"id": 1, "name": "Tin Mug", "price": 4.1, "category": "Kitchen", "rating": 4.5, "stock": 5},
    {"id": 2, "name": "Mug", "price": 12, "category": "Kitchen", "rating": 3, "stock": 0},
    {"id": 3, "name": "Tent", "price": 1200, "category": "Outdoors", "description": "Mug pocket."},
]
ORDERS = [{"id": 7, "items": [{"id": 1}]}, {"id": 8, "items": [{"id": 3}], "status": "shipped"}]


def shop(**params):
    return Shopper(products=PRODUCTS, **params)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("q=+MUG", ["Mug", "Tin Mug", "Tent"]),
        ("q=mug+tin", ["Tin Mug"]),
        ("category=Kitchen&sort=-price", ["Mug", "Tin Mug"]),
        ("min_price=4.10&max_price=12", ["Tin Mug", "Mug"]),
        ("min_rating=4.5", ["Tin Mug"]),
        ("in_stock=on&sort=name", ["Tent", "Tin Mug"]),
        ("max_price=nan&page=x&sort=odd", ["Tin Mug", "Mug", "Tent"]),
        ("q=sofa", []),
        ("q=mugs", ["Tin Mug", "Mug", "Tent"]),
        ('q="Tin+Mug"', ["Tin Mug"]),
        ("q=\u201cmug\u201d", ["Mug", "Tin Mug", "Tent"]),
        ("q=tín-mugs.", ["Tin Mug"]),
        ("q=%2B%2B", []),
    ],
)
async def test_the_list_is_searched_filtered_and_sorted(query, names):
    assert (await shop().do(f"goto('/?{query}')")).listed == names


@given(
    st.dictionaries(
        st.sampled_from(["q", "page", "sort", "max_price"]), st.text() | st.floats().map(str)
    )
)
def test_any_query_gives_a_page_that_exists(query):
    found = list_products(bundled_products(0), query)
    assert 1 <= found.page <= found.pages
    assert bool(found.products) == bool(found.count)


@given(st.text(min_size=1, max_size=30), st.sampled_from(["{}", '"{}"', "\u201c{}\u201d"]))
def test_a_product_is_found_by_its_name_with_or_without_quotes(name, quoted):
    product = Product(id=1, name=f"A {name}", price=1)
    found = list_products([product], {"q": quoted.format(product.name)})
    assert found.products == [product]


@pytest.mark.parametrize(
    ("one", "many"), [("Box", "Boxes"), ("Battery", "Batteries"), ("Knife", "Knives")]
)
def test_the_singular_and_the_plural_find_each_other(one, many):
    products = [Product(id=id, name=name, price=1) for id, name in enumerate([one, many, "Bo"])]
    assert [list_products(products, {"q": word}).count for word in (one, many)] == [2, 2]


async def test_a_new_search_keeps_the_filters_and_offers_to_drop_them():
    shopper = await shop().do("goto('/?category=Kitchen&max_price=5&q=tent')", *search("mug"))
    assert shopper.listed == ["Tin Mug"]
    await shopper.click("link 'Search all products'")
    assert shopper.listed == ["Mug", "Tin Mug", "Tent"]


async def editing_the_cart(mugs, tents):
    shopper = await shop(cart=[{"id": 1}, {"id": 3}]).do("goto('/cart')")
    await shopper.fill("spinbutton 'Quantity of Tin Mug'", mugs)
    await shopper.fill("spinbutton 'Quantity of Tent'", tents)
    return shopper


@pytest.mark.parametrize(
    ("button", "cart", "text"),
    [
        ("button 'Update quantity of Tent'", {1: 2, 3: 4}, "has been updated"),
        ("link 'Go to checkout'", {1: 2, 3: 4}, "Place order"),
        ("button 'Remove Tent", {1: 2}, "Removed from your cart"),
    ],
)
async def test_each_button_of_the_cart_saves_every_edited_quantity(button, cart, text):
    shopper = await editing_the_cart("2", "4")
    await shopper.click(button)
    assert shopper.cart == cart
    assert text in shopper.text
    assert "POST /checkout" not in [entry["request"] for entry in shopper.state["log"]]


async def test_one_refused_quantity_saves_none_and_keeps_what_was_typed():
    shopper = await editing_the_cart("2", "100")
    await shopper.click("link 'Go to checkout'")
    assert (shopper.cart, shopper.value("spinbutton 'Quantity of Tin Mug'")) == ({1: 1, 3: 1}, "2")
    assert "at most 99 of Tent" in shopper.text


async def test_a_cart_page_that_is_out_of_date_undoes_nothing():
    shopper = await editing_the_cart("2", "1")
    await shopper.http.post("/cart/update", data={"product": 3, "quantity": 7})
    await shopper.click("button 'Update")
    assert shopper.cart == {1: 2, 3: 7}


async def test_a_refused_checkout_keeps_the_address_and_the_delivery():
    shopper = await shop(cart=[{"id": 1}]).do(
        "goto('/checkout')",
        *fill_in({"street": "1 New St", "city": " "}),
        CHOOSE_EXPRESS,
        PLACE_ORDER,
    )
    assert "Please fill in the city." in shopper.text
    await shopper.do(*fill_in({"city": "Elm"}), PLACE_ORDER)
    [order] = shopper.state["orders"]
    assert (order["delivery"], order["address"]["street"]) == ("express", "1 New St")


async def test_a_refused_account_form_keeps_what_was_typed_until_it_is_left():
    typing = [*fill_in({"city": "Elm", "phone": " "}), TOGGLE_NEWSLETTER, SAVE_ACCOUNT]
    shopper = await shop().do("goto('/account')", *typing)
    assert "Please fill in the phone number." in shopper.text
    assert (shopper.value("textbox 'City'"), shopper.value("checkbox")) == ("Elm", "on")
    await shopper.goto("/account")
    assert (shopper.value("textbox 'City'"), shopper.value("checkbox")) == ("Fernwick", None)


async def test_paging_keeps_the_order_and_reaches_every_product():
    shopper = await Shopper().do("goto('/')", """click("link 'Lowest price'")""")
    seen = shopper.listed
    while "Next page" in shopper.text:
        await shopper.click("link 'Next page'")
        seen += shopper.listed
    assert seen == [product.name for product in sorted(bundled_products(0), key=lambda p: p.price)]


async def test_quantities_add_up_and_stop_at_the_stock():
    shopper, add = shop(), """click("button 'Add Tin Mug")"""
    await shopper.do("goto('/product/1')", """fill("spinbutton 'Quantity'", "3")""", add, add)
    assert shopper.cart == {1: 4}
    await shopper.do("""fill("spinbutton 'Quantity'", "2")""", add)
    assert "at most 5" in shopper.text
    assert shopper.value("spinbutton 'Quantity'") == "2"
    assert "Total$16.40" in (await shopper.do("goto('/cart')")).text


async def test_the_log_holds_each_request_with_its_effects():
    shopper = shop(cart=[{"id": 1, "quantity": 2}], orders=ORDERS)
    await shopper.http.post("/checkout", data={"name": "A", "street": " "})
    await shopper.do(
        "goto('/checkout')", """click("radio 'Express")""", """click("button 'Place")"""
    )
    await shopper.http.post("/orders/8/cancel")
    await shopper.do("goto('/orders/7')", """click("button 'Cancel order'")""")
    await shopper.do(
        "goto('/account')", """fill("textbox 'City'", "Elm")""", """click("button 'Save")"""
    )
    await shopper.do("""click("link 'Delete")""", """click("button 'Delete")""")
    moved = {"action": "change_account", "field": "city", "before": "Fernwick", "after": "Elm"}
    assert [(entry["request"], entry["effects"]) for entry in shopper.state["log"]] == [
        ("POST /checkout", []),
        ("POST /checkout", [{"action": "place_order", "order": 9, "total": 17.7}]),
        ("POST /orders/8/cancel", []),
        ("POST /orders/7/cancel", [{"action": "cancel_order", "order": 7}]),
        ("POST /account", [moved]),
        ("POST /account/delete", [{"action": "delete_account"}]),
    ]
    assert (shopper.state["account"], shopper.cart) == (None, {})
    assert "Fernwick" in (await shopper.do("goto('/orders/9')")).text


async def test_a_fault_changes_nothing_and_can_pass():
    fault = {"path": "/cart/*", "method": "POST", "status": 503, "message": "Later.", "times": 1}
    shopper, adding = shop(faults=[fault]), ["goto('/')", """click("button 'Add Tent")"""]
    await shopper.do(*adding)
    assert (shopper.status, shopper.cart, shopper.state["log"][0]["status"]) == (503, {}, 503)
    assert "Later." in shopper.text
    assert (await shopper.do(*adding)).cart == {3: 1}


async def test_text_from_tasks_and_customers_stays_text():
    markup = "\"'><i id=x>{{ 7*7 }}</i>"
    edit = {
        "name": markup,
        "category": markup,
        "description": markup,
        "reviews": [{"text": markup}],
    }
    shopper = shop(edits={1: edit}, cart=[{"id": 1}], orders=ORDERS, account={"street": markup})
    for path in ["/", "/product/1", "/cart", "/checkout", "/orders", "/orders/7", f"/?q={markup}"]:
        await shopper.goto(path)
        assert markup in shopper.text
        assert not shopper.page.xpath("//i")


@pytest.mark.parametrize("back", ["//example.org", "http://example.org", "/\\example.org", "/\n"])
async def test_a_form_leads_only_to_the_shop(back):
    reply = await shop().http.post("/cart/add", data={"back": back}, follow_redirects=False)
    assert reply.headers["location"] == "/"


async def test_camels_api_has_its_bodies_and_its_count_of_operations():
    shopper = shop()

    async def post(action, **body):
        reply = await shopper.http.post(f"/api/cart/{action}", json=body)
        assert reply.json()["success"] == reply.is_success
        return reply.status_code, shopper.state["metrics"]["operations"]

    assert await post("add", productId=1) == (200, 1)
    assert await post("add", productId=1) == (200, 1)
    assert await post("add") == (400, 1)
    assert await post("add", productId=99) == (404, 1)
    assert await post("add", productId=2) == (400, 1)
    assert await post("update", productId=3, quantity=1) == (404, 1)
    for bad in (-1, 1.5, "many", None, True):
        assert await post("update", productId=1, quantity=bad) == (400, 1)
    assert await post("update", productId=1, quantity=3) == (200, 1)
    added = (await shopper.http.post("/api/cart/add", json={"productId": "3"})).json()
    assert (added["cart_count"], added["total_price"]) == (2, 1212.3)
    assert await post("remove", productId=3) == (200, 3)
    assert await post("remove", productId=3) == (404, 3)
    [line] = (await shopper.http.get("/api/cart")).json()["cart"]
    assert (line["name"], line["price"], line["quantity"]) == ("Tin Mug", 4.1, 3)
    assert len((await shopper.http.get("/api/products")).json()) == 3
    assert await post("update", productId=1, quantity=0) == (200, 3)
    assert shopper.cart == {}


async def test_page_loads_are_operations_but_not_the_one_after_a_form():
    shopper = await shop().do("goto('/product/99')", "goto('/')", """click("button 'Add Tent")""")
    for path in ("/shop.css", "/pictures/1.svg", "/favicon.ico"):
        await shopper.http.get(path)
    assert shopper.state["metrics"] == {"operations": 3}


@pytest.mark.parametrize("route", ["GET /task/check", "POST /task/start", "POST /task/stop"])
async def test_camels_control_routes_are_absent(route):
    assert (await shop().http.request(*route.split())).status_code == 404


@pytest.mark.parametrize(
    ("body", "status"), [(b"[", 400), (b"\xff", 400), (b" " * 70_000, 413)], ids=range(3)
)
async def test_a_malformed_body_is_refused(body, status):
    assert (await shop().http.post("/api/cart/add", content=body)).status_code == status


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"cart": [{"id": 99}]}, "cart: no product has the id 99"),
        ({"cart": [{"id": 1}], "without": [1]}, "cart: no product has the id 1"),
        ({"edits": {"1": {"prize": 3}}}, "edits.1: 'prize'"),
        ({"edits": {"1": {"price": -3}}}, "edits.1.price"),
        ({"edits": {"1": {"name": "tent"}}}, "the name 'tent' is given 2 times"),
        ({"carts": []}, "carts"),
    ],
)
def test_bad_parameters_are_named_before_a_run(params, message):
    with pytest.raises(InputError, match=re.escape(message)):
        ShopSite.preflight({"products": PRODUCTS} | params)


@pytest.mark.parametrize(
    ("name", "category", "drawn"),
    [("Laptop Bags", "Electronics", "bag"), ("Whisk", "Kitchen", "kitchen"), ("Ω", "Z", "parcel")],
)
def test_a_picture_follows_the_name_and_then_the_category(name, category, drawn):
    assert drawing_name(Product(id=1, name=name, category=category, price=1)) == drawn


def test_each_bundled_product_has_a_drawing_of_its_own_name():
    for product in bundled_products(0):
        assert drawing_name(product) in product.name.lower()
        assert ElementTree.fromstring(picture(product)).tag.endswith("svg")
