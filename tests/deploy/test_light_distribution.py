"""The light distribution in deploy/white: `webassay` and the white service, with no browser."""

import shlex
import shutil
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement

from tests.support.environments import LIGHT_DISTRIBUTION, new_environment, uv
from tests.support.model_server import model_server
from tests.support.processes import ROOT, refusal, result_of, serving, webassay

MAIN, LIGHT = (
    tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    for folder in (ROOT, LIGHT_DISTRIBUTION)
)
OWN_AGENT = r"""
import re, sys
from webassay import serve_agent

class Clicker:
    def act(self, observation):
        button = re.search(r"\[(\w+)\] button", observation.axtree_txt)[1]
        return f"click({button!r})"

serve_agent(Clicker, port=int(sys.argv[-1]))
"""


def names(requirements):
    return {Requirement(requirement).name for requirement in requirements}


def score_of(agent):
    """The score that the main distribution, which runs these tests, gives a served agent."""
    return result_of("run", "miniwob.click-test", "--agent", agent.url)["score"]


@pytest.mark.parametrize("field", ["version", "requires-python", "license"])
def test_it_describes_itself_as_the_main_distribution_does(field):
    assert LIGHT[field] == MAIN[field]


def test_its_requirements_are_among_the_main_distributions():
    assert names(LIGHT["dependencies"]) <= names(MAIN["dependencies"])
    for extra, requirements in LIGHT["optional-dependencies"].items():
        assert set(requirements) <= {*MAIN["dependencies"], *MAIN["optional-dependencies"][extra]}


def test_every_extra_holds_what_all_model_agents_need():
    extras = LIGHT["optional-dependencies"]
    assert all(set(extras["openai"]) <= set(requirements) for requirements in extras.values())


@pytest.mark.slow
@pytest.mark.parametrize("how", [["--wheel"], []], ids=["directly", "through an sdist"])
def test_a_wheel_from_a_dirty_clone_holds_the_source_and_nothing_else(tmp_path, how):
    clone = tmp_path / "clone"
    for folder in ("deploy/white", "shared", "white_service"):
        shutil.copytree(ROOT / folder, clone / folder)
    shutil.copy(ROOT / "LICENSE", clone)
    for stray in (".env", "cli.py.orig", "results/result.json", "__pycache__/cli.pyc"):
        for folder in ("deploy/white", "shared/webassay", "white_service"):
            (clone / folder / stray).parent.mkdir(exist_ok=True)
            (clone / folder / stray).touch()

    uv("build", *how, "--out-dir", tmp_path, clone / "deploy/white")

    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        files = {name for name in archive.namelist() if ".dist-info/" not in name}
    expected = {"webassay/LICENSE", "webassay/py.typed", "white_service/py.typed"}
    for package in (ROOT / "shared/webassay", ROOT / "white_service"):
        expected |= {str(file.relative_to(package.parent)) for file in package.rglob("*.py")}
    assert files == expected


@pytest.mark.slow
@pytest.mark.sweep
def test_it_has_no_browser_and_serves_agents_that_the_main_distribution_scores(tmp_path):
    python = new_environment(tmp_path / "env", LIGHT_DISTRIBUTION)
    light = [python.with_name("webassay")]

    for module in ("playwright", "browsergym", "openai", "green_service"):
        assert "ModuleNotFoundError" in webassay("-c", f"import {module}", command=[python]).stderr
    assert "install the main distribution" in refusal("run", "miniwob", command=light)
    assert "BrowserGym is not installed" in refusal("white", "--agent-class", "a:B", command=light)
    with serving("-c", OWN_AGENT, command=[python]) as agent:
        assert score_of(agent) == 1
    with serving("white", command=light) as baseline:
        assert score_of(baseline) == 1


@pytest.mark.slow
@pytest.mark.sweep
@pytest.mark.parametrize("api", ["chat", "anthropic-computer", "gemini-computer"])
def test_a_model_agent_names_the_one_command_that_makes_it_start(tmp_path, api):
    python = new_environment(tmp_path / "env", LIGHT_DISTRIBUTION)
    light = [python.with_name("webassay")]
    with model_server() as model:
        flags = ["--model-api", api, "--model-name", "scripted", "--base-url", model.base_url]
        [message] = refusal("white", *flags, command=light).splitlines()
        program, *arguments = shlex.split(message.partition("Run: ")[2])
        assert program == "uv"  # since this environment has no pip
        uv(*arguments)
        with serving("white", *flags, command=light) as agent:
            assert agent.url.startswith("http://127.0.0.1:")
