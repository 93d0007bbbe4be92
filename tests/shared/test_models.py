import socket
import time
from contextlib import suppress

import pytest

from tests.support.model_server import Answer, Failure, model_server
from webassay.errors import InputError, StopRun
from webassay.models.chat import ChatModel, image_part
from webassay.models.client import ModelSettings
from webassay.models.failures import ContextOverflow, ModelError

KEY = "sk-test-Zq81hGv0LmPw77Xy"
HELLO = [{"role": "user", "content": "Hello"}]


def model_at(base_url, key=KEY, **settings):
    return ChatModel(ModelSettings(base_url=base_url, **settings), key)


async def test_sends_only_the_settings_that_are_given():
    with model_server("Hi") as server:
        answer = await model_at(server.base_url).complete(HELLO)
        await model_at(
            server.base_url, temperature=0, reasoning_effort="low", max_output_tokens=7
        ).complete(HELLO)
    plain, tuned = server.requests
    assert answer.text == "Hi"
    assert plain.headers["authorization"] == f"Bearer {KEY}"
    assert plain.body == {"model": "gpt-4o-mini", "messages": HELLO}
    assert tuned.body == plain.body | {"temperature": 0, "reasoning_effort": "low", "max_tokens": 7}


async def test_learns_the_other_name_of_the_token_limit():
    refusal = Failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    with model_server(lambda request: refusal if "max_tokens" in request.body else "Hi") as server:
        model = model_at(server.base_url, max_output_tokens=7)
        await model.complete(HELLO)
        await model.complete(HELLO)
    assert [r.body.get("max_completion_tokens") for r in server.requests] == [None, 7, 7]


async def test_passes_images_tools_and_a_response_format_through():
    messages = [{"role": "user", "content": [image_part(b"png")]}]
    tools = [{"type": "function", "function": {"name": "grade"}}]
    call = {"id": "1", "type": "function", "function": {"name": "grade", "arguments": "{}"}}
    with model_server(Answer(None, tool_calls=[call])) as server:
        answer = await model_at(server.base_url, key=None).complete(
            messages, tools=tools, response_format={"type": "json_object"}
        )
    sent = server.requests[0].body
    assert sent["messages"][0]["content"][0]["image_url"]["url"] == "data:image/png;base64,cG5n"
    assert (sent["tools"], sent["response_format"]) == (tools, {"type": "json_object"})
    assert (answer.text, answer.tool_calls[0].function.name) == ("", "grade")


async def test_what_is_unknown_is_none_and_not_zero():
    counted = Answer("Hi", tokens=(10_000, 1_000))
    with model_server(counted, counted, Answer("Hi", tokens=None)) as server:
        priced = await model_at(server.base_url).complete(HELLO)
        unpriced = await model_at(server.base_url, model_name="home-made").complete(HELLO)
        uncounted = await model_at(server.base_url).complete(HELLO)
    assert priced.usage.cost_usd == pytest.approx(0.0021)
    assert (unpriced.usage.input_tokens, unpriced.usage.cost_usd) == (10_000, None)
    assert (uncounted.usage.input_tokens, uncounted.usage.cost_usd) == (None, None)


@pytest.mark.parametrize(
    ("failure", "cure"),
    [
        (Failure(401), "OPENAI_API_KEY"),
        (Failure(404), "--model-name"),
        (Failure(429, code="insufficient_quota"), "Add credit"),
        (Failure(429, headers={"Retry-After": "3600"}), "--concurrency"),
        (Failure(400, "Unsupported value: 'temperature'"), "refuses --temperature"),
        (Failure(400, "This model does not support thinking"), "refuses --reasoning-effort"),
        (Failure(200, body={"status": "ok"}), "not a chat completion"),
    ],
)
async def test_a_lasting_failure_stops_the_run_at_once_with_its_cure(failure, cure):
    with model_server(failure) as server, pytest.raises(StopRun, match=cure):
        await model_at(server.base_url, temperature=0, reasoning_effort="low").complete(HELLO)
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [429, 503])
async def test_a_passing_failure_is_retried(status):
    with model_server(Failure(status, headers={"Retry-After": "1"}), "Hi") as server:
        started = time.monotonic()
        assert (await model_at(server.base_url).complete(HELLO)).text == "Hi"
    assert time.monotonic() - started >= 1


async def test_an_endpoint_that_keeps_failing_stops_the_run():
    with model_server(Failure(502)) as server, pytest.raises(StopRun, match="HTTP 502"):
        await model_at(server.base_url).complete(HELLO)
    assert len(server.requests) > 1


async def test_an_unreachable_endpoint_is_named_without_its_credentials():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{not_listening.getsockname()[1]}"
        with pytest.raises(StopRun) as stop:
            await model_at(f"http://ann:hunter2@{place}/v1?key=opensesame").complete(HELLO)
    assert str(stop.value).startswith(f"Cannot reach http://{place}. ")


@pytest.mark.parametrize("status", [400, 401, 403, 404])
async def test_no_piece_of_a_secret_is_repeated(status):
    echo = f"Bad: {KEY} or {KEY[:10]}... or ...{KEY[-4:]} or {KEY[9:17]} with hunter2"
    with model_server(Failure(status, echo)) as server, pytest.raises(StopRun) as stop:
        await model_at(server.base_url.replace("//", "//ann:hunter2@")).complete(HELLO)
    for piece in ("sk-test", KEY[-4:], KEY[9:17], "hunter2"):
        assert piece not in str(stop.value)


def test_a_key_that_cannot_be_a_header_is_refused_unquoted():
    with model_server() as server, pytest.raises(InputError) as error:
        model_at(server.base_url, key=f"{KEY}\N{HORIZONTAL ELLIPSIS}")
    assert KEY not in str(error.value)


@pytest.mark.parametrize(
    "failure",
    [
        Failure(400, code="context_length_exceeded"),
        Failure(400, "the request exceeds the available context size"),
        Failure(429, "Request too large for gpt-4o on tokens per min"),
        Failure(413),
    ],
)
async def test_an_overflow_can_be_told_apart(failure):
    with model_server(failure) as server, pytest.raises(ContextOverflow):
        await model_at(server.base_url).complete(HELLO)


async def refusals(model, times, messages=HELLO):
    """Whether each of several calls fails only its prompt, or stops the run."""
    endings = []
    for _ in range(times):
        with pytest.raises((ModelError, StopRun)) as error:
            await model.complete(messages)
        endings.append("run" if isinstance(error.value, StopRun) else "prompt")
    return endings


@pytest.mark.parametrize("status", [400, 403, 418])
async def test_an_unknown_refusal_of_everything_stops_the_run_at_its_first_prompt(status):
    with model_server("Hi", Failure(status, "The piggy bank is empty.")) as server:
        model = model_at(server.base_url)
        await model.complete(HELLO)
        with pytest.raises(StopRun, match="piggy bank"):
            await model.complete(HELLO)


@pytest.mark.parametrize("status", [400, 403])
async def test_an_unknown_refusal_of_the_very_first_prompt_costs_only_that_prompt(status):
    with model_server(Failure(status, "Not this one."), "Hi") as server:
        model = model_at(server.base_url)
        assert await refusals(model, 1) == ["prompt"]
        assert (await model.complete(HELLO)).text == "Hi"
    assert "Hello" not in server.checks[0].text


@pytest.mark.parametrize(
    "failure",
    [
        Answer("", finish_reason="error"),
        Failure(200, body={"choices": []}),
        Failure(200, body="<p>Blocked</p>"),
        Failure(500, "error parsing tool call"),
    ],
)
async def test_a_server_error_that_one_prompt_causes_costs_only_that_prompt(failure):
    with model_server("Hi", failure) as server:
        server.on_check = lambda _: "OK"
        model = model_at(server.base_url)
        await model.complete(HELLO)
        with pytest.raises(ModelError, match="fails on this prompt"):
            await model.complete(HELLO, seconds=2)
    assert len(server.checks) == 1


async def test_an_outage_that_ends_at_the_neutral_question_costs_nothing():
    with model_server(lambda _: "Hi" if server.checks else Failure(503)) as server:
        assert (await model_at(server.base_url).complete(HELLO, seconds=2)).text == "Hi"


async def test_an_endpoint_that_never_gives_a_choice_stops_the_run_without_blaming_its_address():
    empty = Failure(200, body={"choices": []})
    with model_server(empty) as server, pytest.raises(StopRun, match=r"choices: \[\]") as stop:
        await model_at(server.base_url).complete(HELLO, seconds=2)
    assert "base URL" not in str(stop.value)


async def test_a_model_that_refuses_every_image_stops_the_run():
    def text_only(request):
        return Failure(400, "Words only, please.") if request.images else "Hi"

    with model_server(text_only) as server:
        server.on_check = text_only
        picture = [{"role": "user", "content": [image_part(b"png")]}]
        assert await refusals(model_at(server.base_url), 1, picture) == ["run"]


async def test_the_same_unknown_refusal_stops_the_run_though_tiny_prompts_pass():
    with model_server(lambda _: Failure(400, f"Too dear. Id: r{len(server.requests)}")) as server:
        assert await refusals(model_at(server.base_url), 6) == ["prompt", "prompt", "run"] * 2


async def test_an_answer_or_another_wording_ends_a_row_of_refusals():
    one, other = Failure(400, "One thing."), Failure(400, "Another.")
    with model_server(one, one, "Hi", one, one, other) as server:
        server.on_check = lambda _: "OK"
        model = model_at(server.base_url)
        before = await refusals(model, 2)
        await model.complete(HELLO)
        assert before + await refusals(model, 3) == ["prompt"] * 5


@pytest.mark.parametrize("code", ["content_filter", "context_length_exceeded"])
async def test_refusals_of_particular_prompts_never_stop_the_run(code):
    with model_server(Failure(400, code=code)) as server:
        assert await refusals(model_at(server.base_url), 5) == ["prompt"] * 5


async def test_a_slow_answer_fails_its_step_and_several_stop_the_run():
    with model_server(Answer("Late", delay=300)) as server:
        server.on_check = lambda _: "OK"
        model = model_at(server.base_url, timeout=2000)
        for expected in (ModelError, ModelError, StopRun):
            with pytest.raises(expected, match="gave no answer"):
                await model.complete(HELLO, seconds=0.1)


async def test_an_endpoint_that_has_gone_silent_fails_no_step():
    with model_server("Hi", Answer("Late", delay=300)) as server:
        model = model_at(server.base_url, timeout=0.1)
        await model.complete(HELLO, seconds=200)
        with pytest.raises(StopRun, match="down or overloaded"):
            await model.complete(HELLO)


@pytest.mark.parametrize(
    ("key", "header"), [(KEY, KEY), ("eyJhbGciOi.an-entra-token.signature", None)]
)
async def test_azures_api_version_stays_in_the_query(key, header):
    with model_server("Hi") as server:
        await model_at(f"{server.base_url}?api-version=2024-10-21", key=key).complete(HELLO)
    [request] = server.requests
    assert request.path == "/v1/chat/completions?api-version=2024-10-21"
    assert request.headers.get("api-key") == header


@pytest.mark.parametrize("query", ["", "?api-version=2024-10-21"])
async def test_a_redirect_takes_no_key_to_another_address(query):
    with model_server("Hi") as other:
        moved = Failure(307, headers={"Location": f"{other.base_url}/chat/completions"})
        with model_server(moved) as server, suppress(StopRun):
            await model_at(server.base_url + query).complete(HELLO)
    assert server.requests and KEY not in str(other.requests + other.checks)
