"""Checks for BrowserGym, which pip leaves out on Python 3.13 and later.

BrowserGym pins a Playwright that does not build there. It works with the current Playwright, but
a package cannot override another's pin, so it has to be installed without its dependencies.
"""

import shlex
import sys
from importlib.metadata import PackageNotFoundError, version

from webassay.errors import InputError
from webassay.installation import install_command

BROWSERGYM_VERSION = "0.14.3"
BROWSERGYM_PACKAGES = ("browsergym-core", "browsergym-experiments", "browsergym-miniwob")
CURRENT_PLAYWRIGHT = "1.66.1"
"""The release that `deploy/overrides.txt` names."""


def pip_can_install_browsergym() -> bool:
    """Whether the Playwright that BrowserGym pins builds on this Python."""
    return sys.version_info < (3, 13)


def require_browsergym() -> None:
    """Raises InputError, with the command that installs it, if BrowserGym is missing."""
    try:
        for package in BROWSERGYM_PACKAGES:
            version(package)
    except PackageNotFoundError:
        pinned = [f"{package}=={BROWSERGYM_VERSION}" for package in BROWSERGYM_PACKAGES]
        raise InputError(
            "BrowserGym is not installed. On Python 3.13 and later it has to be added apart, "
            "since it pins a Playwright that does not build there. Run:\n"
            + shlex.join(install_command("--no-deps", *pinned))
        ) from None
