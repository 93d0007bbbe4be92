"""`make agentbeats`: a tunnel, AgentBeats' controller behind it, and one of our services."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import httpx
import typer

from webassay.command import run_command, setting
from webassay.errors import InputError, WebassayError
from webassay.processes import tied_process
from webassay.serving.tunnel import quick_tunnel

_START_SECONDS = 120
_EXITED = "run.sh: the agent has exited."

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


class Role(StrEnum):
    GREEN = "green"
    WHITE = "white"


@app.command()
def launch(
    controller: Annotated[Path, typer.Option(help="earthshaker's `agentbeats` command.")],
    role: Role = Role.GREEN,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: 8010 for green, 8011 for white.")
    ] = None,
    public_url: Annotated[
        str | None, typer.Option(help="Your own way to that port, in place of a quick tunnel.")
    ] = None,
) -> None:
    """Serves until interrupted, and prints the address to register."""
    port = port or (8010 if role is Role.GREEN else 8011)
    _check(port, public_url)
    local_url = f"http://127.0.0.1:{port}"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        public_url = (
            public_url or stack.enter_context(quick_tunnel(local_url, os.environ))
        ).rstrip("/")
        # The controller wants run.sh in its folder, and keeps its state beside it.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="agentbeats-")))
        (folder / "run.sh").symlink_to(Path(__file__).resolve().with_name("run.sh"))
        log = folder / "controller.log"
        process = stack.enter_context(
            tied_process(
                [str(controller.absolute()), "run_ctrl"],
                cwd=folder,
                env=_environment(role, port, public_url),
                stdout=stack.enter_context(log.open("w")),
                stderr=subprocess.STDOUT,
            )
        )
        if _agent_starts(process, local_url, folder):
            print(f"The {role} agent is running. Register this address: {public_url}", flush=True)
            process.wait()
        raise WebassayError(f"The controller ended. It said:\n{log.read_text()[-2000:]}")


def _check(port: int, public_url: str | None) -> None:
    if setting("WEBASSAY_TOKEN"):
        raise InputError(
            "AgentBeats sends no token, so every call would fail. Unset WEBASSAY_TOKEN."
        )
    if public_url and not public_url.startswith(("http://", "https://")):
        raise InputError("PUBLIC_URL must be a whole address, such as https://agent.example.com")
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise InputError(
            f"Cannot use port {port}: {error.strerror}. Set PORT to another."
        ) from None


def _environment(role: Role, port: int, public_url: str) -> dict[str, str]:
    address = urlsplit(public_url)
    return os.environ | {
        "HOST": "127.0.0.1",
        "PORT": str(port),
        "CLOUDRUN_HOST": address.netloc + address.path,
        "HTTPS_ENABLED": str(address.scheme == "https").lower(),
        "ROLE": role,
        "AGENT_HOME": str(Path.cwd()),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
    }


def _agent_starts(controller: subprocess.Popen[bytes], url: str, folder: Path) -> bool:
    """False if the controller ends first."""
    deadline = time.monotonic() + _START_SECONDS
    while controller.poll() is None:
        with suppress(httpx.HTTPError, ValueError):
            if httpx.get(f"{url}/status", trust_env=False).json()["running_agents"]:
                return True
        # The controller would wait for ever for the card of an agent that has exited.
        said = "".join(log.read_text() for log in folder.glob(".ab/agents/*/stderr.log"))
        if _EXITED in said or time.monotonic() > deadline:
            raise WebassayError(f"The agent did not start. It said:\n{said[-2000:] or 'nothing'}")
        time.sleep(0.2)
    return False


if __name__ == "__main__":
    run_command(app, sys.argv[1:], "make agentbeats")
