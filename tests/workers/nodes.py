"""A real Ray cluster on loopback: a head and two nodes. Only ever started in a closed namespace.

`ray start` joins a node only with the address discovery that aims at a public name server, so Ray's
own helper for such clusters starts them, in a process of its own.
"""

import json
import os
import secrets
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from green_service.workers.cluster import NO_OUTSIDE_CALLS, write_quiet_home
from tests.support.processes import ROOT, Running, free_port, started
from webassay.processes import kill_trees

IS_CLOSED = "RAY_TESTS_NAMESPACE" in os.environ


@dataclass
class Nodes:
    address: str
    client_address: str
    variables: dict
    greens_own: Path
    """A folder that the nodes cannot see."""
    workers: list[Running]


@contextmanager
def cluster():
    assert psutil.net_if_addrs()["lo"] and not any(
        stats.isup for name, stats in psutil.net_if_stats().items() if name != "lo"
    )
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as scratch:
        home, client_port = Path(scratch), free_port()
        (hidden := home / "green").mkdir()
        write_quiet_home(home)
        variables = NO_OUTSIDE_CALLS | {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
        }
        browsers = os.environ.get("PLAYWRIGHT_BROWSERS_PATH", Path.home() / ".cache/ms-playwright")
        env = variables | {"HOME": home, "RAY_TMPDIR": home, "PLAYWRIGHT_BROWSERS_PATH": browsers}
        blind = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            f'mount -t tmpfs none {hidden} && exec "$@"',
            "sh",
        ]
        with started(
            sys.executable, "-m", __name__, client_port, command=blind, env=env, cwd=ROOT
        ) as ray:
            try:
                told = next((line for line in ray.process.stdout if line.startswith("[")), None)
                assert told, ray.log
                address, *raylets = json.loads(told)
                workers = [Running(psutil.Process(pid), home) for pid in raylets]
                yield Nodes(address, f"ray://127.0.0.1:{client_port}", variables, hidden, workers)
            finally:
                kill_trees(ray.family()[::-1] if ray.process.poll() is None else [])


def _serve(client_port):
    from ray.cluster_utils import Cluster

    nodes = Cluster()
    usual = {"node_ip_address": "127.0.0.1", "object_store_memory": 100_000_000}
    head = {"include_dashboard": False, "ray_client_server_port": int(client_port)}
    # Ray's default takes some 20 s to be sure that a node has gone.
    head["_system_config"] = {"health_check_period_ms": 1000, "health_check_initial_delay_ms": 0}
    nodes.add_node(num_cpus=0, **head, **usual)
    workers = [nodes.add_node(num_cpus=1, **usual) for _ in range(2)]
    raylets = [node.all_processes["raylet"][0].process.pid for node in workers]
    print(json.dumps([nodes.address, *raylets]), flush=True)
    time.sleep(3600)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
