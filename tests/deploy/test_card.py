"""The card's paths, cache headers and address, on both services."""

import httpx
import pytest

CARD = "/.well-known/agent-card.json"


@pytest.fixture(params=["green", "baseline"])
def http(request):
    with httpx.Client(base_url=request.getfixturevalue(request.param).url, timeout=60) as client:
        yield client


def addresses(card):
    interfaces = card["supportedInterfaces"] + card["additionalInterfaces"]
    return {card["url"], *(interface["url"] for interface in interfaces)}


def test_the_older_path_serves_the_same_card(http):
    assert http.get("/.well-known/agent.json").json() == http.get(CARD).json()


def test_the_card_can_be_cached_for_each_address(http):
    headers = http.get(CARD).headers
    assert "max-age=" in headers["cache-control"] and "X-Forwarded-Proto" in headers["vary"]
    # A proxy that compresses the card makes its tag a weak one.
    for tag in (headers["etag"], f"W/{headers['etag']}"):
        again = http.get(CARD, headers={"If-None-Match": tag})
        assert (again.status_code, again.content) == (304, b"")
        assert again.headers["cache-control"] == headers["cache-control"]
    elsewhere = http.get(CARD, headers={"If-None-Match": headers["etag"], "Host": "other.test"})
    assert elsewhere.status_code == 200


def test_the_card_follows_the_host_and_the_forwarded_scheme(http):
    own = str(http.base_url).rstrip("/")
    for headers, address in [
        ({}, own),
        ({"Host": "white:8001"}, "http://white:8001"),
        ({"Host": "[::1]:9009"}, "http://[::1]:9009"),
        ({"Host": "agent.test", "X-Forwarded-Proto": "https"}, "https://agent.test"),
        (
            {"X-Forwarded-Host": "a.test, b.test", "X-Forwarded-Proto": "https, http"},
            "https://a.test",
        ),
        ({"Host": "agent.test", "X-Forwarded-Proto": "javascript"}, "http://agent.test"),
        ({"X-Forwarded-Host": "user@agent.test/path"}, own),
    ]:
        assert addresses(http.get(CARD, headers=headers).json()) == {address}
