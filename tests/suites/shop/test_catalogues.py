import csv
import io
import json
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from green_service.suites.shop.catalogues import read_catalogue
from green_service.suites.shop.numerals import read_number
from webassay.errors import InputError

PLAIN = 'id,name,price,rating\n4,Café table,1200.50,4.5\n9,"Mug, tin",3,\n'
AS_JSON = [
    {"id": 4, "name": "Café table", "price": 1200.5, "rating": 4.5},
    {"id": "9", "name": "Mug, tin", "price": "$3.00", "rating": None},
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalogues")

    def read(content, suffix=".csv"):
        path = folder / f"products{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_catalogue(path)

    return read


@pytest.mark.parametrize(
    ("content", "suffix"),
    [
        (PLAIN, ".csv"),
        (PLAIN.replace("1200.50", "1.20050E+03"), ".csv"),
        (PLAIN.replace("\n", "\r\n").encode("utf-8-sig"), ".csv"),
        (PLAIN.encode("utf-16"), ".CSV"),
        ("sep=;\nID;Name;Price;Rating\n4;Café table;1.200,50;4,5\n;;;\n9;Mug, tin;3;n/a\n", ".csv"),
        (
            "Spring\n\nid\tTitle\tUnit_Price\tstars\n4\tCafé  table\t1 200.5\t4.5\n9\tMug, tin\t3",
            ".tsv",
        ),
        (json.dumps(AS_JSON), ".json"),
        (json.dumps({"products": AS_JSON}).encode("utf-16"), ".json"),
        ("\n".join(map(json.dumps, AS_JSON)), ".jsonl"),
    ],
)
def test_a_catalogue_reads_the_same_however_it_was_saved(read, content, suffix):
    assert [(p.id, p.name, p.price, p.rating) for p in read(content, suffix).products] == [
        (4, "Café table", Decimal("1200.5"), 4.5),
        (9, "Mug, tin", 3, None),
    ]


def test_a_category_is_one_in_any_case(read):
    products = read("name,price,category\nMug,3,Kitchen\nPan,4,KITCHEN\n").products
    assert {product.category for product in products} == {"Kitchen"}


def test_other_values_settle_a_separator_and_prices_give_the_currency(read):
    catalogue = read("name;price\nSofa;1.200 €\nMug;3,50 €\n")
    assert (catalogue.products[0].price, catalogue.currency) == (1200, "€")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name;price\nMug;3\nSofa;1.200\n", "line 3: the price '1.200' could mean 1.200 or 1200"),
        ("name,price\nMug,3,50\n", "line 2: this row cannot be read: it has too many cells"),
        ('name,price\n"Mug,3\nPan,4\n', "line 2: this row cannot be read"),
        ("name,price\nMug,-3\n", "line 2: the price '-3' is not a number"),
        ("name,price\nMug,\n", "line 2: price: Field required"),
        ("name,price,rating\nMug,3,7\n", "line 2: rating"),
        ("name,price\nMug,3\n\nMUG,4\n", "line 4: line 2 has the same name"),
        ("name,price\nMug,$3\nPan,€4\n", "prices in $ at line 2 and € at line 3"),
        ("name,price\nMug,3\nTotal,3\n", "line 3: this looks like a row of totals"),
        ("Mug,3\n", "no line of headings"),
        ("name,price\n", "must list from 1"),
        ("name,price\nCafé,3\n".encode("cp1252"), "line 2: this is not UTF-8"),
    ],
)
def test_a_doubtful_catalogue_is_refused_with_its_line(read, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content)


prices = st.decimals(0, 99_999_999, places=2)


@given(
    prices, st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]), st.sampled_from([None, ".", ","])
)
def test_a_price_with_cents_is_never_misread(price, marks, hint):
    assert read_number(f"{price:,.2f}".translate(str.maketrans(",.", marks)), hint) == price


@given(
    st.dictionaries(st.from_regex(r'x[a-c,;"|é]{0,8}', fullmatch=True), prices, min_size=1),
    st.sampled_from(",;\t|"),
)
def test_any_table_that_a_spreadsheet_writes_is_read_back(read, products, delimiter):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("name", "price"), *products.items()])
    assert {p.name: p.price for p in read(table.getvalue()).products} == products


@given(
    st.text('0123456789,.;"\n $e-'),
    st.recursive(st.none() | st.floats() | st.integers() | st.text(), st.lists),
)
def test_nothing_but_a_message_comes_of_nonsense(read, text, value):
    entry = json.dumps({"name": "Mug", "price": value, "stock": value, "id": value})
    for content, suffix in [(f"name,price\nMug,{text}", ".csv"), (entry, ".json")]:
        try:
            assert read(content, suffix).products[0].price >= 0
        except InputError as error:
            assert "products" in str(error)
