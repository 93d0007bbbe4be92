"""Opens the sockets on which webassay's servers listen."""

import errno
import resource
import socket
from contextlib import suppress

from webassay.errors import InputError

_OPEN_FILES = 10_240
"""The most that macOS grants."""


def allow_many_connections() -> None:
    """Raises this process's limit on open files, since each episode has its own connection.

    The usual limit is 1,024 on Linux and 256 on macOS, which one run can exceed.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):  # The old limit is enough for most runs.
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def listen(host: str, port: int) -> socket.socket:
    """Returns a socket that listens on the address. Raises InputError, with the cure."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            problem = f"Port {port} is in use. Stop what uses it, or choose another with --port."
        else:
            problem = f"Cannot listen on {host}:{port}: {error}. Check --host and --port."
        raise InputError(problem) from None
    # Connections inherit this. asyncio skips it for such a socket, and each reply then waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    """Returns the address at which this machine reaches a listening socket."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
