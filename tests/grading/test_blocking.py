"""An episode whose site was down is labelled by a recorded field, and an old one by its text."""

import json

import pytest

from green_service.grading.blocking import blocker
from green_service.records.episode import End
from tests.compatibility import stored
from tests.support.episodes import scored, task_from
from tests.support.http import Response, site

SET_UP = "The task could not be set up: "


def stored_fault(**fields):
    """An end record of release 0.1.0, which has no `site_down`, with these fields changed."""
    released = stored.read_json(next(stored.FIXTURES.glob("judged/episodes/*/*/end.json")))
    fields = released | {"stop_reason": "environment_fault"} | fields
    return End.model_validate_json(json.dumps(fields))


@pytest.mark.parametrize(
    ("detail", "label"),
    [
        (SET_UP + "goto: Page.goto: net::ERR_SOCKS_CONNECTION_FAILED", "site_down"),
        (SET_UP + "http://shop.test/ answered HTTP 503.", "site_down"),
        ("The site shop.test:80 went down.", "site_down"),
        ("The browser's worker died.", None),
    ],
)
def test_a_fault_that_release_0_1_0_stored_keeps_its_label(detail, label):
    assert blocker(stored_fault(detail=detail), []) == label


def test_the_field_decides_whatever_the_detail_says():
    assert blocker(stored_fault(detail="Reworded.", site_down=True), []) == "site_down"
    assert blocker(stored_fault(detail="The site a:80 went down.", site_down=False), []) is None


async def test_a_start_page_that_answers_503_is_recorded_as_a_dead_site(pool, tmp_path):
    with site({"/": Response("Down", 503)}) as server:
        url = f"{server.url}/"
        task = task_from(start_url=url, solution=["finish()"], checks={"page_contains": "x"})
        [episode] = (await scored(pool, [task], tmp_path)).episodes
    assert (episode.outcome, episode.blocked) == ("environment_error", "site_down")
    assert episode.error == f"{SET_UP}{url} answered HTTP 503."
