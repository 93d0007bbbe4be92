"""Installing a browser on a machine that has none, with Playwright's real installer.

A server on loopback stands in for Playwright's downloads, and a script for apt.
"""

import io
import os
import platform
import pty
import shutil
import subprocess
import sys
import zipfile
from contextlib import suppress

import pytest

from green_service.workers.browsers import find_browser
from tests.support.http import Response, http_server
from tests.support.processes import COMMAND, environment, webassay

pytestmark = [
    pytest.mark.slow,
    pytest.mark.sweep,
    pytest.mark.skipif(
        (sys.platform, platform.machine()) != ("linux", "x86_64"),
        reason="the archives are laid out as for Linux on x86",
    ),
]

PROGRAMS = (
    "chrome-linux64/chrome",
    "chrome-headless-shell-linux64/chrome-headless-shell",
    "ffmpeg-linux",
)


def browser_script():
    return f'#!/bin/sh\nPATH="{os.environ["PATH"]}" exec "{find_browser(os.environ)}" "$@"\n'


def write_program(path, text):
    path.write_text(text)
    path.chmod(0o755)


def download(request):
    """An archive in which each of Playwright's programs starts this machine's own browser."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for name in PROGRAMS:
            files.writestr(name, browser_script())
    return Response(archive.getvalue(), headers={"Content-Length": str(archive.tell())})


def not_found(request):
    return Response("Not found", 404)


@pytest.fixture
def programs(tmp_path):
    """The only folder on the machine's PATH."""
    (folder := tmp_path / "bin").mkdir()
    return folder


def bare_machine(programs, downloads):
    return {
        "PATH": programs,
        "WEBASSAY_BROWSER": "",
        "PLAYWRIGHT_BROWSERS_PATH": programs.with_name("browsers"),
        "PLAYWRIGHT_CHROMIUM_DOWNLOAD_HOST": downloads.url,
        "PLAYWRIGHT_DOWNLOAD_HOST": downloads.url,
        "PLAYWRIGHT_SKIP_VALIDATE_HOST_REQUIREMENTS": 1,
    }


def test_the_doctor_downloads_a_browser_once(programs):
    with http_server(download) as downloads:
        machine = bare_machine(programs, downloads)
        first = webassay("doctor", "--install-browser", env=machine)
        downloads.requests.clear()
        second = webassay("doctor", "--install-browser", env=machine)

    assert first.returncode == 0, first.stdout + first.stderr
    assert f"The browser starts: {machine['PLAYWRIGHT_BROWSERS_PATH']}" in first.stdout
    assert (second.stdout, second.stderr, downloads.requests) == (first.stdout, "", [])


def test_apt_installs_one_when_the_download_fails(programs):
    write_program(package := programs.with_name("package"), browser_script())
    write_program(programs / "sudo", '#!/bin/sh\nexec "$@"')
    install = f'{shutil.which("cp")} "{package}" "{programs}/$3"'
    write_program(programs / "apt-get", f'#!/bin/sh\nif [ "$1" = install ]; then {install}; fi')
    with http_server(not_found) as downloads:
        done = webassay("doctor", "--install-browser", env=bare_machine(programs, downloads))

    assert done.returncode == 0, done.stdout + done.stderr
    assert f"The browser starts: {programs}/chromium-headless-shell" in done.stdout


def test_when_nothing_can_install_one_the_error_says_what_to_do(programs):
    with http_server(not_found) as downloads:
        done = webassay("doctor", "--install-browser", env=bare_machine(programs, downloads))

    assert done.returncode != 0
    assert "Install Chromium or Chrome yourself" in done.stdout + done.stderr


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"n\n", 2)])
def test_a_first_run_in_a_terminal_offers_a_browser(programs, tmp_path, answer, status):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    with http_server(download) as downloads:
        run = subprocess.Popen(
            [COMMAND, "run", "miniwob.click-test"],
            env=environment(**bare_machine(programs, downloads)),
            cwd=tmp_path,
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
        )
        os.close(terminal)
        shown = read_until_closed(keyboard)

    assert run.wait() == status, shown
    assert "Install Chromium now?" in shown
    assert ("passed 1 of 1" in shown) == bool(downloads.requests) == (status == 0)


def read_until_closed(keyboard):
    shown = b""
    with os.fdopen(keyboard, "rb", buffering=0) as screen, suppress(OSError):
        while chunk := screen.read(4096):
            shown += chunk
    return shown.decode()
