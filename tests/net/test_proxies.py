"""HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A name under `.invalid` is one that only the proxy knows."""

import json
from functools import partial

import pytest

from green_service.net.addresses import may_reach
from green_service.net.routes import AddressRefused, UnknownName, find_route
from green_service.records.episode import StopReason
from green_service.records.task import Reach
from green_service.workers.pool import Pool
from tests.support.agents import card, scripted_agent
from tests.support.certificates import self_signed
from tests.support.episodes import playing, task_from
from tests.support.http import Response, http_server, site
from tests.support.processes import environment, free_port, refusal, result_of, webassay
from tests.support.proxy import http_proxy, proxy_variables
from webassay.errors import InputError
from webassay.proxies import Proxies

PLAIN, SECURE = "http://plain.proxy.test:3128", "http://secure.proxy.test:3128"
PROXIES = Proxies.from_environment(
    {
        "http_proxy": "plain.proxy.test:3128",
        "HTTPS_PROXY": SECURE,
        "NO_PROXY": ".corp.example, wiki.example:8443,93.184.0.0/16",
        "WEBASSAY_PROXY_NAMES": "*.known.invalid",
    }
)
PUBLIC = partial(may_reach, Reach(public=True))


@pytest.mark.parametrize(
    ("host", "port", "addresses", "expected"),
    [
        ("api.example.com", 443, ["8.8.8.8"], SECURE),
        ("wiki.example", 443, [], SECURE),
        ("notcorp.example", 443, [], SECURE),
        ("wiki.example", 8443, [], None),
        ("corp.example", 443, [], None),
        ("Git.Corp.Example.", 443, [], None),
        ("cdn.example.com", 443, ["93.184.216.34"], None),
        ("intranet.example.com", 443, ["10.1.2.3"], None),
        *((host, 443, [], None) for host in ("127.0.0.1", "::1", "192.168.1.5", "localhost")),
        *((host, 443, [], None) for host in ("white", "shop.localhost", "::ffff:10.0.0.1")),
    ],
)
def test_only_public_hosts_that_are_not_exempt_use_the_proxy(host, port, addresses, expected):
    assert PROXIES.for_host(host, port, is_secure=True, addresses=addresses) == expected


def test_each_scheme_has_its_own_proxy_and_a_bad_one_is_named():
    assert PROXIES.for_url("http://model.invalid/v1") == PLAIN
    with pytest.raises(InputError, match="HTTPS_PROXY must be") as refused:
        Proxies.from_environment({"HTTPS_PROXY": "http://me:hunter2@:x"})
    assert "hunter2" not in str(refused.value)


async def test_the_address_rules_come_before_the_proxy():
    for host in ("169.254.169.254", "10.0.0.1", "localhost"):
        with pytest.raises(AddressRefused):
            await find_route((host, 80), PUBLIC, PROXIES)
    with pytest.raises(UnknownName, match="WEBASSAY_PROXY_NAMES"):
        await find_route(("other.invalid", 80), PUBLIC, PROXIES)
    with pytest.raises(AddressRefused):
        await find_route(("a.known.invalid", 80), partial(may_reach, Reach()), PROXIES)
    assert (await find_route(("a.known.invalid", 80), PUBLIC, PROXIES)).http_proxy == PLAIN


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_browser_and_the_agent_are_reached_through_the_proxy(tmp_path, scheme):
    tls = self_signed(tmp_path / "c.pem", "agent.invalid") if scheme == "https" else None
    agent_url, site_url = f"{scheme}://agent.invalid", f"{scheme}://shop.invalid"
    pages = {
        "/": f"<img src={scheme}://other.invalid/a.png><form method=post action=/buy><button name=n value=2>Buy",
        "/buy": lambda request: f"Bought {request.body.decode()}",
        "/reset": "",
    }

    def behave(step):
        return "finish()" if step["step"] else f"click('{step.bid('button')}')"

    with (
        site(pages, tls=tls) as shop,
        site({"/": "<button>Near</button>"}) as nearby,
        scripted_agent(behave, card=lambda _: card(agent_url), tls=tls) as agent,
        http_proxy({"shop.invalid": shop.server_port, "agent.invalid": agent.server_port}) as proxy,
    ):
        far = {"start_url": site_url, "allowed_origins": [], "reset": "/reset", "self_signed": True}
        tasks = [
            {"id": "far", "goal": "Buy.", "checks": {"page_contains": "Bought n=2"}} | far,
            {
                "id": "near",
                "goal": "Look.",
                "checks": {"page_contains": "Near"},
                "start_url": nearby.url,
            },
        ]
        (tmp_path / "t.json").write_text(json.dumps(tasks))
        env = proxy_variables(proxy.url) | {"WEBASSAY_PROXY_NAMES": "*.invalid"}
        if tls:
            env["SSL_CERT_FILE"] = tmp_path / "c.pem"
        result = result_of("run", tmp_path / "t.json", "--agent", agent_url, env=env)
    assert result["score"] == 2, result
    assert shop.requests[0].path == "/reset"
    assert not [line for line in proxy.requests if "other" in line or "127.0.0.1" in line]
    assert not any("Proxy-Authorization" in request.headers for request in shop.requests)


async def test_a_site_that_goes_down_behind_the_proxy_is_a_fault_but_its_own_503_is_not():
    outage = None

    def answer(request):
        if outage:
            return Response("The proxy could not connect", outage)
        if request.path == "http://shop.invalid/app":
            return "<a href=/busy>Go</a>"
        return Response("The shop is busy", 503)  # Even at its root.

    task = task_from(start_url="http://shop.invalid/app")
    with http_server(answer) as proxy:
        environ = environment() | proxy_variables(proxy.url) | {"WEBASSAY_PROXY_NAMES": "*.invalid"}
        with Pool(environ) as pool:
            for status in (407, 502, 503, 504):
                outage = None
                async with playing(pool, task) as hand:
                    assert not (await hand.click("link")).stop_reason
                    assert "The shop is busy" in hand.tree
                    outage = status
                    result = await hand.do("goto('http://shop.invalid/app')")
                assert result.stop_reason is StopReason.ENVIRONMENT_FAULT
                assert result.stop_detail.startswith(
                    "The site shop.invalid:80 went down (the proxy"
                )


def test_an_error_names_the_proxy_and_not_its_password(tmp_path):
    env = proxy_variables(f"http://me:hunter2@127.0.0.1:{free_port()}")
    run = ("run", "miniwob.click-test", "--agent", "http://agent.invalid")
    assert "add it to WEBASSAY_PROXY_NAMES" in refusal(*run, env=env)

    env["WEBASSAY_PROXY_NAMES"] = "*"
    (tmp_path / "t.json").write_text('[{"id": "t", "goal": "Look.", "start_url": "shop.invalid"}]')
    played = webassay("run", tmp_path / "t.json", "--agent", "noop", "--json", env=env)
    for said in (refusal(*run, env=env), json.loads(played.stdout)["episodes"][0]["error"]):
        assert "proxy" in said and "did not get through" in said
        assert "hunter2" not in said + played.stderr
