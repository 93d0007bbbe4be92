"""What can be checked with no Docker engine. `make check-images` runs the Dockerfiles' steps."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml

from deploy.check_images import instructions
from tests.deploy.tools import from_conda_forge, script
from tests.support.callers import request_for, result_in, send
from tests.support.processes import ROOT, refusal, serving, webassay

ROLES = ("green", "white")


def compose(*arguments, **variables):
    """The resolved file, with no variables but these."""
    program = from_conda_forge("docker-compose", "5.5.1")
    files = ["--file", ROOT / "docker-compose.yml", "--env-file", os.devnull]
    command = [program, *files, *arguments, "config", "--format", "json"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_compose_is_valid_confined_and_keeps_results():
    assert compose().keys() == set(ROLES)
    services = compose("--profile", "tunnel")
    assert services["tunnel"]["command"] == ["tunnel", "--url", "http://green:8000"]
    assert all(service["cap_drop"] == ["ALL"] for service in services.values())
    assert {port["host_ip"] for role in ROLES for port in services[role]["ports"]} == {"127.0.0.1"}
    [volume] = services["green"]["volumes"]
    assert f"WEBASSAY_OUT={volume['target']}" in (ROOT / "Dockerfile.green").read_text()


def test_only_white_gets_the_models_key():
    services = compose("--profile", "tunnel", OPENAI_API_KEY="the-key")
    assert [name for name in services if "the-key" in json.dumps(services[name])] == ["white"]


def test_both_services_get_the_proxy_and_only_green_its_allow_lists():
    proxy = {
        "HTTP_PROXY": "http://one.test",
        "HTTPS_PROXY": "http://two.test",
        "NO_PROXY": "a.test",
    }
    allowed = {"WEBASSAY_PROXY_NAMES": "*.corp.test", "WEBASSAY_ALLOW_ENV": "HF_TOKEN"}
    for given in (proxy, {name.lower(): value for name, value in proxy.items()}):
        services = compose(**given, **allowed)
        assert (proxy | allowed).items() <= services["green"]["environment"].items()
        assert proxy.items() <= services["white"]["environment"].items()
        assert allowed.keys().isdisjoint(services["white"]["environment"])


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"WEBASSAY_AGENT_TOKEN": "secret", "WEBASSAY_ALLOW_AGENT": "127.0.0.1"},
    ],
    ids=["all empty", "a token for white"],
)
@pytest.mark.sweep
def test_the_services_work_with_the_variables_that_compose_passes(variables):
    services = compose(**variables)
    with (
        serving("green", env=services["green"]["environment"]) as green,
        serving("white", env=services["white"]["environment"]) as white,
    ):
        result = result_in(send(green, request_for(white, tasks="miniwob.click-test")))
    assert (result["score"], result["model"]) == (1, "no model (baseline)")


@pytest.mark.parametrize("role", ROLES)
def test_an_image_is_pinned_and_unprivileged(role):
    steps = instructions(ROOT / f"Dockerfile.{role}")
    last = dict(steps)
    assert re.fullmatch(r"debian:\w+-\d{8}-slim", last["FROM"])
    assert int(last["USER"]) > 0 and "curl" in last["HEALTHCHECK"]
    scripts = " ".join(rest for word, rest in steps if word == "RUN")
    assert {"curl", "tini", "--constraint"} <= set(scripts.split())
    assert ("chromium" in scripts) == (role == "green")
    if role == "green":
        assert scripts.index("overrides.txt") > scripts.index("constraints.txt")


def copied_into(role):
    steps = instructions(ROOT / f"Dockerfile.{role}")
    return {source for word, rest in steps if word == "COPY" for source in rest.split()[:-1]}


def test_the_build_context_is_exactly_what_the_images_copy():
    context = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert set(context) == copied_into("green") | copied_into("white")
    assert all((ROOT / source).exists() for source in context)


def test_whites_image_holds_the_light_distribution_with_every_extra():
    assert copied_into("white").isdisjoint({"pyproject.toml", "green_service"})
    dockerfile = (ROOT / "Dockerfile.white").read_text()
    light = tomllib.loads((ROOT / "deploy/white/pyproject.toml").read_text())["project"]
    assert all(f'extras["{name}"]' in dockerfile for name in light["optional-dependencies"])


def test_the_workflows_pass_actionlint():
    workflows = list((ROOT / ".github/workflows").iterdir())
    starters = ROOT / "green_service/cli/starter/webassay.yml"
    command = [from_conda_forge("actionlint", "1.7.12"), *workflows, starters]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


class Checkout:
    """A copy of deploy/, and a docker that records its calls and fails the one named by FAIL."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(ROOT / "deploy", folder / "deploy")
        record = f'echo "$* <$(cat)>" >> {folder}/calls; [ "$1" != "$FAIL" ]'
        script(folder / "docker", record)

    def options(self, **variables):
        names = ["REGISTRY", "GITHUB_USERNAME", "GITHUB_TOKEN", "TAG", "PREFETCH", "FAIL"]
        unset = dict.fromkeys(names, "")
        return {
            "command": [sys.executable, self.folder / "deploy/containerize.py"],
            "env": unset | variables | {"PATH": f"{self.folder}:{os.environ['PATH']}"},
        }

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def images(self):
        names = ("green.json5", "white.json5", "scenario.toml")
        texts = [(self.folder / "deploy/agentbeats" / name).read_text() for name in names]
        return sorted(re.findall(r'image(?::| =) "(.+?)"', "".join(texts)))


ACCOUNT = {"REGISTRY": "registry.test", "GITHUB_USERNAME": "Someone", "GITHUB_TOKEN": "the-token"}


def test_containerize_builds_pushes_and_fills_in_the_names(tmp_path):
    checkout = Checkout(tmp_path)
    done = webassay(**checkout.options(**ACCOUNT, TAG="v1.0"))
    assert done.returncode == 0 and "the-token" not in done.stdout + done.stderr
    images = {role: f"registry.test/someone/webassay-{role}:v1.0" for role in ROLES}
    assert checkout.calls() == [
        "login registry.test --username Someone --password-stdin <the-token>",
        *(
            f"build --platform linux/amd64 --file Dockerfile.{role} --tag {image} . <>"
            for role, image in images.items()
        ),
        *(f"push {image} <>" for image in images.values()),
    ]
    assert checkout.images() == sorted([*images.values()] * 2)


def test_containerize_can_build_a_downloaded_suite_into_green(tmp_path):
    checkout = Checkout(tmp_path)
    assert webassay(**checkout.options(PREFETCH="webarena-infinity", TAG="v2")).returncode == 0
    asked = ["--build-arg PREFETCH=webarena-infinity" in call for call in checkout.calls()]
    assert asked == [True, False]
    assert "green:v2" in (tmp_path / "deploy/agentbeats/webarena-infinity.toml").read_text()


def test_containerize_without_an_account_only_builds(tmp_path):
    checkout = Checkout(tmp_path)
    assert webassay(**checkout.options(GITHUB_TOKEN="for-another-tool", TAG="2")).returncode == 0
    assert [call.split()[0] for call in checkout.calls()] == ["build", "build"]
    assert set(checkout.images()) == {"webassay-green:2", "webassay-white:2"}


def test_containerize_changes_no_file_when_it_fails(tmp_path):
    checkout = Checkout(tmp_path)
    before = checkout.images()
    assert "TAG" in refusal(**checkout.options(TAG="a b"))
    assert "REGISTRY" in refusal(**checkout.options(GITHUB_USERNAME="someone"))
    done = webassay(**checkout.options(**ACCOUNT, FAIL="push"))
    assert (done.returncode, "docker push failed" in done.stderr) == (1, True)
    assert checkout.images() == before


def test_the_ray_examples_are_valid_and_ask_for_a_token():
    file = ["--file", ROOT / "deploy/ray/compose.yml", "--env-file", os.devnull]
    command = [from_conda_forge("docker-compose", "5.5.1"), *file, "config", "--format", "json"]
    assert (
        "RAY_AUTH_TOKEN" in subprocess.run(command, env={}, capture_output=True, text=True).stderr
    )
    done = subprocess.run(command, env={"RAY_AUTH_TOKEN": "t"}, capture_output=True, check=True)
    services = json.loads(done.stdout)["services"]

    assert {service["environment"]["RAY_AUTH_MODE"] for service in services.values()} == {"token"}
    assert [name for name in services if "ports" in services[name]] == ["green"]
    kuberay = yaml.safe_load((ROOT / "deploy/ray/kuberay.yaml").read_text())
    assert kuberay["spec"]["authOptions"] == {"mode": "token"}
    assert f"ray=={kuberay['spec']['rayVersion']}" in (ROOT / "deploy/constraints.txt").read_text()
