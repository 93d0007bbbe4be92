"""Workers as Ray actors. Only this package imports Ray, and only once it is asked for."""

import logging
import os
import secrets
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from time import monotonic
from urllib.parse import urlsplit

from green_service.workers.backend import Worker
from green_service.workers.forwarding import forwarded
from green_service.workers.process import usable_cores
from webassay.errors import InputError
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
    """Raises InputError unless it can connect."""

    def __init__(self, address: str, environ: Mapping[str, str]) -> None:
        if not find_spec("ray"):
            raise InputError("--ray needs Ray. In a clone, install it with: pip install '.[ray]'")
        self._environ = dict(environ)
        self._given = self._environ if address == LOCAL else forwarded(environ)
        self._held = ExitStack()
        if address == LOCAL:
            home = Path(
                self._held.enter_context(tempfile.TemporaryDirectory("", "ray-", "/tmp", True))
            )
            _start_local(home)
        else:
            _join(address)
        import ray

        self._held.callback(ray.shutdown)
        self._counted = (-_RECOUNT_SECONDS, 0)

    @property
    def cores(self) -> int:
        """Nodes come and go."""
        import ray

        if monotonic() - self._counted[0] >= _RECOUNT_SECONDS:
            self._counted = monotonic(), int(ray.cluster_resources().get("CPU", 0))
        return max(self._counted[1], 1)

    def start(self) -> Worker:
        from green_service.workers.cluster.handle import RayWorker

        return RayWorker(self._given, self._environ)

    def close(self) -> None:
        self._held.close()


def write_quiet_home(home: Path) -> None:
    """Without this file in its home, Ray asks the clouds' metadata services where it runs."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")


def _start_local(home: Path) -> None:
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
    own = os.environ.get("HOME", "/")
    os.environ["HOME"] = str(home)
    try:
        yield
    finally:
        os.environ["HOME"] = own


def _join(address: str) -> None:
    """Ray itself would go on trying a dead address for minutes."""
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
    for _ in range(_CLIENT_RETRIES * address.startswith("ray://")):
        with suppress(InputError):  # Its server now and then fails to start a client's session.
            return _init(address)
    return _init(address)


def _init(address: str, **options: object) -> None:
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)  # type: ignore[arg-type]
    except Exception as error:  # It has no error tree.
        said = clip("".join(str(error).strip().splitlines()[-1:]), 500)  # The rest is a traceback.
        raise InputError(f"Ray ({address}) cannot be used: {said} See docs/ray.md.") from None
