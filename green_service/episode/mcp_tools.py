"""Offers an episode's actions as MCP tools. Each call is a step like any other."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from green_service.episode.episode import Episode
from webassay.actions import ALIASES
from webassay.errors import WebassayError, did_you_mean
from webassay.pictures import in_base64
from webassay.tools import Tool, tools_for

MAX_REQUEST_BYTES = 1_000_000

_OBSERVE = Tool(
    "observe",
    "See the goal and the page as it is now. This costs no step.",
    {"type": "object", "properties": {}},
)
_IN_PARALLEL = (
    "Another action is still under way, so this one was not carried out, and cost no step. "
    "Call one tool at a time."
)


class EpisodeTools:
    """An ASGI app that serves one episode over MCP's streamable HTTP, with no sessions.

    Whoever plays the episode says how to take a step, and how to look at the page again.
    """

    def __init__(
        self,
        episode: Episode,
        take_step: Callable[[str], Awaitable[object]],
        look_again: Callable[[], Awaitable[object]],
    ) -> None:
        self._episode = episode
        self._take_step = take_step
        self._look_again = look_again
        self._tools = {tool.name: tool for tool in [_OBSERVE, *tools_for(episode.tool_names)]}
        self._turn = asyncio.Lock()
        self._is_acting = False
        self.was_reached = False
        """Whether any client has sent a request."""
        self._server: Server[Any] = Server(
            "webassay",
            version=version("webassay"),
            instructions="These tools operate a web browser. Call observe first.",
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.was_reached = True
        # No state outlasts a request, so a manager need not either.
        manager = StreamableHTTPSessionManager(
            self._server,
            json_response=True,
            stateless=True,
            max_request_body_size=MAX_REQUEST_BYTES,
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    async def _list_tools(self, _context: object, _params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.parameters,
                annotations=types.ToolAnnotations(read_only_hint=tool is _OBSERVE),
            )
            for tool in self._tools.values()
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, _context: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if ALIASES.get(call.name, call.name) not in self._tools:
            hint = did_you_mean(call.name, self._tools)
            return _refusal(f"There is no tool named {call.name[:60]!r}.{hint}")
        try:
            if call.name == _OBSERVE.name:
                return await self._observe()
            return await self._act(call.name, call.arguments or {})
        except WebassayError as error:
            return _refusal(str(error))

    async def _observe(self) -> types.CallToolResult:
        async with self._turn:
            if self._episode.ending:
                return _refusal(self._ending_notice())
            await self._look_again()
            return self._page(with_task=True)

    async def _act(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        # Calls that overlap arrive in no certain order, so queueing them could swap two actions.
        if self._is_acting:
            return _refusal(_IN_PARALLEL)
        self._is_acting = True
        try:
            async with self._turn:
                if self._episode.ending:
                    return _refusal(f"{self._ending_notice()} This call was not carried out.")
                await self._take_step(json.dumps({"name": name, "arguments": arguments}))
                return self._page(with_task=False)
        finally:
            self._is_acting = False

    def _page(self, *, with_task: bool) -> types.CallToolResult:
        """Returns what the agent is shown after a call."""
        if self._episode.ending:
            return types.CallToolResult(content=[_text(self._ending_notice())])
        observation, text = self._episode.tool_result(with_task=with_task)
        pictures = [observation.screenshot, observation.som, *observation.zooms]
        if with_task:
            pictures = [*observation.goal_images, *pictures]
        content: list[types.ContentBlock] = [_text(text)]
        content += [_image(png) for png in pictures if png]
        has_failed = bool(observation.last_action_error) and not with_task
        return types.CallToolResult(content=content, is_error=has_failed)

    def _ending_notice(self) -> str:
        """Says that the episode is over, and nothing about its grade."""
        ending = self._episode.ending
        reason = ending.reason.replace("_", " ") if ending else ""
        return f"The episode has ended ({reason}). Call no more tools, and give your reply."


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)


def _image(png: bytes) -> types.ImageContent:
    return types.ImageContent(type="image", data=in_base64(png), mime_type="image/png")


def _refusal(reason: str) -> types.CallToolResult:
    return types.CallToolResult(content=[_text(reason)], is_error=True)
