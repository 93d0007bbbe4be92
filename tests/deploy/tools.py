"""The outside programs that these tests use: real ones, set up on demand, and stand-ins."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.processes import ROOT

TUNNEL_URL = "https://four-plain-test-words.trycloudflare.com"
ANNOUNCE = f"""
echo 'INF Requesting new quick Tunnel on trycloudflare.com...' >&2
echo 'INF |  {TUNNEL_URL}  |' >&2
"""
"""Shell lines that say what cloudflared says on getting an address."""
STAY = "while :; do sleep 600; done"


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def from_conda_forge(name, version):
    """Installed once, and kept between test runs."""
    folder = ROOT / ".cache" / f"{name}-{version}"
    folder.parent.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "bin" / name).exists():
            conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
            if not conda:
                _unavailable(f"{name} comes from conda-forge: put micromamba on PATH.")
            shutil.rmtree(folder, ignore_errors=True)
            channel = ["--override-channels", "--channel", "conda-forge"]
            _install(conda, "create", "--yes", "--prefix", folder, *channel, f"{name}={version}")
    return folder / "bin" / name


def nginx():
    return from_debian("nginx", "nginx-light")


def from_debian(name, package):
    path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
    # apt refuses to run twice at once.
    with FileLock(Path(tempfile.gettempdir(), f"webassay-apt-{os.geteuid()}.lock")):
        if not shutil.which(name, path=path):
            if os.geteuid() != 0 or not shutil.which("apt-get"):
                _unavailable(f"{name} is not installed, and only root can install it with apt.")
            _install("apt-get", "update")
            _install("apt-get", "install", "--yes", "--no-install-recommends", package)
    return shutil.which(name, path=path)


def _install(*command):
    quietly = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, env=quietly, capture_output=True, text=True)
    if done.returncode:
        _unavailable(f"{command[0]} failed: {done.stderr[-1000:]}")


def _unavailable(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
