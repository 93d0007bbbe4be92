"""Says which of our two distributions is installed, and words the commands that add to it.

webassay is on no package index, where its name could be a stranger's. So a command names the
packages that an extra stands for, and never `webassay[extra]`.
"""

import shlex
import sys
from functools import cache
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from packaging.requirements import Requirement


@cache
def own_distribution() -> Distribution:
    """Returns the main distribution, or else the light one, which has no browser."""
    try:
        return distribution("webassay")
    except PackageNotFoundError:
        return distribution("webassay-white")


def install_command(*arguments: str) -> list[str]:
    """Returns the command that installs into this environment. One made by uv has no pip."""
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", *arguments]
    return ["uv", "pip", "install", "--python", sys.executable, *arguments]


def command_for_extra(extra: str) -> str:
    """Returns the shell command that installs the packages of one of our extras."""
    packages = [str(requirement) for requirement in _requirements_of(extra)]
    return shlex.join(install_command(*packages))


def has_extra(extra: str) -> bool:
    """Returns whether each package of one of our extras is installed, in a version that fits."""
    for requirement in _requirements_of(extra):
        try:
            installed = distribution(requirement.name).version
        except PackageNotFoundError:
            return False
        if not requirement.specifier.contains(installed, prereleases=True):
            return False
    return True


def _requirements_of(extra: str) -> list["Requirement"]:
    """Returns the requirements that an extra adds, without their markers."""
    from packaging.requirements import Requirement

    added = []
    for requirement in map(Requirement, own_distribution().requires or []):
        marker = requirement.marker
        if marker and marker.evaluate({"extra": extra}) and not marker.evaluate({"extra": ""}):
            requirement.marker = None
            added.append(requirement)
    return added
