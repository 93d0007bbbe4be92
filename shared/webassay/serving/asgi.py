"""Runs an ASGI app with uvicorn. Every HTTP server in webassay is set up here."""

import signal
import socket
import threading
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

_DEFAULTS: dict[str, Any] = {
    "log_config": None,  # uvicorn's own handlers would not hide secrets.
    "access_log": False,
    "lifespan": "off",
    "ws": "none",
    "timeout_graceful_shutdown": 1,
}


def new_server(app: ASGIApp, **options: Any) -> uvicorn.Server:
    """Returns a quiet server that has not started. `options` are those of `uvicorn.Config`."""
    return uvicorn.Server(uvicorn.Config(app, **_DEFAULTS | options))


def run_until_stopped(server: uvicorn.Server, listener: socket.socket) -> None:
    """Serves until SIGINT or SIGTERM, and then returns, so that the caller can clean up."""
    # uvicorn raises the signal again after its own shutdown. SIGTERM would end the process there.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server.run([listener])


async def start_in_loop(server: uvicorn.Server, listener: socket.socket | None = None) -> None:
    """Starts serving in the running event loop, and returns. `server.shutdown()` ends it."""
    # `Server.serve` would take the signals for itself, so its parts are run here instead.
    server.config.load()
    server.lifespan = server.config.lifespan_class(server.config)
    await server.startup([listener] if listener else None)
