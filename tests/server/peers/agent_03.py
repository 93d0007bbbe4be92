"""A text-only agent on a2a-sdk 0.3, shaped like the AgentBeats template. It clicks the button."""

import re
import socket

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, Part, TaskState, TextPart
from a2a.utils import new_agent_text_message, new_task


class Clicker(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.update_status(TaskState.working, new_agent_text_message("finish('decoy')"))
        bid = re.search(r"\[(\w+)\] button", context.get_user_input())[1]
        await updater.add_artifact([Part(TextPart(text=f"I see it. ```click('{bid}')```"))])
        await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]
card = AgentCard(
    name="Old clicker",
    description="Clicks.",
    version="1",
    url=f"http://0.0.0.0:{port}/",
    capabilities=AgentCapabilities(streaming=True),
    default_input_modes=["text"],
    default_output_modes=["text"],
    skills=[],
)
app = A2AStarletteApplication(card, DefaultRequestHandler(Clicker(), InMemoryTaskStore())).build()
print(f"http://127.0.0.1:{port}", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
