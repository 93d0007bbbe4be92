"""Ray runs only in a network namespace that has nothing but loopback."""

import shutil
import subprocess
import sys

import pytest

from tests.support.processes import COMMAND, ROOT, free_port, refusal, webassay

pytestmark = pytest.mark.slow

UNSHARE = ["unshare", "--map-root-user", "--net"]
# A new namespace's loopback is down. This raises it (SIOCSIFFLAGS), and becomes the command.
INSIDE = """
import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))
os.execvp(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def closed():
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("no network namespace can be made here")
    return [*UNSHARE, sys.executable, "-c", INSIDE]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("chosen", ["not client_port", "client_port or stopped"])
@pytest.mark.sweep
def test_the_contract_holds_on_a_head_and_two_nodes(closed, chosen):
    inner = [sys.executable, "-m", "pytest", "-q", "-k", chosen, "tests/workers/test_contract.py"]
    done = webassay(*inner, command=closed, cwd=ROOT, env={"RAY_TESTS_NAMESPACE": 1}, timeout=580)

    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout + done.stderr


@pytest.mark.sweep
def test_a_local_cluster_gives_a_score(closed):
    done = webassay(
        COMMAND, "run", "shop.add-1", "--agent", "oracle", "--ray", "local", command=closed
    )

    assert "passed 1 of 1" in done.stdout, done.stderr


def test_a_bad_address_is_refused_before_ray_is_started():
    assert "Cannot reach Ray" in refusal("run", "--ray", f"127.0.0.1:{free_port()}")
    assert "HOST:PORT" in refusal("run", "--ray", "http://127.0.0.1")
