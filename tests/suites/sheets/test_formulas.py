"""The rewriting of references, against openpyxl's and against what the formulas calculate."""

from hypothesis import given
from hypothesis import strategies as st
from ironcalc import UserModel, quote_name
from openpyxl.formula.translate import Translator
from openpyxl.utils import get_column_letter

from green_service.suites.sheets.site.engine.cells import Area
from green_service.suites.sheets.site.engine.formulas import copied
from green_service.suites.sheets.site.engine.pasting import move_cells

marks = st.sampled_from(["", "$"])
rows = st.builds("{}{}".format, marks, st.integers(10, 9999))
columns = st.builds("{}{}".format, marks, st.integers(10, 999).map(get_column_letter))
cells = st.builds("{}{}".format, columns, rows)
ranges = st.one_of(cells, *(st.builds("{}:{}".format, end, end) for end in (cells, rows, columns)))
sheet_names = st.text("aB1 'é-", min_size=1, max_size=4).filter(lambda n: n.strip(" '") == n)
prefixes = st.just("") | sheet_names.map(lambda name: f"{quote_name(name)}!")
steps = st.integers(-9, 9)


@given(prefixes, ranges, steps, steps)
def test_a_copied_reference_moves_as_in_openpyxl(prefix, reference, down, across):
    moved = Translator(f"={reference}", "J10").translate_formula(row_delta=down, col_delta=across)
    kept = f'=LOG10(1E5)&"{reference}"&Table1[{reference}]&ZZZ1&Tax_B2&'
    assert copied(f"{kept}SUM({prefix}{reference})", down, across) == (
        f"{kept}SUM({prefix}{moved[1:]})"
    )


@given(st.text("AB19$:!'\"[]( "))
def test_any_text_can_be_copied(text):
    assert copied(f"={text}", 1, 1).startswith("=")


def test_a_reference_that_is_copied_off_the_sheet_breaks():
    assert copied("=A2+Data!B1:B5+$A$1", -1, 0) == "=A1+#REF!+$A$1"


@given(sheet_names, st.integers(1, 3), st.integers(1, 3), st.integers(0, 1), st.integers(5, 9))
def test_moving_cells_changes_no_result(name, first, second, to_sheet, to_row):
    model = UserModel("Book")
    model.new_sheet()
    model.rename_sheet(0, name)
    for row, text in enumerate(["7", "=A1*2", "=$A$2+A1"], 1):
        model.set_user_input(0, row, 1, text)
    model.set_user_input(1, 1, 3, f"={quote_name(name)}!A3*10")
    model.set_selected_sheet(to_sheet)
    source = Area(min(first, second), 1, max(first, second), 1)
    moved = move_cells(model, 0, source, Area(to_row, 2, to_row, 2))
    moved.evaluate()
    assert (moved.get_cell_value(1, 1, 3), moved.get_cell_value(0, first, 1)) == (210, None)
