"""Callers that stall, send text that cannot be encoded, ask for a lot, or change their minds."""

import json
import re
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import httpx
import pytest
from a2a.types import Task
from hypothesis import given
from hypothesis import strategies as st

from green_service.records.config import Config
from green_service.server.unstarted import KEPT_TASKS, UnstartedTasks
from green_service.tasks.catalogue import Catalogue, matches_any
from tests.support.agents import card, scripted_agent
from tests.support.callers import get, request_for, result_in, rpc, rpc_body, said, send
from tests.support.episodes import task_named
from tests.support.http import Response, http_server
from tests.support.processes import eventually, serving
from webassay.errors import InputError

CLICK = "miniwob.click-test"
LONE = "a\ud800b"
NOBODY = "http://127.0.0.1:19199"


def connect(server, sent):
    address = urlsplit(server.url)
    connection = socket.create_connection((address.hostname, address.port))
    connection.sendall(sent)
    connection.setblocking(False)
    return connection


def is_closed(connection, drip):
    """Reads what has come. If the connection is still open, it sends `drip`."""
    try:
        with suppress(BlockingIOError):
            while connection.recv(65536):
                pass
            return True
        connection.send(drip)
    except ConnectionError:
        return True
    return False


@pytest.mark.sweep
def test_a_request_that_never_arrives_is_cut_off_and_a_slow_answer_is_not(green, baseline):
    headers = b" HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    form = b"Content-Type: application/x-www-form-urlencoded\r\n"
    stalls = [
        (b"", b""),
        (b"GET /health" + headers, b""),
        (b"GET /health" + headers + b"X-Slow: ", b"a"),
        (b"GET /health" + headers + b"\r\n", b"G"),  # the second request of a connection
        (b"POST /login" + headers + form + b"Content-Length: 9000\r\n\r\n", b"a"),
        (b"POST /" + headers + b"Content-Length: 900000000\r\n\r\n", b"a"),  # refused at once
    ]
    with ExitStack() as stack:
        console = stack.enter_context(serving("console"))
        agent = stack.enter_context(scripted_agent(lambda _: all_closed() and "finish()"))
        stalled = [
            (stack.enter_context(connect(server, sent)), drip)
            for server in (green, baseline, console)
            for sent, drip in stalls
        ]

        def all_closed():
            return eventually(lambda: sum(not is_closed(*stall) for stall in stalled) == 0, 200)

        task = send(green, request_for(agent, tasks=CLICK, step_timeout=220))
        assert all_closed()
    assert result_in(task)["outcomes"]["failed"] == 1


def with_a_surrogate(value):
    """Yields copies of a JSON value, each with a lone surrogate in another string or key."""
    if isinstance(value, str):
        yield value + LONE
    elif isinstance(value, list):
        for index, item in enumerate(value):
            for changed in with_a_surrogate(item):
                yield [*value[:index], changed, *value[index + 1 :]]
    elif isinstance(value, dict):
        yield value | {LONE: 1}
        for key, item in value.items():
            for changed in with_a_surrogate(item):
                yield value | {key: changed}


def calls():
    """Each route's path, body and protocol version."""
    parts = [{"kind": "text", "text": "Hello"}, {"kind": "data", "data": {"k": "v"}}]
    message = {"role": "user", "messageId": "m", "contextId": "c", "parts": parts}
    old = {"message": message | {"metadata": {"k": "v"}}}
    new = {"message": message | {"role": "ROLE_USER", "parts": [{"text": "Hello"}]}}
    for method in ("tasks/get", "tasks/cancel", "tasks/resubscribe"):
        yield "/", rpc_body(method, {"id": "t"}) | {"id": "call"}, "0.3"
    for method in ("GetTask", "CancelTask", "SubscribeToTask"):
        yield "/", rpc_body(method, {"id": "t"}) | {"id": "call"}, "1.0"
    for method in ("message/send", "message/stream"):
        yield "/", rpc_body(method, old), "0.3"
    for method in ("SendMessage", "SendStreamingMessage"):
        yield "/", rpc_body(method, new), "1.0"
    yield "/", rpc_body("ListTasks", {"contextId": "c", "pageToken": ""}), "1.0"
    yield "/", rpc_body("tasks/pushNotificationConfig/get", {"id": "t"}), "0.3"
    yield "/message:send", new, "1.0"
    yield "/sendMessage", old, "0.3"
    yield "/getTask", {"taskId": "t"}, "0.3"
    yield "/cancelTask", {"taskId": "t"}, "0.3"


@pytest.mark.parametrize("service", ["green", "white"])
def test_a_lone_surrogate_in_any_field_is_read_as_the_replacement_character(service):
    # A server of its own, since the SDK logs each malformed call and other tests read the log.
    with serving(service) as server, httpx.Client(base_url=server.url, timeout=60) as http:

        def answer(path, content, version):
            response = http.post(path, content=content, headers={"A2A-Version": version})
            assert response.status_code < 500, content
            return response.status_code, re.findall(r'"code": ?(-\d+)', response.text)

        for path, body, version in calls():
            for odd in with_a_surrogate(body):
                escaped, bare = json.dumps(odd), json.dumps(odd, ensure_ascii=False)
                expected = answer(path, escaped.replace("\\ud800", "\\ufffd"), version)
                assert answer(path, escaped, version) == expected, escaped
                assert answer(path, bare.encode(errors="surrogatepass"), version) == expected
        for path in ("/tasks/%ED%A0%80", "/v1/tasks/%ED%A0%80", "/tasks?contextId=%ED%A0%80"):
            assert http.get(path, headers={"A2A-Version": "1.0"}).status_code < 500
        assert http.post("/", content=b'{"id": "\xff"}').status_code == 400


def test_only_the_lone_surrogate_is_replaced(green):
    call = json.dumps(rpc_body("tasks/get", {"id": LONE}) | {"id": "\\ud800 \U0001f600 \udc00"})
    answer = httpx.post(green.url, content=call).json()
    assert (answer["id"], answer["error"]["code"]) == ("\\ud800 \U0001f600 \ufffd", -32001)


def test_a_lone_surrogate_inside_a_requests_own_json_is_no_fault_of_the_server(green, baseline):
    with http_server(lambda _: "no card") as nobody:
        config = {"tasks": [CLICK], "exclude": ["x"], "model_name": "m", "agent_token": "t"}
        for odd in with_a_surrogate(request_for(nobody, **config)):
            assert send(green, odd)["status"]["state"] == "rejected", odd
    with scripted_agent() as agent:
        odd = request_for(agent, tasks=CLICK, **{LONE: 1}) | {LONE: 1}
        assert result_in(send(green, odd))["score"] == 1
    step = {"goal": 'Enter "x"', "axtree_txt": "[1] textbox 'Go'", "episode_id": "e", "url": "u"}
    for odd in with_a_surrogate(step):
        assert send(baseline, odd)["status"]["state"] in ("completed", "rejected"), odd


def test_long_lists_cost_about_as_much_as_short_ones(green):
    """Counted in CPU time, which a busy machine does not add to."""

    def cost(**config):
        before = sum(green.family()[0].cpu_times()[:2])
        assert "serves no agent card" in said(send(green, request_for(nobody, tasks="*", **config)))
        return sum(green.family()[0].cpu_times()[:2]) - before

    names = [f"no-such-task-{n}" for n in range(20_000)]
    with http_server(lambda _: Response(status=404)) as nobody:
        cost()  # This loads the suites.
        # Trying each name on each task costs minutes.
        assert cost(exclude=names) + cost(exclude=[f"*{name}*" for name in names[:2000]]) < 10


@given(st.lists(st.text("*?[]!-.cliktes", min_size=1, max_size=6), max_size=4))
def test_exclude_leaves_out_what_each_pattern_matches(patterns):
    catalogue, chosen = Catalogue({}), ["a.click", "a.click-test", "b.test", "b.[1]", "last"]
    catalogue.add("own", [task_named(CLICK).model_copy(update={"name": name}) for name in chosen])
    expected = [name for name in chosen if not matches_any(name, patterns)]
    config = Config(tasks=["own"], exclude=patterns)
    if expected:
        assert [task.name for task in catalogue.choose(config)] == expected
    else:
        with pytest.raises(InputError, match="leave none"):
            catalogue.choose(config)


@pytest.mark.parametrize("setting", ["tasks", "exclude"])
@pytest.mark.parametrize(
    ("pattern", "limit"),
    [("[" * 900, "the limit is 5000"), (f"[{'a-字' * 20}]", "over 100 ranges")],
    ids=["wildcards", "ranges"],
)
def test_patterns_that_are_slow_to_match_are_refused(green, setting, pattern, limit):
    patterns = [f"{n}{pattern}" for n in range(6)]
    assert limit in said(send(green, request_for(NOBODY, **{setting: patterns})))


def test_a_refused_address_is_noticed_before_any_task_is_looked_up(green):
    task = send(green, request_for("ftp://127.0.0.1", tasks="no-such-task"))
    assert "The agent's address was refused" in said(task)


def test_tasks_that_never_began_a_run_are_still_known_after_a_kill(tmp_path):
    with http_server(lambda _: slow.closing.wait() and "") as slow, scripted_agent() as agent:
        with serving("green", "--out", tmp_path) as green:
            expected = [(send(green, "Hello"), "rejected")]
            for participant in [slow] + [agent] * 10:
                task = send(green, request_for(participant, seeds=50), blocking=False)
                canceled = rpc(green, "tasks/cancel", {"id": task["id"]})["result"]
                assert canceled["status"]["state"] == "canceled"
                expected.append((task, "canceled"))
            cut_off = send(green, request_for(slow), blocking=False)
            green.process.kill()
        with serving("green", "--out", tmp_path) as green:
            for task, state in [*expected, (cut_off, "failed")]:
                found = get(green, task)
                assert (found["status"]["state"], found["contextId"]) == (state, task["contextId"])
            assert "Send the request again" in said(get(green, cut_off))
            assert "not an assessment request" in said(get(green, expected[0][0]))


def test_only_the_newest_tasks_without_a_run_are_kept_on_disk(tmp_path):
    for first in (0, KEPT_TASKS):  # The second server counts the first one's files.
        tasks = UnstartedTasks(tmp_path)
        for number in range(first, first + KEPT_TASKS):
            tasks.save(Task(id=str(number)))
    assert len(list(tmp_path.rglob("*.json"))) == KEPT_TASKS
    assert tasks.get(str(KEPT_TASKS)) and not tasks.get(str(KEPT_TASKS - 1))


def test_an_agent_with_an_unfilled_card_is_labelled_by_its_address(green):
    """AgentBeats' agent template starts out like this."""
    skill = {"id": "", "name": "", "description": "", "tags": [], "examples": []}
    unfilled = card("http://0.0.0.0:9009/", name="", description="", skills=[skill])
    with scripted_agent(card=lambda _: unfilled) as agent:
        result = result_in(send(green, request_for(agent, tasks=CLICK)))
    assert (result["agent"], result["score"]) == (agent.url, 1)
