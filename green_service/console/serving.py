"""Serves the whole console, or only the live view of one run."""

import socket
import threading
import webbrowser
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.routing import BaseRoute

from green_service.console.context import CommandAgents, ConsoleState, refusal_page
from green_service.console.guard import AccessRules, ConsoleGuard
from green_service.console.jobs import JobQueue
from green_service.console.views import live, routes
from webassay.errors import InputError
from webassay.locks import reserve_port
from webassay.serving.asgi import new_server, run_until_stopped
from webassay.serving.connections import TimedHttpProtocol
from webassay.sockets import listen, url_of


def serve_console(
    access: AccessRules,
    port: int,
    out: Path,
    parallel: int,
    environ: Mapping[str, str],
    command_agents: CommandAgents,
) -> None:
    """Serves the console and runs its queue, until the process is told to stop."""
    out = out.absolute()  # Jobs name it, and the next console may start in another folder.
    with _listening(access.host, port) as listener, JobQueue(out, parallel, environ) as queue:
        console = ConsoleState(out, access, environ, queue, command_agents=command_agents)
        server = _server(console, routes())
        print(f"The console for {out} is at {url_of(listener)}", flush=True)
        run_until_stopped(server, listener)


@contextmanager
def watching(run: Path) -> Iterator[str]:
    """Yields the address of a page that shows the run and can change nothing."""
    with _listening("127.0.0.1", 0) as listener:
        console = ConsoleState(run.parent, AccessRules(), {}, only_run=run.name)
        server = _server(console, live.watch_routes())
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        url = url_of(listener)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def open_in_browser(url: str) -> None:
    """Opens a page from a thread, since some browsers do not return until they are closed."""
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


@contextmanager
def _listening(host: str, port: int) -> Iterator[socket.socket]:
    """Listens on a port, and marks it as one that pages under test must not reach."""
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        try:
            stack.enter_context(reserve_port(listener.getsockname()[1]))
        except OSError as error:
            raise InputError(f"Cannot keep pages under test from the console: {error}.") from None
        yield listener


def _server(console: ConsoleState, served: list[BaseRoute]) -> uvicorn.Server:
    app = Starlette(routes=served, exception_handlers={404: refusal_page, InputError: refusal_page})
    app.state.console = console
    guarded = ConsoleGuard(app, console.access, may_be_framed=console.only_run is not None)
    return new_server(guarded, http=TimedHttpProtocol)
