"""The product as a user gets it: from a wheel, from git, and from the docs."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.environments import new_environment, uv
from tests.support.processes import PATH_WITH_COMMANDS, ROOT, free_port, result_of, started


def score_when_installed(source, folder):
    python = new_environment(folder, source, "--constraint", ROOT / "deploy/constraints.txt")
    command = [python.with_name("webassay")]
    if sys.version_info >= (3, 13):
        follow_the_advice(command)
    return result_of("run", "miniwob.click-test", command=command)["score"]


def follow_the_advice(command):
    """BrowserGym cannot be installed as a dependency here, so the error ends with a command."""
    refused = subprocess.run([*command, "run"], capture_output=True, text=True)
    assert refused.returncode == 2
    advice = refused.stderr.strip().splitlines()[-1]
    # The advice may begin with uv, which this environment has.
    subprocess.run(advice, shell=True, check=True, env={**os.environ, "PATH": PATH_WITH_COMMANDS})


@pytest.mark.slow
def test_a_wheel_gives_a_score(tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    assert score_when_installed(wheel, tmp_path / "env") == 1


@pytest.mark.slow
@pytest.mark.sweep
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_git_url_gives_a_score(tmp_path):
    assert score_when_installed(f"git+{ROOT.as_uri()}", tmp_path / "env") == 1


def test_the_agent_in_the_docs_plays(tmp_path):
    code = re.search(
        r"```python\n(.*?)```", (ROOT / "docs/guides/your-agent.md").read_text(), re.DOTALL
    )[1]
    (script := tmp_path / "my_agent.py").write_text(code.replace("8001", str(port := free_port())))
    with started(script, command=[sys.executable]) as agent:
        assert agent.process.stdout.readline(), agent.log
        tasks = ["miniwob.click-button", "miniwob.enter-text"]
        result = result_of(
            "run", *tasks, "--seeds", 2, "--concurrency", 2, "--agent", f"http://127.0.0.1:{port}"
        )
    assert result["score"] == 4
