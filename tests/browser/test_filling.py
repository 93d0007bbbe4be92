from tests.support.episodes import page_task, playing

DAY = "<input type=date id=day aria-label=Day onchange='document.title = value'>"


async def test_a_date_in_the_wrong_form_is_refused_and_a_right_one_is_taken(pool):
    async with playing(pool, page_task(DAY), engine="browsergym") as hand:
        day = hand.bid("Date")
        await hand.do(f"fill('{day}', '03/04/2025')")
        assert "Malformed value" in hand.error
        result = await hand.do(f"fill('{day}', '2025-03-04')")
    assert (hand.error, result.view.open_pages_titles) == ("", ["2025-03-04"])
