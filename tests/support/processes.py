"""The installed command and its servers, as real processes with a clean environment."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("webassay"))
PATH_WITH_COMMANDS = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
"""A PATH on which a shell finds this environment's webassay, python and uv first."""
_NOT_INHERITED = (
    "OPENAI_",
    "ANTHROPIC_",
    "GEMINI_",
    "GOOGLE_",
    "WEBASSAY_",
    "MINIWOB_",
    "BENCHMARK_",
    "PYTEST_",
    "PYTHONDONTWRITEBYTECODE",
)
_STATE = tempfile.TemporaryDirectory()


def environment(**more):
    """Without the developer's keys and settings, so that no test can call a paid model."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name == "WEBASSAY_BROWSER" or not name.startswith(_NOT_INHERITED)
    }
    kept["XDG_STATE_HOME"] = _STATE.name
    if "PYTHONPATH" in more and "PYTHONPATH" in kept:  # It may choose the Playwright under test.
        more["PYTHONPATH"] = f"{kept['PYTHONPATH']}{os.pathsep}{more['PYTHONPATH']}"
    return kept | {name: str(value) for name, value in more.items()}


def webassay(*args, env=None, cwd=None, command=(COMMAND,), timeout=240):
    """Runs to the end, by default in an empty folder, away from any `.env`."""
    with tempfile.TemporaryDirectory() as empty:
        return subprocess.run(
            [*command, *map(str, args)],
            env=environment(**env or {}),
            cwd=cwd or empty,
            capture_output=True,
            text=True,
            timeout=timeout,
            stdin=subprocess.DEVNULL,
        )


def result_of(*args, status=0, **options):
    """The result object that a command prints."""
    done = webassay(*args, "--json", **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return json.loads(done.stdout)


def refusal(*args, **options):
    """The message with which a command refuses bad input."""
    done = webassay(*args, **options)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr


@dataclass
class Running:
    process: subprocess.Popen
    folder: Path
    url: str = ""

    @property
    def log(self):
        return (self.folder / "stderr.log").read_text()

    def family(self):
        me = psutil.Process(self.process.pid)
        return [me, *me.children(recursive=True)]

    def members(self, text):
        """Its descendants that have the text in their command line."""
        found = []
        for member in self.family()[1:]:
            with suppress(psutil.Error):
                found += [member] if text in " ".join(member.cmdline()) else []
        return found


@contextmanager
def started(*args, env=None, cwd=None, command=(COMMAND,)):
    """Runs in the background until the block ends."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "stderr.log").open("w") as log:
        process = subprocess.Popen(
            [*command, *map(str, args)],
            env=environment(**env or {}),
            cwd=cwd or folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
        try:
            yield Running(process, Path(folder))
        finally:
            process.send_signal(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
            process.wait()
            process.stdout.close()


@contextmanager
def serving(*args, port=0, **options):
    """A server on a free port, such as `serving("green")`. Its `url` is ready to use."""
    with started(*args, "--port", port, **options) as server:
        greeting = server.process.stdout.readline()
        assert greeting, server.log
        server.url = greeting.split()[-1]
        yield server


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=90):
    """The condition's first true value. The limit is only there to end a failing test."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def alive(processes):
    """A zombie has ended; only its parent has yet to notice."""
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living
