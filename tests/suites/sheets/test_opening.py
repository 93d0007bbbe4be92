"""Where a workbook comes from, and the ones that are refused."""

import base64
import io
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from green_service.suites.sheets.site.site import SheetSite
from tests.suites.sheets.workbooks import xlsx
from tests.support.http import Response, site
from webassay.errors import InputError

SMALL = xlsx({"Data": [["kept"]]})


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as z:
        for name, content in files.items():
            z.writestr(name, content)
    return file.getvalue()


def test_a_file_is_calculated_across_sheets_and_shown_in_its_formats(tmp_path):
    content = xlsx(
        {
            "Raw data": [[date(2024, 1, 12), 24000], ["007", 643.021]],
            "ANSWER": [["=SUM('Raw data'!B1:B2)", "=VLOOKUP(\"007\",'Raw data'!A:B,2,FALSE)"]],
        },
        {("Raw data", "A1"): "m/d/yyyy", ("ANSWER", "A1"): "#,##0.00"},
    )
    (path := tmp_path / "book.xlsx").write_bytes(content)
    state = SheetSite({"xlsx": str(path)}).state()
    assert state["current"] == "Raw data"
    assert state["sheets"] == {
        "Raw data": {"A1": "1/12/2024", "B1": "24000", "A2": "007", "B2": "643.021"},
        "ANSWER": {"A1": "24,643.02", "B1": "643.021"},
    }
    assert SheetSite({"xlsx_base64": base64.encodebytes(content).decode()}).state() == state


def test_dates_that_count_from_1904_show_as_they_do_in_excel():
    cells = [
        (date(2025, 3, 7), "yyyy-mm-dd", "2025-03-07"),
        (datetime(2025, 3, 7, 12), "m/d/yyyy h:mm", "3/7/2025 12:00"),
        (date(2025, 3, 7), "mmmm", "March"),
        ("=A1+1", "yyyy-mm-dd", "2025-03-08"),
        ("=A1-DATE(2025,3,1)", "0", "6"),
        (time(6), "h:mm", "6:00"),
        ("=F1*24", "0", "6"),
        (timedelta(hours=30), "[h]:mm", "30:00"),
        ("=H1*24", "0", "30"),
        (3, '0" days"', "3 days"),
    ]
    workbook = openpyxl.Workbook()
    workbook.epoch = CALENDAR_MAC_1904
    for column, (value, code, _) in enumerate(cells, 1):
        workbook.active.cell(1, column, value).number_format = code
    workbook.save(file := io.BytesIO())
    site = SheetSite({"xlsx_base64": base64.b64encode(file.getvalue()).decode()})
    assert list(site.state()["sheets"]["Sheet"].values()) == [shown for _, _, shown in cells]


def test_rows_in_a_task_may_name_later_sheets():
    sheets = {"Sheet2": [["=Sheet1!A1*2", None, True]], "Sheet1": [[21, date(2025, 3, 7)]]}
    state = SheetSite({"sheets": sheets, "formats": {"Sheet2": {"A1": "0.0"}}}).state()
    assert state["sheets"] == {
        "Sheet2": {"A1": "42.0", "C1": "TRUE"},
        "Sheet1": {"A1": "21", "B1": "2025-03-07"},
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"name,price\n", "not an .xlsx file"),
        (lambda: SMALL[:-200], "not an .xlsx file"),
        (lambda: zipped({"word/document.xml": ""}), "not an .xlsx file"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "an .xls file or has a password"),
        (lambda: bytes(10_000_001), "over 10,000,000 bytes"),
        (lambda: zipped({"xl/workbook.xml": bytes(100_000_001)}), "when unzipped"),
        (lambda: zipped({"xl/workbook.xml": "<not-closed"}), "cannot be opened"),
    ],
)
def test_preflight_names_the_file_and_what_is_wrong_with_it(tmp_path, content, cause):
    (path := tmp_path / "book.xlsx").write_bytes(content())
    with pytest.raises(InputError, match=cause) as refusal:
        SheetSite.preflight({"xlsx": str(path)})
    assert str(path) in str(refusal.value)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"xlsx": "/no/such/book.xlsx"}, "no such file"),
        ({"xlsx": "file:///no/such/book.xlsx"}, "only whole http"),
        ({"xlsx_base64": "not base64!"}, "not valid base64"),
        ({"xlsx": "/book.xlsx", "sheets": {"A": []}}, "only one of"),
        ({"sheets": {"A": [["=SEQUENCE(2001,100)"]]}}, "at most 200,000 filled cells"),
        ({"shets": {}}, "shets"),
        ({"sheets": {"a/b": []}}, "a/b"),
        ({"sheets": {"A": []}, "formats": {"B": {"A1": "0"}}}, "the sheet 'B'"),
        ({"sheets": {"A": []}, "formats": {"A": {"first": "0"}}}, "not a cell or a range"),
    ],
)
def test_preflight_refuses_parameters_that_cannot_work(params, cause):
    with pytest.raises(InputError, match=cause):
        SheetSite.preflight(params)


def test_an_address_is_fetched_once_and_not_by_preflight():
    moved = Response(status=302, headers={"Location": "/book.xlsx"})
    with site({"/once": moved, "/book.xlsx": SMALL}) as server, ThreadPoolExecutor(3) as threads:
        params = {"xlsx": f"{server.url}/once".replace("127.0.0.1", "localhost")}
        SheetSite.preflight(params)
        assert not server.requests
        for opened in threads.map(SheetSite, [params] * 3):
            assert opened.state()["sheets"] == {"Data": {"A1": "kept"}}
        assert [request.path for request in server.requests] == ["/once", "/book.xlsx"]
        assert server.requests[0].headers["Host"] == f"localhost:{server.server_port}"


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/missing", "HTTP 404"),
        ("/sign-in", "not an .xlsx file"),
        ("/endless", "over 10,000,000 bytes"),
        ("/loop", "redirects more than"),
        ("/inward", "redirects to a private one"),
    ],
)
def test_a_failed_download_says_why_without_the_query(path, cause):
    with site({"/": SMALL}) as private:
        pages = {
            "/sign-in": "<h1>Sign in</h1>",
            "/endless": Response(iter(lambda: bytes(2**20), None)),
            "/loop": Response(status=302, headers={"Location": "/loop"}),
            "/inward": Response(status=302, headers={"Location": private.url}),
        }
        with site(pages) as server, pytest.raises(InputError, match=cause) as refusal:
            SheetSite({"xlsx": f"{server.url}{path}?signature=SECRET"})
        assert "SECRET" not in str(refusal.value)
        assert not private.requests


def test_without_ironcalc_tasks_load_and_preflight_names_the_cure():
    script = """
import sys
sys.modules["ironcalc"] = None
from green_service.tasks.suite import suite_named
sheets = suite_named("sheets")
sheets.draw(sheets.tasks({})[0], 0)
assert not {"starlette", "jinja2"} & set(sys.modules)
from green_service.sites import site_class
site_class("sheet").preflight({})
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.strip().endswith("install ironcalc==0.9.1"), done.stderr
