"""The model client against each provider's errors and usage, its defaults, and proxies."""

import asyncio
import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.shared.provider_errors import ERRORS, RESPONSES_ONLY, RETIRED, openrouter
from tests.support.http import Response, http_server
from tests.support.model_server import Failure, model_server
from tests.support.processes import webassay
from webassay.errors import InputError, StopRun
from webassay.models.chat import ChatModel
from webassay.models.defaults import DEFAULT_MODELS, Role
from webassay.models.failures import FailureKind, ModelError

HELLO = [{"role": "user", "content": "Hello"}]
PASSING = (FailureKind.RATE_LIMIT, FailureKind.OUTAGE, FailureKind.NOT_A_COMPLETION)


def client(base_url, model="gpt-6-luna", role=Role.AGENT, environ=None):
    return ChatModel.for_role(role, model, base_url=base_url, api_key=None, environ=environ or {})


def answer(usage):
    message = {"role": "assistant", "content": "Hi"}
    return {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}


@pytest.mark.parametrize("name", ERRORS)
async def test_each_providers_error_has_its_kind_and_its_consequence(name):
    kind, failure = ERRORS[name]
    with model_server("Hi", failure, "Again") as server:
        model = client(server.base_url)
        await model.complete(HELLO)
        server.on_check = lambda _: failure
        if kind in PASSING:
            assert (await model.complete(HELLO)).text == "Again"
            return
        with pytest.raises((ModelError, StopRun)) as error:
            await model.complete(HELLO)
    assert error.value.kind is kind
    costs_only_the_prompt = kind in (FailureKind.OVERFLOW, FailureKind.PROMPT_REFUSED)
    assert isinstance(error.value, ModelError) == costs_only_the_prompt


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (RESPONSES_ONLY, "Give --model-api responses"),
        (openrouter(402, "Provider returned error", 200, raw="Pay up."), "Add credit.*Pay up"),
    ],
)
async def test_the_advice_fits_and_keeps_the_providers_words(failure, said):
    with model_server(failure) as server, pytest.raises(StopRun, match=said):
        await client(server.base_url).complete(HELLO)


@pytest.mark.parametrize(
    ("reported", "tokens"),
    [
        ({"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 2120}, (100, 2020)),
        ({"prompt_tokens": 100, "total_tokens": 600}, (100, 500)),
        (
            {
                "prompt_tokens": 100,
                "completion_tokens": 520,
                "total_tokens": 620,
                "completion_tokens_details": {"reasoning_tokens": 500},
            },
            (100, 520),
        ),
        (
            {
                "prompt_tokens": 100,
                "completion_tokens": 20,
                "completion_tokens_details": {"reasoning_tokens": 500},
            },
            (100, 520),
        ),
        (
            {
                "prompt_tokens": 1100,
                "completion_tokens": 20,
                "total_tokens": 1120,
                "cache_creation_input_tokens": 1000,
            },
            (1100, 20),
        ),
        (
            {
                "prompt_tokens": 100,
                "completion_tokens": 20,
                "total_tokens": 1120,
                "cache_read_input_tokens": 1000,
            },
            (1100, 20),
        ),
        (
            {"prompt_tokens": -1, "completion_tokens": "many", "prompt_tokens_details": 3},
            (None, None),
        ),
    ],
)
async def test_thinking_and_cached_tokens_are_counted_once(reported, tokens):
    with model_server(Failure(200, body=answer(reported))) as server:
        usage = (await client(server.base_url).complete(HELLO)).usage
    assert (usage.input_tokens, usage.output_tokens) == tokens


async def test_cache_reads_cost_less_and_cache_writes_and_thinking_more():
    async def cost(**more):
        reported = {"prompt_tokens": 10_000, "completion_tokens": 10} | more
        with model_server(Failure(200, body=answer(reported))) as server:
            return (await client(server.base_url).complete(HELLO)).usage.cost_usd

    plain = await cost()
    assert await cost(prompt_tokens_details={"cached_tokens": 5000}) < plain
    assert await cost(prompt_tokens_details={"cache_write_tokens": 5000}) > plain
    assert await cost(total_tokens=12_000) > plain


def serving_only(*models):
    return lambda request: "OK" if request.body["model"] in models else RETIRED


@pytest.mark.parametrize("role", [role for role in Role if DEFAULT_MODELS[role]])
async def test_a_default_that_is_gone_gives_way_to_the_next(role):
    first, second = DEFAULT_MODELS[role][:2]
    with model_server(serving_only(*DEFAULT_MODELS[role][1:])) as server:
        model = client(server.base_url, None, role)
        answers = await asyncio.gather(*(model.complete(HELLO) for _ in range(4)))
        assert await model.check() == second
    assert {answer.usage.model for answer in answers} == {second}
    assert first in model.notice and second in model.notice


async def test_a_named_model_is_never_replaced_even_if_it_is_a_default():
    with model_server(serving_only("gpt-6-luna")) as server, pytest.raises(StopRun):
        await client(server.base_url, "gpt-4o-mini").complete(HELLO)
    assert [request.body["model"] for request in server.requests] == ["gpt-4o-mini"]


async def test_a_default_that_has_answered_is_not_replaced():
    with model_server("Hi", serving_only("gpt-6-luna")) as server:
        model = client(server.base_url, None)
        await model.complete(HELLO)
        with pytest.raises(StopRun, match="has no model 'gpt-4o-mini'"):
            await model.complete(HELLO)
    assert model.notice is None


async def test_with_no_default_served_the_error_names_them_all_and_the_roles_setting():
    with model_server(RETIRED) as server, pytest.raises(StopRun) as stop:
        await client(server.base_url, None, Role.WEBARENA_JUDGE).check()
    for name in (*DEFAULT_MODELS[Role.WEBARENA_JUDGE], "WEBASSAY_BENCHMARK_JUDGE_MODEL"):
        assert name in str(stop.value)


@pytest.mark.parametrize(("command", "role"), [("white", Role.AGENT), ("judge", Role.JUDGE)])
def test_help_names_the_default_and_imports_no_sdk(command, role):
    done = webassay(command, "--help", env={"PYTHONPROFILEIMPORTTIME": 1, "COLUMNS": 200})
    assert f"Default: {DEFAULT_MODELS[role][0]}." in done.stdout
    assert "openai" not in done.stderr


async def test_loopback_is_direct_and_a_far_model_goes_through_the_proxy(monkeypatch):
    with model_server("Direct") as near, model_server("Proxied") as proxy:
        environ = {"HTTP_PROXY": proxy.base_url.removesuffix("/v1")}
        monkeypatch.setenv("http_proxy", environ["HTTP_PROXY"])
        monkeypatch.setenv("no_proxy", "")
        assert (await client(near.base_url, environ=environ).complete(HELLO)).text == "Direct"
        await client("http://model.invalid/v1", environ=environ).complete(HELLO)
    assert [r.path for r in proxy.requests] == ["http://model.invalid/v1/chat/completions"]


@pytest.mark.parametrize(("scheme", "listens"), [("http", False), ("http", True), ("https", True)])
async def test_a_failing_proxy_is_named_without_its_password(scheme, listens):
    """The one that listens wants another password, and cannot tunnel at all."""
    with (
        http_server(lambda _: Response("Not hunter2-hunter2", 407)) as proxy,
        socket.socket() as not_listening,
    ):
        not_listening.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{proxy.server_port if listens else not_listening.getsockname()[1]}"
        environ = {f"{scheme}_proxy": f"http://anna:hunter2-hunter2@{place}"}
        with pytest.raises(StopRun) as stop:
            await client(f"{scheme}://model.invalid/v1", environ=environ).complete(HELLO)
    was_asked = listens and scheme == "http"
    assert stop.value.kind is (FailureKind.PROXY_LOGIN if was_asked else FailureKind.PROXY)
    assert f"the proxy http://{place}" in str(stop.value) and "hunter2" not in str(stop.value)


def test_a_proxy_of_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="NO_PROXY"):
        client("http://model.invalid/v1", environ={"HTTP_PROXY": "gopher://127.0.0.1:19200"})


async def test_ssl_cert_file_makes_a_private_authority_trusted(tmp_path, monkeypatch):
    with http_server(lambda _: answer(None), tls=self_signed(tmp_path / "own.pem")) as server:
        with pytest.raises(StopRun, match="SSL_CERT_FILE"):
            await client(server.url).complete(HELLO)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
        assert (await client(server.url).complete(HELLO)).text == "Hi"


def self_signed(path):
    """Writes a certificate for 127.0.0.1 and its key, and returns a server's context for it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=model")
    day = timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(certificate.public_bytes(Encoding.PEM) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
