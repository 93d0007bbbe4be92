"""Installs a current Chromium: Playwright's build, or else Debian's."""

import ctypes
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version

from packaging.version import Version

from green_service.cache import cache_folder
from green_service.requirements import CURRENT_PLAYWRIGHT
from green_service.workers.browsers import DEBIANS_SHELL, find_browser
from webassay.errors import InputError
from webassay.installation import install_command


def install_browser(environ: Mapping[str, str]) -> None:
    """Installs a browser where `find_browser` looks, or raises InputError.

    Each command and its output go to standard error.
    """
    if _has_apt(environ) and not _has_libatomic():
        _apt_install("libatomic1", environ)
    if shell := shutil.which(DEBIANS_SHELL, path=environ.get("PATH")):
        # It would still be chosen after a download, so only updating it helps.
        if not _apt_install(DEBIANS_SHELL, environ):
            raise InputError(
                f"apt could not update {shell}, which is used before any other browser. "
                "Remove it, or set WEBASSAY_BROWSER to another."
            )
    # Playwright's comes first, since Ubuntu has no headless shell, and its Chromium is a snap.
    elif not _install_playwrights(environ) and not _apt_install(DEBIANS_SHELL, environ):
        raise InputError(
            "Neither Playwright nor apt could install a browser. Install Chromium or Chrome "
            "yourself, and set WEBASSAY_BROWSER to it if it is not on PATH."
        )


def _install_playwrights(environ: Mapping[str, str]) -> bool:
    """Downloads the current Playwright's build, and adds the system's libraries if it lacks one."""
    if Version(version("playwright")) < Version(CURRENT_PLAYWRIGHT):
        # BrowserGym's Playwright would download a Chromium from May 2024, and does not know the
        # libraries' names in Ubuntu 24.04 or Debian 13. So the current one does the installing.
        # Its folder is kept, since Playwright deletes a browser whose installer has gone.
        folder = str(cache_folder(environ) / f"playwright-{CURRENT_PLAYWRIGHT}")
        fetch = install_command("--quiet", "--target", folder, f"playwright=={CURRENT_PLAYWRIGHT}")
        if not _succeeds(fetch, environ):
            return False
        environ = {**environ, "PYTHONPATH": folder}
    playwright = [sys.executable, "-P", "-m", "playwright"]
    if not _succeeds([*playwright, "install", "chromium"], environ):
        return False
    if _has_apt(environ) and not _succeeds([find_browser(environ), "--version"], environ):
        return _succeeds([*playwright, "install-deps", "chromium"], environ)
    return True


def _has_libatomic() -> bool:
    """Returns whether the system has a library that Playwright's Node needs. A slim one lacks it."""
    try:
        ctypes.CDLL("libatomic.so.1")
    except OSError:
        return False
    return True


def _apt_install(package: str, environ: Mapping[str, str]) -> bool:
    apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
    return (
        _has_apt(environ)
        and _succeeds([*apt, "update"], environ)
        and _succeeds([*apt, "install", "--yes", package], environ)
    )


def _has_apt(environ: Mapping[str, str]) -> bool:
    return shutil.which("apt-get", path=environ.get("PATH")) is not None


def _succeeds(command: Sequence[str], environ: Mapping[str, str]) -> bool:
    print("$", shlex.join(command), file=sys.stderr, flush=True)
    try:
        return subprocess.run(command, env=environ, stdout=sys.stderr, check=False).returncode == 0
    except OSError as error:
        print(f"Cannot run {command[0]}: {error.strerror}.", file=sys.stderr)
        return False
