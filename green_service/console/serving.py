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

from green_service.console.context import ConsoleState, Offered, on_refusal
from green_service.console.guard import Admission, ConsoleGuard
from green_service.console.jobs import JobQueue
from green_service.console.views import live, routes
from webassay.errors import InputError
from webassay.locks import reserve_port
from webassay.serving.asgi import new_server, run_until_stopped
from webassay.serving.connections import TimedHttpProtocol
from webassay.sockets import listen, url_of


def serve_console(
    admission: Admission,
    port: int,
    out: Path,
    parallel: int,
    environ: Mapping[str, str],
    offered: Offered,
) -> None:
    out = out.absolute()  # Jobs name it, and the next console may start in another folder.
    with _listening(admission.host, port) as listener, JobQueue(out, parallel, environ) as queue:
        server = _server(ConsoleState(out, admission, environ, queue, offered=offered), routes())
        print(f"The console for {out} is at {url_of(listener)}", flush=True)
        run_until_stopped(server, listener)


@contextmanager
def watching(run: Path) -> Iterator[str]:
    """Yields the address of a page that shows the run and can change nothing."""
    with _listening("127.0.0.1", 0) as listener:
        server = _server(
            ConsoleState(run.parent, Admission(), {}, only=run.name), live.watch_routes()
        )
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        url = url_of(listener)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def open_in_browser(url: str) -> None:
    """In a thread, since some browsers do not return until they are closed."""
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


@contextmanager
def _listening(host: str, port: int) -> Iterator[socket.socket]:
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        try:
            stack.enter_context(reserve_port(listener.getsockname()[1]))
        except OSError as error:
            raise InputError(f"Cannot keep pages under test from the console: {error}.") from None
        yield listener


def _server(desk: ConsoleState, served: list[BaseRoute]) -> uvicorn.Server:
    app = Starlette(routes=served, exception_handlers={404: on_refusal, InputError: on_refusal})
    app.state.desk = desk
    guarded = ConsoleGuard(app, desk.admission, may_be_framed=desk.only is not None)
    return new_server(guarded, http=TimedHttpProtocol)
