"""Calls green as AgentBeats' runners do, on a2a-sdk 0.3: `gateway_03.py URL REQUEST...`.

It prints each request's status and rows.
"""

import asyncio
import json
import sys
from contextlib import suppress

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory, create_text_message_object


def rows(task):
    for artifact in task.artifacts or []:
        for part in artifact.parts:
            with suppress(ValueError):
                yield part.root.data if part.root.kind == "data" else json.loads(part.root.text)


async def assess(client, request):
    updates = client.send_message(create_text_message_object(content=request))
    task = [task async for task, _ in updates][-1]
    return {"status": task.status.state.value, "results": list(rows(task))}


async def main(url, *requests):
    async with httpx.AsyncClient(timeout=200) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        card.url = url
        client = ClientFactory(ClientConfig(httpx_client=http, streaming=True)).create(card)
        print(json.dumps([await assess(client, request) for request in requests]))


asyncio.run(main(*sys.argv[1:]))
