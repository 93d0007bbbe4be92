"""Runs workers on a Ray cluster. Only this package imports Ray, and only once it is asked for."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from urllib.parse import urlsplit

from green_service.workers.forwarding import forwarded
from green_service.workers.process import usable_cores
from green_service.workers.worker import Worker
from webassay.errors import InputError
from webassay.installation import command_for_extra
from webassay.text import clip

LOCAL = "local"
NO_OUTSIDE_CALLS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    # Otherwise Ray finds its own address by aiming a socket at a public name server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_CONNECT_SECONDS = 5
_CLIENT_RETRIES = 2
_RECOUNT_SECONDS = 5.0
_OBJECT_STORE_BYTES = 300_000_000


class Cluster:
    """The backend that starts each worker as a Ray actor.

    It connects to Ray at once, or starts one for `local`, and raises InputError if it cannot.
    """

    def __init__(self, address: str, environ: Mapping[str, str]) -> None:
        if not find_spec("ray"):
            raise InputError(f"--ray needs Ray. Run: {command_for_extra('ray')}")
        self._environ = dict(environ)
        self._worker_variables = self._environ if address == LOCAL else forwarded(environ)
        self._cleanup = ExitStack()
        if address == LOCAL:
            # Ray puts Unix sockets here, so the path must be short.
            home = TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True)
            _start_local(Path(self._cleanup.enter_context(home)))
        else:
            _join(address)
        import ray

        self._cleanup.callback(ray.shutdown)
        self._cores = 0
        self._next_count = 0.0

    @property
    def cores(self) -> int:
        """The cluster's CPUs, counted again every few seconds, since nodes come and go."""
        import ray

        if monotonic() >= self._next_count:
            self._cores = int(ray.cluster_resources().get("CPU", 0))
            self._next_count = monotonic() + _RECOUNT_SECONDS
        return max(self._cores, 1)

    def start(self) -> Worker:
        from green_service.workers.cluster.handle import RayWorker

        return RayWorker(self._worker_variables, self._environ)

    def close(self) -> None:
        self._cleanup.close()


def write_quiet_home(home: Path) -> None:
    """Writes the file without which Ray asks the clouds' metadata services where it runs."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")


def _start_local(home: Path) -> None:
    """Starts a Ray of our own on loopback, which makes no outside calls."""
    write_quiet_home(home)
    # Any process on this machine could otherwise run code through Ray's ports.
    os.environ.update(NO_OUTSIDE_CALLS, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
    with _at_home(home):
        _init(
            LOCAL,
            num_cpus=usable_cores(),
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            _node_ip_address="127.0.0.1",
            _temp_dir=str(home),
        )


@contextmanager
def _at_home(home: Path) -> Iterator[None]:
    """Sets HOME for the block, so that the processes that Ray starts inherit it."""
    own = os.environ.get("HOME", "/")
    os.environ["HOME"] = str(home)
    try:
        yield
    finally:
        os.environ["HOME"] = own


def _join(address: str) -> None:
    """Connects to a running cluster.

    The address is tried first, since Ray itself would go on trying a dead one for minutes.
    """
    if address != "auto":
        try:
            place = urlsplit(address if "://" in address else f"//{address}")
            if place.scheme not in ("", "ray") or not (place.hostname and place.port):
                raise ValueError
            socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
        except ValueError:
            raise InputError("--ray takes local, auto, HOST:PORT or ray://HOST:PORT.") from None
        except OSError as error:
            raise InputError(
                f"Cannot reach Ray at {address}: {error.strerror or error}. "
                "Start its head, or check the address."
            ) from None
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    retries = _CLIENT_RETRIES if address.startswith("ray://") else 0
    for _ in range(retries):
        with suppress(InputError):  # Its server now and then fails to start a client's session.
            return _init(address)
    return _init(address)


def _init(address: str, **options: object) -> None:
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)  # type: ignore[arg-type]
    except Exception as error:  # Ray's errors have no common base class.
        said = clip("".join(str(error).strip().splitlines()[-1:]), 500)  # The rest is a traceback.
        raise InputError(
            f"Ray ({address}) cannot be used: {said} See docs/guides/ray.md."
        ) from None
