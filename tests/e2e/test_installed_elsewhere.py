"""The product as a user gets it: from a wheel, from git, and from the docs."""

import re
import sys

import pytest

from tests.support.environments import new_environment, uv
from tests.support.processes import ROOT, free_port, result_of, started


@pytest.mark.slow
def test_a_wheel_and_a_git_url_each_give_a_score(tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    python = new_environment(
        tmp_path / "env", wheel, "--constraint", ROOT / "deploy/constraints.txt"
    )
    installed = [python.with_name("webassay")]
    assert result_of("run", "miniwob.click-test", command=installed)["score"] == 1
    if (ROOT / ".git").exists():
        uv("pip", "install", "--python", python, "--no-deps", "--reinstall", f"git+{ROOT.as_uri()}")
        assert result_of("run", "miniwob.click-test", command=installed)["score"] == 1


def test_the_agent_in_the_docs_plays(tmp_path):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/your-agent.md").read_text(), re.DOTALL)[
        1
    ]
    (script := tmp_path / "my_agent.py").write_text(code.replace("8001", str(port := free_port())))
    with started(script, command=[sys.executable]) as agent:
        assert agent.process.stdout.readline(), agent.log
        tasks = ["miniwob.click-button", "miniwob.enter-text"]
        result = result_of("run", *tasks, "--seeds", 2, "--agent", f"http://127.0.0.1:{port}")
    assert result["score"] == 4
