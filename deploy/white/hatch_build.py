"""Chooses the light distribution's files, which lie outside its own folder.

Hatchling reaches such files only through `force-include`, which takes a folder whole and ignores
`.gitignore`. Naming each file keeps a clone's `.env` or results out of the build.
"""

from pathlib import Path
from typing import Any

# Hatchling is installed only in the environment that builds.
from hatchling.builders.hooks.plugin.interface import (  # type: ignore[import-not-found, unused-ignore]
    BuildHookInterface,
)

_PACKAGES = ("shared/webassay", "white_service")


class SourceFiles(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    """Adds both packages and the licence to a wheel or an sdist."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        folder = Path(self.root)
        is_unpacked_sdist = (folder / "PKG-INFO").exists()
        repository = folder if is_unpacked_sdist else folder.parents[1]
        is_wheel = self.target_name == "wheel"

        included = build_data["force_include"]
        included[str(repository / "LICENSE")] = "webassay/LICENSE" if is_wheel else "LICENSE"
        for name in _PACKAGES:
            package = repository / name
            # A wheel has the packages at its top, and an sdist keeps the repository's layout.
            top = package.parent if is_wheel else repository
            for file in [*package.rglob("*.py"), package / "py.typed"]:
                included[str(file)] = str(file.relative_to(top))
