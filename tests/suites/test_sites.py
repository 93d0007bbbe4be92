"""The compose file of the sites, and the script that starts them, with a stand-in for Docker."""

import json
import os
import subprocess

import pytest

from tests.deploy.tools import from_conda_forge, script
from tests.support.processes import ROOT


@pytest.mark.parametrize(
    ("profile", "ports"),
    [("webarena", {7770, 7780, 8023, 8888, 9999}), ("visualwebarena", {7770, 8888, 9999})],
)
def test_the_compose_file_is_valid_and_listens_on_loopback(profile, ports):
    files = ["--file", ROOT / "deploy/sites.compose.yml", "--env-file", os.devnull]
    command = [from_conda_forge("docker-compose", "5.5.1"), *files, "--profile", profile]
    done = subprocess.run(
        [*command, "config", "--format", "json"], env={}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    published = [port for s in json.loads(done.stdout)["services"].values() for port in s["ports"]]
    assert {(p["host_ip"], int(p["published"])) for p in published} == {
        ("127.0.0.1", p) for p in ports
    }


def test_the_sites_start_only_once_all_is_there(tmp_path):
    script(
        tmp_path / "docker",
        f'echo "$*" >> {tmp_path}/calls\n'
        f'case "$*" in *--images) echo shop ;; "image inspect shop") test -f {tmp_path}/loaded ;; esac',
    )

    def start():
        env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "SITES_DATA": tmp_path, "HOSTNAME": "lab"}
        command = ["sh", ROOT / "deploy/start_sites.sh", "webarena"]
        said = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
        return said, (tmp_path / "calls").read_text()

    said, calls = start()
    assert "missing: the image shop; " in said
    assert " up " not in calls
    for name in ("loaded", "wikipedia_en_all_maxi_2022-05.zim"):
        (tmp_path / name).touch()
    _, calls = start()
    assert all(
        text in calls for text in (" up --detach", "--base-url=http://lab:7780", "http://lab:8023")
    )
