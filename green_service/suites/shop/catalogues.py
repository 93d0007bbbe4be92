"""Reads a user's product catalogue from a CSV, JSON or YAML file, for `webassay generate`."""

import csv
import io
import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from green_service.suites.shop.numerals import currency_in, decimal_mark, read_number
from green_service.suites.shop.site.params import MAX_PRODUCTS, Product, ShopParams
from green_service.tasks.documents import read_document, read_text
from webassay.errors import InputError, explain
from webassay.text import clip

Row = dict[str, Any]

_HEADINGS = {field: field for field in Product.model_fields} | {
    "product id": "id",
    "product": "name",
    "product name": "name",
    "title": "name",
    "unit price": "price",
    "department": "category",
    "stars": "rating",
}
_NUMBERS = ("price", "rating", "stock")
_BLANKS = ("", "-", "n/a", "na", "null", "none", "nan")
_NOISE = Decimal("0.00001")
"""A spreadsheet may write 19.99 as 19.989999999999998."""


def read_catalogue(path: Path) -> ShopParams:
    """Returns the parameters of a shop that sells the file's products, or raises InputError."""
    is_table = path.suffix.lower() in (".csv", ".tsv", ".txt")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path} is a workbook. Save its products as CSV.")
    rows = _table_rows(path) if is_table else _document_rows(path)
    if not 0 < len(rows) <= MAX_PRODUCTS:
        raise InputError(f"{path} must list from 1 to {MAX_PRODUCTS} products.")
    mark = decimal_mark(
        row[field] for row in rows.values() for field in _NUMBERS if isinstance(row.get(field), str)
    )
    # Tasks name products by number, so codes such as "A-17" give way to the rows' positions.
    has_ids = all(str(row.get("id")).isdecimal() for row in rows.values())
    products = {}
    for position, (place, row) in enumerate(rows.items(), start=1):
        try:
            products[place] = _read_product(row if has_ids else row | {"id": position}, mark)
        except ValueError as error:
            raise InputError(f"{path}, {place}: {explain(error)}.") from None
    _refuse_repeats(path, products)
    return ShopParams(
        products=_unify_category_case(products.values()), currency=_currency(path, rows)
    )


def _read_product(row: Row, mark: str | None) -> Product:
    """Returns a row's product, reading its numbers with the decimal mark. Raises ValueError."""
    fields = dict(row)
    if str(row.get("name")).casefold().rstrip(":") in ("total", "totals", "sum", "grand total"):
        raise ValueError("this looks like a row of totals, not a product. Delete it")
    for field in _NUMBERS:
        value = row.get(field)
        if isinstance(value, str) and value.casefold() in _BLANKS:
            del fields[field]
        elif isinstance(value, str):
            try:
                fields[field] = _without_float_noise(read_number(value, mark))
            except ValueError as problem:
                raise ValueError(f"the {field} {clip(value, 60)!r} {problem}") from None
        elif isinstance(value, float) and abs(value) < 1e15:
            fields[field] = _without_float_noise(Decimal(str(value)))
    return Product.model_validate(fields)


def _without_float_noise(number: Decimal) -> Decimal:
    cents = round(number, 2)
    return cents if abs(cents - number) < _NOISE else number


def _field_of(heading: object) -> str | None:
    """Returns the field that a heading names, if any. `Unit_Price (EUR)` names the price."""
    words = str(heading).partition("(")[0].casefold()
    return _HEADINGS.get(" ".join(re.findall(r"[^\W_]+", words)))


def _read_row(cells: Iterable[tuple[object, Any]]) -> Row:
    """Returns the known fields among pairs of a heading and a cell, and the price's currency."""
    row: Row = {}
    # A column with the field's own name comes last, and so wins over one with another of its names.
    for heading, cell in sorted(
        cells, key=lambda pair: str(pair[0]).casefold() == _field_of(pair[0])
    ):
        value = cell.strip() if isinstance(cell, str) else cell
        field = _field_of(heading)
        if field and value not in (None, ""):
            row[field] = value
            if field == "price":
                row["currency"] = currency_in(f"{value} {heading}")
    return row


def _document_rows(path: Path) -> dict[str, Row]:
    """Returns a document's rows, each under the name that an error message gives it."""
    document = read_document(path)
    listed = document.get("products", [document]) if isinstance(document, dict) else document
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        raise InputError(f"{path} must hold a list of products, each with a name and a price.")
    entries = enumerate(listed[: MAX_PRODUCTS + 1], start=1)
    return {f"product {number}": _read_row(entry.items()) for number, entry in entries}


def _table_rows(path: Path) -> dict[str, Row]:
    """Returns a table's rows, each under the name that an error message gives it."""
    text = read_text(path)
    delimiter, heading_line, headings = _find_headings(path, text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: dict[str, Row] = {}
    line = 1
    try:
        for cells in reader:
            if line > heading_line and "".join(cells).strip() and len(rows) <= MAX_PRODUCTS:
                if "".join(cells[len(headings) :]).strip():
                    raise csv.Error(
                        f"it has too many cells. Quote a value that holds {delimiter!r}"
                    )
                rows[f"line {line}"] = _read_row(zip(headings, cells, strict=False))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: this row cannot be read: {error}.") from None
    return rows


def _find_headings(path: Path, text: str) -> tuple[str, int, list[str]]:
    """Returns the delimiter, and the number and cells of the first line that names the columns."""
    for number, line in enumerate(islice(io.StringIO(text), 50), start=1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            if {"name", "price"} <= set(map(_field_of, cells)):
                known = [cell.strip().casefold() for cell in cells if _field_of(cell)]
                if len(set(known)) < len(known):
                    raise InputError(f"{path}, line {number}: two columns have the same heading.")
                return delimiter, number, cells
    raise InputError(
        f"{path} has no line of headings with 'name' and 'price'. "
        "It may also have id, category, rating, description and stock."
    )


def _refuse_repeats(path: Path, products: dict[str, Product]) -> None:
    seen: dict[tuple[str, object], str] = {}
    for place, product in products.items():
        for field, value in (("id", product.id), ("name", product.name.casefold())):
            first = seen.setdefault((field, value), place)
            if first != place:
                raise InputError(
                    f"{path}, {place}: {first} has the same {field}. "
                    "A task must be able to tell products apart, so change one."
                )


def _unify_category_case(products: Iterable[Product]) -> list[Product]:
    """Returns the products, with each category spelt as it is where it first appears.

    A goal about "Kitchen" would be unfair if "kitchen" were another category.
    """
    first: dict[str, str] = {}
    return [
        p.model_copy(update={"category": first.setdefault(p.category.casefold(), p.category)})
        for p in products
    ]


def _currency(path: Path, rows: dict[str, Row]) -> str:
    named = {row["currency"]: place for place, row in rows.items() if row["currency"]}
    if len(named) > 1:
        mixed = " and ".join(f"{currency} at {place}" for currency, place in named.items())
        raise InputError(f"{path} has prices in {mixed}. Use one currency.")
    return next(iter(named), "$")
