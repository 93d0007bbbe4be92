"""Python environments apart from the one that runs the tests."""

import subprocess
import sys

from filelock import FileLock

from tests.support.processes import ROOT

LIGHT_DISTRIBUTION = ROOT / "deploy/white"


def uv(*args):
    done = subprocess.run(
        [sys.executable, "-m", "uv", *map(str, args)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def new_environment(folder, *requirements):
    uv("venv", "--clear", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder / "bin/python", *requirements)
    return folder / "bin/python"


def kept_environment(name, *requirements):
    """Built once, and kept between test runs."""
    folder = ROOT / ".cache" / name
    folder.parent.mkdir(exist_ok=True)
    stamp = folder / "requirements.txt"
    with FileLock(f"{folder}.lock"):
        if not stamp.exists() or stamp.read_text() != "\n".join(requirements):
            new_environment(folder, *requirements)
            stamp.write_text("\n".join(requirements))
    return folder / "bin/python"


def python_with_sdk_03():
    return kept_environment("a2a-0.3", "a2a-sdk[http-server]==0.3.26", "uvicorn")
