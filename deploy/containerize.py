"""Builds both images, pushes them if it has a token, and names them in the AgentBeats files."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import typer

from webassay.command import run_command, setting
from webassay.errors import InputError, WebassayError

REPOSITORY = Path(__file__).resolve().parents[1]
_ROLES = ("green", "white")
_FILES = ("green.json5", "white.json5", "scenario.toml", "webarena-infinity.toml")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def containerize() -> None:
    """Reads REGISTRY, GITHUB_USERNAME, GITHUB_TOKEN, TAG and PREFETCH, from .env too."""
    registry, user, tag = (
        setting("REGISTRY"),
        setting("GITHUB_USERNAME"),
        setting("TAG") or "latest",
    )
    # Many shells hold a GITHUB_TOKEN for other tools. With no user beside it, it asks for nothing.
    token = setting("GITHUB_TOKEN") if user else None
    if bool(registry) != bool(user):
        raise InputError(
            "Give both GITHUB_USERNAME and REGISTRY (the host name of GitHub's container "
            "registry, or of another), or neither, for local images."
        )
    if not re.fullmatch(r"\w[\w.-]{0,127}", tag, re.ASCII):
        raise InputError(f"TAG is {tag!r}. A tag has letters, digits, '_', '.' and '-' only.")
    prefix = f"{registry}/{user}/".lower() if user else ""
    if prefix and not re.fullmatch(r"[a-z0-9.-]+(:\d+)?/[a-z0-9._-]+/", prefix):
        raise InputError(
            "REGISTRY must be a bare host name, and GITHUB_USERNAME an account's name."
        )
    if not shutil.which("docker"):
        raise InputError("Building the images needs docker on PATH.")

    images = {role: f"{prefix}webassay-{role}:{tag}" for role in _ROLES}
    if token and registry and user:  # first, so that a wrong token does not cost a build
        _docker("login", registry, "--username", user, "--password-stdin", secret=token)
    # AgentBeats' runners are x86-64, whatever builds the images.
    platform = ["--platform", "linux/amd64"] if prefix else []
    for role, image in images.items():
        options = list(platform)
        if role == "green" and (suites := setting("PREFETCH")):
            options += ["--build-arg", f"PREFETCH={suites}"]
        _docker("build", *options, "--file", f"Dockerfile.{role}", "--tag", image, ".")
    if token:
        for image in images.values():
            _docker("push", image)
    _fill_in(images)
    print("Pushed" if token else "Built, and did not push,", " and ".join(images.values()))
    print("The files in deploy/agentbeats now name them.")


def _docker(*arguments: str, secret: str = "") -> None:
    print("$ docker", *arguments, flush=True)
    done = subprocess.run(["docker", *arguments], cwd=REPOSITORY, input=secret, text=True)
    if done.returncode:
        raise WebassayError(f"docker {arguments[0]} failed. Its output above has the reason.")


def _fill_in(images: dict[str, str]) -> None:
    for name in _FILES:
        path = REPOSITORY / "deploy/agentbeats" / name
        named = r'"[^"\s]*webassay-(green|white):[^"\s]+"'
        path.write_text(re.sub(named, lambda old: f'"{images[old[1]]}"', path.read_text()))


if __name__ == "__main__":
    run_command(app, sys.argv[1:], "make containerize-agents")
