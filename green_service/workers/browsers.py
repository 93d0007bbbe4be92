"""Finds a Chromium, or installs one."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from green_service.cache import cache_folder
from webassay.errors import InputError

_SYSTEM = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
_PLAYWRIGHT_BUILDS = (
    "chromium_headless_shell-*/*/chrome-headless-shell",
    "chromium_headless_shell-*/*/headless_shell",
    "chromium-*/chrome-linux*/chrome",
    "chromium-*/chrome-mac*/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    "chromium-*/chrome-mac*/Chromium.app/Contents/MacOS/Chromium",
)


def find_browser(environ: Mapping[str, str], *, windowed: bool = False) -> str:
    """Returns the path of the browser to use. Raises InputError if there is none."""
    path = environ.get("PATH")
    has_screen = sys.platform != "linux" or environ.get("DISPLAY") or environ.get("WAYLAND_DISPLAY")
    if windowed and not has_screen:
        raise InputError(
            "A browser window needs a screen, and DISPLAY is not set. Run this on a desktop."
        )
    if chosen := environ.get("WEBASSAY_BROWSER"):
        if found := shutil.which(Path(chosen).expanduser(), path=path):
            return str(Path(found).absolute())
        raise InputError(
            f"WEBASSAY_BROWSER is {chosen!r}, which is not a program that can be run. "
            "Point it at a Chromium browser, or unset it."
        )
    # The headless shell needs half the CPU of the full browser.
    for candidate in ("chromium-headless-shell", *_playwright_builds(environ), *_SYSTEM):
        found = shutil.which(candidate, path=path)
        if found and not (windowed and "headless" in candidate):
            return found
    if windowed:
        raise InputError("No browser that can open a window was found. Install Chromium or Chrome.")
    raise InputError(
        "No browser was found. Install one with: webassay doctor --install-browser "
        "(or set WEBASSAY_BROWSER to a Chromium or Chrome)."
    )


def _playwright_builds(environ: Mapping[str, str]) -> Iterator[str]:
    """Yields the browsers that Playwright has downloaded, the lightest and newest first."""
    default = cache_folder(environ, "ms-playwright")
    folder = Path(environ.get("PLAYWRIGHT_BROWSERS_PATH") or default)
    for pattern in _PLAYWRIGHT_BUILDS:
        yield from map(str, sorted(folder.glob(pattern), reverse=True))


def install_browser() -> None:
    """Installs Playwright's Chromium, or else Debian's. The output goes to standard error."""

    def succeeds(*command: str) -> bool:
        print("$", *command, file=sys.stderr)
        return subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0

    is_root = os.geteuid() == 0
    has_apt = shutil.which("apt-get")
    libraries = ["--with-deps"] if is_root and has_apt else []
    if succeeds(sys.executable, "-m", "playwright", "install", *libraries, "chromium"):
        return
    apt = ["apt-get"] if is_root else ["sudo", "apt-get"]
    if has_apt and shutil.which(apt[0]) and succeeds(*apt, "update"):
        for package in ("chromium-headless-shell", "chromium"):
            if succeeds(*apt, "install", "--yes", package):
                return
    raise InputError(
        "Neither Playwright nor apt could install a browser. Install Chromium or Chrome yourself, "
        "and set WEBASSAY_BROWSER to it if it is not on PATH."
    )
