"""A caller on a2a-sdk 0.3: `caller_03.py URL TRANSPORT REQUEST ENDLESS_REQUEST`.

It prints what each operation gave.
"""

import asyncio
import json
import sys

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory, create_text_message_object
from a2a.types import TaskIdParams, TaskQueryParams


async def main(url, transport, request, endless):
    async with httpx.AsyncClient(timeout=200) as http:
        card = await A2ACardResolver(http, url).get_agent_card()

        def client(**options):
            config = ClientConfig(
                httpx_client=http,
                supported_transports=[transport],
                use_client_preference=True,
                **options,
            )
            return ClientFactory(config).create(card)

        async def last_task(events):
            return [task async for task, _ in events][-1]

        def send(text, **options):
            return last_task(
                client(**options).send_message(create_text_message_object(content=text))
            )

        sent, streamed = await send(request, streaming=False), await send(request, streaming=True)
        got = await client().get_task(TaskQueryParams(id=sent.id))
        running = TaskIdParams(id=(await send(endless, streaming=False, polling=True)).id)
        subscription = client().resubscribe(running)
        subscribed, _ = await anext(subscription)
        canceled = await client().cancel_task(running)
        await last_task(subscription)
    results = [json.loads(task.artifacts[0].parts[1].root.text) for task in (sent, streamed, got)]
    print(json.dumps([results, subscribed.id == running.id, canceled.status.state.value]))


asyncio.run(main(*sys.argv[1:]))
