"""0.3 and 1.0 callers, over both bindings, against 0.3 and 1.0 agents. All are the real SDKs."""

import json
import subprocess
from pathlib import Path

import httpx
import pytest
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.helpers import new_text_message
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    Role,
    SendMessageRequest,
    SubscribeToTaskRequest,
    TaskState,
)

from tests.support.callers import request_for
from tests.support.environments import python_with_sdk_03
from tests.support.processes import serving

PEERS = Path(__file__).with_name("peers")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def agents(baseline):
    with serving(PEERS / "agent_03.py", command=[python_with_sdk_03()]) as old:
        yield {"0.3": old, "1.0": baseline}


async def call_with_03(*arguments):
    command = [python_with_sdk_03(), PEERS / "caller_03.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


async def call_with_10(url, binding, request, endless):
    async with httpx.AsyncClient(timeout=200) as http:
        card = await A2ACardResolver(http, url).get_agent_card()

        def client(**options):
            config = ClientConfig(
                httpx_client=http, supported_protocol_bindings=[binding], **options
            )
            return ClientFactory(config).create(card)

        async def send(text, **options):
            message = SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))
            return [event async for event in client(**options).send_message(message)]

        [sent] = await send(request, streaming=False)
        *_, streamed, _ = await send(request, streaming=True)
        got = await client().get_task(GetTaskRequest(id=sent.task.id))
        [running] = await send(endless, streaming=False, polling=True)
        subscription = client().subscribe(SubscribeToTaskRequest(id=running.task.id))
        subscribed = await anext(subscription)
        canceled = await client().cancel_task(CancelTaskRequest(id=running.task.id))
        await subscription.aclose()
    artifacts = (sent.task.artifacts[0], streamed.artifact_update.artifact, got.artifacts[0])
    state = TaskState.Name(canceled.status.state).removeprefix("TASK_STATE_").lower()
    return (
        [json.loads(a.parts[1].text) for a in artifacts],
        subscribed.task.id == running.task.id,
        state,
    )


@pytest.mark.parametrize("call", [call_with_03, call_with_10])
@pytest.mark.parametrize(
    ("binding", "agent_version"), [("JSONRPC", "0.3"), ("JSONRPC", "1.0"), ("HTTP+JSON", "1.0")]
)
async def test_every_pairing_gives_the_same_result(green, agents, call, binding, agent_version):
    requests = [
        json.dumps(request_for(agents[agent_version], tasks="miniwob.click-test", seeds=seeds))
        for seeds in (1, 1000)
    ]
    results, subscribed, state_after_cancel = await call(green.url, binding, *requests)
    for result in results:
        assert (result["score"], result["max_score"]) == (1, 1)
        assert result["episodes"][0]["details"]["action_history"] == ["click('13')"]
    assert (subscribed, state_after_cancel) == (True, "canceled")
