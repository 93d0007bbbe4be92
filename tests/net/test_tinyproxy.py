"""Who is blamed when a real proxy answers with an error page of its own."""

import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from green_service.records.episode import StopReason
from green_service.records.worker_messages import EpisodeSpec
from green_service.workers.pool import Pool
from tests.deploy.tools import from_debian
from tests.support.episodes import playing, task_from
from tests.support.http import Response, http_server
from tests.support.processes import environment, eventually, free_port, refusal, started
from tests.support.proxy import proxy_variables
from webassay.models.chat import ChatModel
from webassay.models.defaults import Role
from webassay.models.failures import FailureKind, ModelUnusable

# The names are handed on to our own servers, so the proxy looks none of them up.
CONFIG = """
Port {port}
Listen 127.0.0.1
BasicAuth me right-password
ConnectPort 443
Filter "{filter}"
FilterURLs On
Upstream http 127.0.0.1:{nowhere} "dead.invalid"
Upstream http 127.0.0.1:{site}
"""
PAGES = {
    "/app": "<form method=post><button name=n value=2>Buy</button></form>",
    "/live": "<script>new WebSocket('ws://shop.invalid/feed')</script>",
    "/v1/chat/completions": Response({"error": {"message": "Incorrect API key"}}, 401),
    **{f"/{status}": Response(f"Our own {status}", status) for status in (401, 403, 500)},
}


def answer(request):
    path = urlsplit(request.path).path
    return PAGES.get(path, Response("Our own root", 500))


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def tinyproxy(folder):
    """Yields the site behind the proxy, and a function from a password to the proxy's variables."""
    port = free_port()
    (filtered := folder / "filter").write_text("filtered\n")
    with http_server(answer) as shop:
        config = CONFIG.format(
            port=port, filter=filtered, nowhere=free_port(), site=shop.server_port
        )
        (folder / "tinyproxy.conf").write_text(config)
        program = from_debian("tinyproxy", "tinyproxy-bin")
        with started("-d", "-c", folder / "tinyproxy.conf", command=[program]):
            eventually(lambda: listens(port))

            def variables(password="right-password"):
                proxies = proxy_variables(f"http://me:{password}@127.0.0.1:{port}")
                return proxies | {"WEBASSAY_PROXY_NAMES": "shop.invalid,dead.invalid,filtered.*"}

            yield shop, variables


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    with tinyproxy(tmp_path_factory.mktemp("proxy")) as (_, variables):
        yield variables


@pytest.fixture(scope="module")
async def pool(variables):
    with Pool(environment(**variables())) as workers:
        yield workers


async def fault_of(pool, start_url):
    """Why a task that starts there cannot be set up."""
    task = task_from(start_url=start_url)
    spec = EpisodeSpec(
        task=task, seed=0, channels={"axtree"}, episode_timeout=600, engine=task.default_engine
    )
    async with pool.environment(spec, 90) as env:
        result = await env.reset()
    assert result.stop_reason is StopReason.ENVIRONMENT_FAULT, result.view.axtree_txt
    assert "ERR_" not in result.stop_detail
    return result.stop_detail


@pytest.mark.parametrize(
    ("start_url", "said"),
    [
        ("http://dead.invalid/app", "the proxy did not get through: it answered 5"),
        ("http://filtered.invalid/app", "403 Filtered"),
        ("http://shop.invalid/filtered", "a proxy"),
        ("https://shop.invalid:8443/app", "403 Access violation"),
        ("http://unlisted.invalid/app", "add it to WEBASSAY_PROXY_NAMES"),
    ],
)
async def test_a_start_page_that_the_proxy_does_not_fetch_is_a_fault(pool, start_url, said):
    assert said in await fault_of(pool, start_url)


async def test_a_wrong_password_is_a_fault_that_names_the_cure(variables):
    with Pool(environment(**variables("wrong-password"))) as pool:
        for scheme in ("http", "https"):
            detail = await fault_of(pool, f"{scheme}://shop.invalid/app")
            assert "user name and password" in detail and "wrong-password" not in detail


async def test_an_agent_earns_no_retry_with_an_error_page(pool):
    others = ["http://dead.invalid", "http://unlisted.invalid", "https://shop.invalid:80"]
    task = task_from(start_url="http://shop.invalid/app", allowed_origins=others)
    async with playing(pool, task) as hand:
        for status in (401, 403, 500):
            assert not (await hand.do(f"goto('http://shop.invalid/{status}')")).stop_reason
            assert f"Our own {status}" in hand.tree
        for url in ("http://shop.invalid/filtered", *others):
            assert not (await hand.do(f"goto('{url}')")).stop_reason, url
        await hand.do("goto('http://unlisted.invalid')")
        assert "add it to WEBASSAY_PROXY_NAMES" in hand.error and "ERR_" not in hand.error


async def test_a_sites_own_error_is_shown_even_as_its_first_page(pool):
    async with playing(pool, task_from(start_url="http://shop.invalid/500")) as hand:
        assert "Our own 500" in hand.tree


async def test_a_site_whose_websocket_the_proxy_refuses_is_a_fault(pool):
    async with playing(pool, task_from(start_url="http://shop.invalid/live")) as hand:
        for _ in range(30):  # The page opens its socket in its own time.
            if (await hand.do("noop(200)")).stop_reason:
                break
    assert hand.result.stop_reason is StopReason.ENVIRONMENT_FAULT
    assert "WebSocket" in hand.result.stop_detail and "NO_PROXY" in hand.result.stop_detail


@pytest.mark.sweep
async def test_a_site_that_dies_behind_the_proxy_is_a_fault(tmp_path):
    with tinyproxy(tmp_path) as (shop, variables), Pool(environment(**variables())) as pool:
        async with playing(pool, task_from(start_url="http://shop.invalid/app")) as hand:
            shop.shutdown()
            shop.server_close()
            result = await hand.click("button")
    assert result.stop_reason is StopReason.ENVIRONMENT_FAULT
    assert "went down" in result.stop_detail and "proxy" in result.stop_detail


@pytest.mark.parametrize(
    ("base_url", "password", "kind"),
    [
        ("http://shop.invalid/v1", "wrong-password", FailureKind.PROXY_LOGIN),
        ("https://shop.invalid/v1", "wrong-password", FailureKind.PROXY_LOGIN),
        ("http://filtered.invalid/v1", "right-password", FailureKind.PROXY),
        ("http://shop.invalid/v1", "right-password", FailureKind.BAD_KEY),
    ],
)
async def test_a_models_key_is_blamed_only_when_the_model_refuses_it(
    variables, base_url, password, kind
):
    model = ChatModel.for_role(
        Role.AGENT, "m", base_url=base_url, api_key="k", environ=variables(password), timeout=30
    )
    with pytest.raises(ModelUnusable) as stop:
        await model.check()
    await model.aclose()
    # Its answer to a plain request can be lost, as it resets the connection right after it.
    may_be_lost = kind is FailureKind.PROXY_LOGIN and base_url.startswith("http:")
    assert stop.value.kind is kind or (may_be_lost and stop.value.kind is FailureKind.PROXY)
    assert password not in str(stop.value)
    assert ("API key" in str(stop.value)) == (kind is FailureKind.BAD_KEY)


def test_an_agent_is_not_blamed_for_the_proxys_page(variables):
    run = ("run", "miniwob.click-test", "--agent", "http://shop.invalid")
    said = refusal(*run, env=variables("wrong-password"))
    assert "the proxy" in said and "user name and password" in said
