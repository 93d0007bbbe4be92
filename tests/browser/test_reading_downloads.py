"""The names of downloads, and `read_download`."""

import asyncio
import io
import json
import zlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from green_service.agents.scripted import ScriptedAgent, follow
from green_service.browser.downloads.decoding import decode
from green_service.browser.downloads.reading import MOST_CHARACTERS, PART_CHARACTERS
from green_service.browser.engine.tabs import MAX_DOWNLOAD_BYTES
from tests.support.episodes import page_task, playing, scored, task_from
from tests.support.http import Response, site
from webassay.errors import ActionError


def names(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def pdf(*texts, password=None, repeats=1):
    """A PDF with a page for each text, which is drawn `repeats` times."""
    writer = PdfWriter()
    font = names(
        Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica")
    )
    for text in texts:
        page = writer.add_blank_page(300, 300)
        page[NameObject("/Resources")] = names(Font=names(F=font))
        content = StreamObject()
        content.set_data(
            zlib.compress(f"BT /F 12 Tf 20 200 Td ({text}) Tj ET\n".encode() * repeats)
        )
        content[NameObject("/Filter")] = NameObject("/FlateDecode")
        page[NameObject("/Contents")] = writer._add_object(content)
    if password is not None:
        writer.encrypt(password, "owner's password", algorithm="AES-128")
    file = io.BytesIO()
    writer.write(file)
    return file.getvalue()


def serving_files(files):
    pages = {
        f"/{name}": Response(
            body,
            headers={
                "Content-Disposition": "attachment",
                "Content-Type": "application/octet-stream",
            },
        )
        for name, body in files.items()
    }
    return site({"/": "<p>Files</p>"} | pages)


async def arrivals(hand, count=1):
    """The names of the next downloads. On a busy machine, one may show only at a later step."""
    assert not hand.error
    names = list(hand.result.downloads)
    for _ in range(60):
        if len(names) < count:
            names += (await hand.do("noop(500)")).downloads
    return names


async def fetch_and_read(hand, url, name):
    await hand.do(f"goto('{url}/{name}')")
    [name] = await arrivals(hand)
    return (await hand.do(f"read_download('{name}')")).download_text


async def test_a_download_keeps_its_name_and_a_pdf_is_one(pool):
    disposition = "attachment; filename*=UTF-8''r%C3%A4kning%20%E8%A1%A8.csv"
    pages = {
        "/": """<a href=/header>Header</a> <a href=/bill.pdf>Bill</a> <a id=blob download=räkning.csv>Blob</a>
            <script>blob.href = URL.createObjectURL(new Blob(['a,b']))</script>""",
        "/header": Response("c,d", headers={"Content-Disposition": disposition}),
        "/bill.pdf": Response(pdf("Due"), headers={"Content-Type": "application/pdf"}),
        "/nothing": Response(status=204),
    }
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            for link, name in [
                ("Blob", "räkning.csv"),
                ("Header", "räkning 表.csv"),
                ("Bill", "bill.pdf"),
            ]:
                await hand.click(f"link '{link}")
                assert await arrivals(hand) == [name]
            await hand.do(f"goto('{server.url}/bill.pdf')")
            assert await arrivals(hand) == ["bill (1).pdf"]
            await hand.do(f"goto('{server.url}/nothing')")
            assert hand.error


async def test_text_csv_and_pdf_are_read_and_other_files_say_why_not(pool):
    readable = {
        "a.csv": ("vara,pris\r\nräka,12\r\n".encode("utf-8-sig"), "vara,pris\nräka,12\n"),
        "excel.csv": ("PIN\thunter2-4711\r\n".encode("utf-16"), "PIN\tx_pin\n"),
        "quoted.csv": (b'key,"k7""q9"', 'key,"x_key"'),
        "empty.txt": (b"", ""),
        "unprintable.pdf": (pdf("Total 42", password=""), "[page 1]\nTotal 42\n"),
        "mixed.pdf": (
            pdf("", "Signed"),
            "[page 1]\n[This page holds no text, and may be a scan.]\n[page 2]\nSigned\n",
        ),
        "b.pdf": (pdf("Total 42", "PIN hunter2-4711"), "[page 1]\nTotal 42\n[page 2]\nPIN x_pin\n"),
    }
    unreadable = {
        "c.zip": (b"PK\x03\x04\x00\x00", "not text, CSV or PDF"),
        "huge.txt": (b"." * (MAX_DOWNLOAD_BYTES + 1), "over 50 MB"),
        "locked.pdf": (pdf("Total", password="open sesame"), "it is encrypted"),
        "scan.pdf": (pdf(""), "it holds no text"),
        "torn.pdf": (pdf("Total")[:100], "it is damaged"),
    }
    files = {name: body for name, (body, _) in (readable | unreadable).items()}
    with serving_files(files) as server:
        task = task_from(start_url=server.url, secrets={"x_pin": "hunter2-4711", "x_key": 'k7"q9'})
        async with playing(pool, task) as hand:
            for name, (_, text) in readable.items():
                assert (await fetch_and_read(hand, server.url, name)).text == text
            for name, (_, problem) in unreadable.items():
                assert await fetch_and_read(hand, server.url, name) is None
                assert problem in hand.error
            await hand.do("read_download('../a.csv')")
            assert "No download is named '../a.csv'. There are: 'a.csv', " in hand.error


async def test_a_long_file_comes_in_parts_up_to_a_cap_and_no_cut_shows_a_secret(pool):
    rows = "".join(f"row {number}\n" for number in range(2000))
    across = "." * (PART_CHARACTERS - 3) + "hunter2-4711" + "." * MOST_CHARACTERS
    with serving_files({"rows.txt": rows, "long.txt": across}) as server:
        task = task_from(start_url=server.url, secrets={"x_pin": "hunter2-4711"})
        async with playing(pool, task) as hand:
            first = await fetch_and_read(hand, server.url, "rows.txt")
            second = (await hand.do("read_download('rows.txt', 2)")).download_text
            assert (first.parts, first.text + second.text) == (2, rows)
            assert second.text.startswith("row ")
            for part in (0, 3):
                await hand.do(f"read_download('rows.txt', part={part})")
                assert "has 2 parts, counted from 1" in hand.error

            first = await fetch_and_read(hand, server.url, "long.txt")
            assert first.text.endswith("..x_p")
            last = (await hand.do(f"read_download('long.txt', {first.parts})")).download_text
            assert "[cut: only the first 500000 characters" in last.text


async def test_two_downloads_of_one_name_can_both_be_read(pool):
    page = """<a hidden id=one download=a.csv href='data:text/csv,May'></a>
        <a hidden id=two download=a.csv href='data:text/csv,June'></a>
        <button onclick='one.click(); two.click()'>Export</button>"""
    async with playing(pool, page_task(page)) as hand:
        await hand.click("button")
        names = await arrivals(hand, 2)
        assert sorted(names) == ["a (1).csv", "a.csv"]
        texts = {(await hand.do(f"read_download('{name}')")).download_text.text for name in names}
        assert texts == {"May", "June"}


async def play_a_download(pool, out, task_fields, settings):
    """Each observation of an agent that downloads a file, and tries to read it once it has come."""

    def script(_, observation):
        sent.append(observation)
        if observation.step == 0:
            return follow(["click('link')"], observation)
        if not observation.downloads:
            return "noop(500)"
        return next(last_replies)

    sent = []
    last_replies = iter(["read_download('a.csv')", "noop(0)", "finish()"])
    task = page_task("<a download=a.csv href='data:text/csv,total,42'>Get</a>", **task_fields)
    await scored(pool, [task], out, ScriptedAgent("a", script), **settings)
    return sent


@pytest.mark.parametrize(
    ("task_fields", "settings", "is_offered"),
    [
        ({}, {}, True),
        ({}, {"engine": "browsergym"}, False),
        ({}, {"actions": ["bid", "nav"]}, False),
        ({"actions": ["bid"]}, {}, False),
        ({"actions": ["bid", "download"]}, {"engine": "browsergym"}, True),
    ],
)
async def test_a_download_adds_the_action_to_no_list_that_did_not_ask_for_it(
    pool, tmp_path, task_fields, settings, is_offered
):
    first, *_, downloaded, after_reading, _ = await play_a_download(
        pool, tmp_path, task_fields, settings
    )
    added = set(downloaded.actions) - set(first.actions)
    assert added == ({"read_download"} if is_offered else set())
    assert bool(after_reading.download_text) == is_offered


async def test_what_was_read_is_sent_once_and_recorded(pool, tmp_path):
    *_, after_reading, later = await play_a_download(pool, tmp_path, {}, {})
    [file] = tmp_path.rglob("steps.jsonl")
    *_, reading, following, _ = [json.loads(line) for line in file.read_text().splitlines()]
    read = {"name": "a.csv", "part": 1, "parts": 1, "text": "total,42"}
    assert after_reading.model_dump()["download_text"] == reading["download_text"] == read
    assert "download_text" not in later.model_dump()
    [text] = tmp_path.glob(f"*/{following['sent']}")
    assert "'a.csv', part 1 of 1. It is shown only now.\ntotal,42" in text.read_text()


@pytest.mark.sweep
async def test_a_pdf_that_takes_for_ever_holds_up_no_other_episode(new_pool):
    neighbours_task = page_task("<button onclick='this.textContent++'>0</button>")
    with serving_files({"slow.pdf": pdf(*[""] * 100, repeats=100_000)}) as server:
        async with (
            playing(new_pool, task_from(start_url=server.url), timeout=5) as hand,
            playing(new_pool, neighbours_task) as neighbour,
        ):
            await hand.do(f"goto('{server.url}/slow.pdf')")
            reading = asyncio.ensure_future(hand.do("read_download('slow.pdf')"))
            for _ in range(3):
                await neighbour.click("button")
            assert "button '3'" in neighbour.tree and not reading.done()
            assert (await reading).stop_reason is None
            assert "it takes too much time or memory" in hand.error


@given(st.binary())
def test_any_bytes_are_decoded_to_text_that_can_be_sent_or_refused(content):
    with suppress(ActionError):
        assert b"\0" not in decode(content).encode()


@given(
    st.text("aä€表😀\N{REPLACEMENT CHARACTER},\t\n"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_text_is_decoded_as_it_was_written(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["räka;12 €", "café"])
def test_a_guess_at_the_encoding_is_told(text):
    notice, read = decode(text.encode("cp1252")).splitlines()
    assert "read as Windows-1252" in notice and read == text


def test_a_stray_byte_or_a_cut_spoils_only_its_own_character():
    assert decode("räka, öl".encode() + b"\xff") == "räka, öl\N{REPLACEMENT CHARACTER}"
    assert decode("café".encode()[:-1], is_whole=False) == "caf"
