"""Finds the Chromium to use, and prefers a current one."""

import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from green_service.cache import cache_folder
from webassay.errors import InputError

OLDEST_CURRENT_CHROMIUM = 143
"""It came out in December 2025. An older one lacks over a year of security fixes."""
_ITS_PLAYWRIGHT_BUILD = 1200
"""The number in the name of the folder to which Playwright downloads that version."""
DEBIANS_SHELL = "chromium-headless-shell"
"""The name of both Debian's package and its program, which is preferred to any download."""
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


class NoBrowser(InputError):
    """This machine has no browser, and installing one is the cure."""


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
    current_builds, old_builds = _playwright_builds(environ)
    for candidate in (DEBIANS_SHELL, *current_builds, *_SYSTEM, *old_builds):
        found = shutil.which(candidate, path=path)
        if found and not (windowed and "headless" in candidate):
            return found
    if windowed:
        raise InputError("No browser that can open a window was found. Install Chromium or Chrome.")
    raise NoBrowser(
        "No browser was found. Install one with: webassay doctor --install-browser "
        "(or set WEBASSAY_BROWSER to a Chromium or Chrome)."
    )


def is_old(browser_version: str) -> bool:
    """Whether a Chromium of this version, such as 125.0.6422.26, should be replaced."""
    return int(browser_version.partition(".")[0]) < OLDEST_CURRENT_CHROMIUM


def _playwright_builds(environ: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Returns Playwright's current downloads and its old ones, the lightest and newest first."""
    if sys.platform == "darwin":  # Playwright does not read this variable there.
        environ = {**environ, "XDG_CACHE_HOME": ""}
    default = cache_folder(environ, "ms-playwright")
    folder = Path(environ.get("PLAYWRIGHT_BROWSERS_PATH") or default)
    current: list[str] = []
    old: list[str] = []
    for pattern in _PLAYWRIGHT_BUILDS:
        for program in sorted(folder.glob(pattern), reverse=True):
            number = re.search(r"-(\d+)/", program.relative_to(folder).as_posix())
            if number and int(number[1]) >= _ITS_PLAYWRIGHT_BUILD:
                current.append(str(program))
            else:
                old.append(str(program))
    return current, old
