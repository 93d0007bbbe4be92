"""Stands in for `agentbeats run_ctrl`. `make test-controller` tests the real one."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.http import Response, http_server
from tests.support.processes import free_port

SCHEME = "https" if os.environ["HTTPS_ENABLED"] == "true" else "http"
AGENT_URL = f"{SCHEME}://{os.environ['CLOUDRUN_HOST']}/to_agent/one"


class Agent:
    def start(self):
        self.port = free_port()
        folder = Path(".ab/agents/one")
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "stderr.log").open("w") as log:
            settings = {"AGENT_PORT": str(self.port), "AGENT_URL": AGENT_URL}
            # Through a shell, as the real one does it.
            self.shell = subprocess.Popen(
                "./run.sh", shell=True, stderr=log, env=os.environ | settings
            )

    def call(self, method, path, **options):
        return httpx.request(method, f"http://127.0.0.1:{self.port}{path}", timeout=200, **options)

    def state(self):
        with suppress(httpx.TransportError):
            self.call("GET", "/.well-known/agent-card.json").raise_for_status()
            return "running"
        return "starting"


def answer(request):
    if request.path == "/status":
        return {"running_agents": int(agent.state() == "running")}
    if request.path == "/agents":
        return {"one": {"url": AGENT_URL, "internal_port": agent.port, "state": agent.state()}}
    if request.path == "/agents/one/reset":
        agent.shell.terminate()
        agent.shell.wait()
        agent.start()
        return {}
    path = request.path.removeprefix("/to_agent/one")
    reply = agent.call(request.method, path, content=request.body, headers=request.headers.items())
    return Response(reply.content, reply.status_code, {"Content-Type": "application/json"})


agent = Agent()
agent.start()
with http_server(answer, int(os.environ["PORT"])) as server:
    server.closing.wait()
