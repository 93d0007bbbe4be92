"""A command agent on the OpenAI Agents SDK, with a scripted model."""

import asyncio
import os
import sys

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI


async def main():
    set_tracing_disabled(True)
    model = OpenAIChatCompletionsModel(
        "scripted", AsyncOpenAI(base_url=sys.argv[1], api_key="none")
    )
    address = {"url": os.environ["WEBASSAY_MCP_URL"]}
    async with MCPServerStreamableHttp(address, client_session_timeout_seconds=120) as browser:
        agent = Agent(name="Shopper", model=model, mcp_servers=[browser])
        result = await Runner.run(agent, sys.stdin.read(), max_turns=50)
    print(result.final_output)


asyncio.run(main())
