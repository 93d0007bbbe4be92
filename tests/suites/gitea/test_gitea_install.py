"""The download from Gitea's makers, against a folder that stands in for their server."""

import os
import platform
import subprocess
from hashlib import sha256

import pytest

from tests.support.processes import ROOT


@pytest.mark.skipif(platform.system() != "Linux", reason="the stand-in has Linux's files only")
@pytest.mark.parametrize("served", [b"the program", b"something else"])
def test_a_download_is_installed_only_with_the_right_checksum(served, tmp_path):
    (release := tmp_path / "1.0").mkdir()
    for name in ("gitea-1.0-linux-amd64", "gitea-1.0-linux-arm64"):
        (release / name).write_bytes(served)
        (release / f"{name}.sha256").write_text(f"{sha256(b'the program').hexdigest()}  {name}\n")
    done = subprocess.run(
        ["sh", ROOT / "deploy/install_gitea.sh", "1.0", tmp_path / "to"],
        env=os.environ | {"GITEA_DOWNLOADS": tmp_path.as_uri()},
        capture_output=True,
        text=True,
    )
    installed = [path.name for path in (tmp_path / "to/bin").iterdir()]
    expected = (0, ["gitea"]) if served == b"the program" else (1, [])
    assert (done.returncode, installed) == expected, done.stderr
