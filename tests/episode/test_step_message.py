import json

import pytest
from a2a.types import Message
from google.protobuf.json_format import MessageToDict

from green_service.episode.observation import PAGE_CAP, window
from green_service.records.episode import Step
from green_service.records.worker_messages import StepResult, View
from tests.support.episodes import message_for, task_named
from webassay.protocol import ChatMessage
from webassay.wire import MAX_MESSAGE_BYTES, decode_step, encode_step

ROWS = "\n".join(f"[{n}] row 'Row {n}'" for n in range(30_000))


def parts_for(result, channels, steps=None):
    return encode_step(*message_for(task_named("miniwob.click-test"), result, channels, steps))


@pytest.mark.parametrize("row", [0, 15_000, 29_999])
def test_a_cut_keeps_whole_rows_round_the_viewport(row):
    for view in (View(viewport_bids=["gone", str(row)]), View(viewport_position=row / 29_999)):
        kept = window(ROWS, view, "[{}] ")
        assert len(kept) <= PAGE_CAP
        assert f"[{row}] row 'Row {row}'" in kept.splitlines()
        assert ("Scroll up" in kept, "Scroll down" in kept) == (row > 0, row < 29_999)
        assert all(line.startswith("[") for line in kept.splitlines())


def test_an_inline_image_is_cut_before_the_page_is():
    page = f'<img src="data:image/png;base64,{"A" * 500_000}"><p>after</p>'
    assert window(page, View(), "{}") == '<img src="data:image/png;base64,[cut]"><p>after</p>'


def test_the_largest_message_stays_under_the_limit():
    huge = "😀" * 1_000_000
    view = View(
        url=huge,
        open_pages_urls=[huge] * 20,
        open_pages_titles=[huge] * 20,
        axtree_txt=huge,
        pruned_html=huge,
        screenshot=b"s" * 3_000_000,
        som=b"m" * 3_000_000,
        raw=b"r" * 9_000_000,
    )
    result = StepResult(
        goal=huge, view=view, chat_messages=[ChatMessage(role="user", message=huge)] * 99
    )
    steps = [Step(index=n, action=huge, reasoning=huge, error=huge[:1000]) for n in range(99)]
    parts = parts_for(result, ["axtree", "html", "screenshot", "som", "raw"], steps)
    assert len(json.dumps(MessageToDict(Message(parts=parts)))) < MAX_MESSAGE_BYTES
    assert "raw.json is too large" in parts[0].text


def test_only_the_channels_asked_for_are_sent():
    result = StepResult(
        goal="g", view=View(axtree_txt="TREE", pruned_html="MARKUP", screenshot=b"png")
    )
    seen = decode_step(parts := parts_for(result, ["screenshot"]))
    assert (seen.axtree_txt, seen.pruned_html, seen.screenshot) == ("", "", b"png")
    assert "TREE" not in parts[0].text
    assert decode_step(parts_for(result, ["html"])).screenshot is None
