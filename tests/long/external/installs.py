"""Each benchmark's real package, in an environment of its own, with no way out of loopback."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock

from green_service.workers.browsers import find_browser
from tests.deploy.tools import from_conda_forge
from tests.support.agents import scripted_agent
from tests.support.environments import uv
from tests.support.processes import ROOT, environment, free_port, result_of

_PUNKT_FILES = ("collocations.tab", "sent_starters.txt", "abbrev_types.txt", "ortho_context.tab")


@cache
def installed(extra):
    """As `make install-bm-NAME` installs it. Kept until the project's requirements change."""
    python, more = sys.executable, ["--constraint", ROOT / "deploy/constraints.txt"]
    if extra == "webarena-verified":
        more = []
        python = python if sys.version_info >= (3, 12) else from_conda_forge("python", "3.12")
    if extra == "visualwebarena":
        if not (torch := os.environ.get("WEBASSAY_TEST_TORCH")):
            pytest.skip("Set WEBASSAY_TEST_TORCH to a CPU wheel, or to 'torch' for several GB.")
        more += [torch]
    folder = ROOT / ".cache" / f"bm-{extra}"
    folder.parent.mkdir(exist_ok=True)
    stamp, overrides = folder / "requirements.toml", ROOT / "deploy/overrides.txt"
    wanted = (ROOT / "pyproject.toml").read_text() + overrides.read_text()
    with FileLock(f"{folder}.lock"):
        if not stamp.exists():
            uv("venv", "--clear", "--python", python, folder)
        if not stamp.exists() or stamp.read_text() != wanted:
            uv("pip", "install", "--python", folder / "bin/python", "-e", f"{ROOT}[{extra}]", *more)
            if extra != "workarena":  # It refuses any Playwright but BrowserGym's.
                uv(
                    "pip",
                    "install",
                    "--python",
                    folder / "bin/python",
                    "--no-deps",
                    "-r",
                    overrides,
                )
            stamp.write_text(wanted)
    return folder


@dataclass
class Install:
    extra: str
    folder: Path
    """For this test's own files."""

    @property
    def variables(self):
        # An empty model is enough for NLTK to split words, and keeps it from downloading one.
        english = self.folder / "nltk/tokenizers/punkt_tab/english"
        english.mkdir(parents=True, exist_ok=True)
        for name in _PUNKT_FILES:
            (english / name).touch()
        nowhere = f"http://127.0.0.1:{free_port()}"
        return {
            "NLTK_DATA": self.folder / "nltk",
            "XDG_CACHE_HOME": self.folder / "cache",
            "HF_HOME": self.folder / "hub",
            "WEBASSAY_OUT": self.folder / "results",
            **dict.fromkeys(["HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_EVALUATE_OFFLINE"], 1),
            **dict.fromkeys(["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"], nowhere),
            **dict.fromkeys(["no_proxy", "NO_PROXY"], "127.0.0.1"),
        } | _browser()

    def options(self, env):
        return {"command": [installed(self.extra) / "bin/webassay"], "env": self.variables | env}

    def play(self, *args, replies, env):
        """`replies` has, under a part of a goal, a list of replies for each episode with that goal.

        A reply may be a function of the step.
        """
        scripts, by_episode = {goal: iter(lists) for goal, lists in replies.items()}, {}

        def behave(step):
            if step["episode_id"] not in by_episode:
                goal = next(goal for goal in scripts if goal in step["goal"])
                by_episode[step["episode_id"]] = iter(next(scripts[goal]))
            reply = next(by_episode[step["episode_id"]])
            return reply(step) if callable(reply) else reply

        with scripted_agent(behave) as agent:
            flags = ["--agent", agent.url, "--concurrency", 1]
            return result_of("run", *args, *flags, timeout=1500, **self.options(env)), agent.steps

    def python(self, *args, env=None):
        done = subprocess.run(
            [installed(self.extra) / "bin/python", *args],
            env=environment(**self.variables | (env or {})),
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def task(self, place, number, key="task_id"):
        """As the package's own file has it, so that no answer is copied into a test."""
        [file] = installed(self.extra).glob(f"lib/*/site-packages/{place}")
        return next(task for task in json.loads(file.read_bytes()) if task[key] == number)


def _browser():
    """Found before the cache folder is moved."""
    return {"WEBASSAY_BROWSER": find_browser(os.environ)}


def outcomes(result):
    return [(episode["outcome"], episode["reward"]) for episode in result["episodes"]]


PASSED, FAILED = ("passed", 1), ("failed", 0)
