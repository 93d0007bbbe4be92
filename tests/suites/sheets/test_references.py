from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils import get_column_letter, quote_sheetname

from green_service.suites.sheets.checks import split_reference
from green_service.suites.sheets.site.engine.cells import LAST_COLUMN, LAST_ROW, MAX_CELLS
from green_service.suites.sheets.site.engine.entering import bound_columns
from green_service.suites.sheets.site.references import parse_area

rows, columns = st.integers(1, LAST_ROW), st.integers(1, LAST_COLUMN)


@given(rows, columns, st.integers(0, 300), st.integers(0, 300))
def test_a_range_reads_the_same_from_either_corner(bottom, right, height, width):
    top, left = max(1, bottom - height), max(1, right - width)
    one, other = f"{get_column_letter(left)}{bottom}", f"${get_column_letter(right)}${top}"
    assert parse_area(f"{one}:{other}") == (top, left, bottom, right)
    assert parse_area(f"{other}:{one}".lower()) == (top, left, bottom, right)


@given(st.text() | st.from_regex(r"[A-Z]{1,4}\d{1,8}(:[A-Z]{1,4}\d{1,8})?", fullmatch=True))
def test_any_text_is_refused_or_is_a_bounded_part_of_the_sheet(text):
    with suppress(ValueError):
        top, left, bottom, right = parse_area(text)
        assert 1 <= top <= bottom <= LAST_ROW
        assert 1 <= left <= right <= LAST_COLUMN
        assert (bottom - top + 1) * (right - left + 1) <= MAX_CELLS


@given(st.text("aZ 1!'é", min_size=1), rows, columns)
def test_a_quoted_tab_name_comes_back_whole(tab, row, column):
    cell = f"{get_column_letter(column)}{row}"
    assert split_reference(f"{quote_sheetname(tab)}!{cell.lower()}") == (tab, cell)


@given(st.text("AB:$ !,("), columns, columns)
def test_only_whole_columns_are_bounded(text, one, other):
    left, right = get_column_letter(one), get_column_letter(other)
    kept = f"""="{text}"&SUM('{text}'!{left}1:{right}9,2:3,Table[{text}],"""
    assert bound_columns(f"{kept}Data!${left}:{right})", 7) == f"{kept}Data!${left}$1:{right}$7)"
