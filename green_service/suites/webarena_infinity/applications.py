"""Reads the applications of a checkout, and checks them against a release's hashes."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter

from green_service.suites.webarena_infinity.release import Release
from webassay.errors import InputError, explain

MAX_APPLICATION_BYTES = 20_000_000
_PAGE_FILE = re.compile(r"index\.html|(js|css)(/\w[\w.-]*)+")
_TASK_FILE = re.compile(r"(real|function)-tasks(\.json|/\w[\w.-]*\.py)")

Kind = Literal["real", "function"]
"""A real task is a user's request. A function task tests one feature of the application."""


class ListedTask(BaseModel):
    """An entry of `real-tasks.json` or `function-tasks.json`."""

    id: str = Field(pattern=r"^[\w-]{1,100}$")
    instruction: str
    verify: str
    """The path of its verifier, within the application's folder."""
    difficulty: str | None = None


_LISTED_TASKS = TypeAdapter(list[ListedTask])


def is_needed(path: str) -> bool:
    """Returns whether a path in an application's folder is a page's file, a task list or a verifier."""
    return bool(_PAGE_FILE.fullmatch(path) or _TASK_FILE.fullmatch(path))


@dataclass(frozen=True)
class Application:
    """One application's files. They are held in memory, so what was checked is what is used."""

    name: str
    files: Mapping[str, bytes]

    @property
    def sha256(self) -> str:
        """The hash of what `sha256sum` prints for its files, in the order of their paths."""
        lines = [f"{self.file_hash(path)}  {path}\n" for path in sorted(self.files)]
        return hashlib.sha256("".join(lines).encode()).hexdigest()

    @property
    def page_files(self) -> dict[str, bytes]:
        """The files that the browser may be given."""
        return {path: body for path, body in self.files.items() if _PAGE_FILE.fullmatch(path)}

    def file_hash(self, path: str) -> str:
        """Returns the SHA-256 of one of its files."""
        return hashlib.sha256(self.files[path]).hexdigest()

    def tasks(self, kind: Kind) -> list[ListedTask]:
        """Returns its tasks of one kind. Raises InputError if their list cannot be used."""
        file = f"{kind}-tasks.json"
        try:
            tasks = _LISTED_TASKS.validate_json(self.files.get(file, b"[]"))
        except ValueError as error:
            raise InputError(f"Mend apps/{self.name}/{file}: {explain(error)}") from None
        for task in tasks:
            if not (task.verify.endswith(".py") and task.verify in self.files):
                raise InputError(
                    f"Mend apps/{self.name}/{file}: the verifier of {task.id} is not a file in "
                    f"{kind}-tasks/."
                )
        return tasks


class WrongCheckout(InputError):
    """A folder does not hold what it should. The message is a clause that says what is wrong."""


def read_checkout(folder: Path, release: Release) -> list[Application]:
    """Returns every application of a checkout. Raises WrongCheckout.

    A checkout holds all of the release's applications, unchanged, or none of them. Any other
    application in it is the user's own.
    """
    names = sorted(index.parent.name for index in folder.glob("apps/*/index.html"))
    if not names:
        raise WrongCheckout("it has no apps/NAME/index.html")
    missing = sorted(release.applications.keys() - names)
    if 0 < len(missing) < len(release.applications):
        raise WrongCheckout(f"it lacks apps/{missing[0]}")
    return [read_application(folder, name, release) for name in names]


def read_application(folder: Path, name: str, release: Release) -> Application:
    """Returns one application of a checkout. Raises WrongCheckout if it is missing or changed."""
    root = folder / "apps" / name
    try:
        if not (root / "index.html").is_file():
            raise WrongCheckout(f"it lacks apps/{name}")
        found = {file.relative_to(root).as_posix(): file for file in root.rglob("*")}
        needed = {path: file for path, file in found.items() if is_needed(path) and file.is_file()}
        if sum(file.stat().st_size for file in needed.values()) > MAX_APPLICATION_BYTES:
            raise WrongCheckout(f"apps/{name} holds over {MAX_APPLICATION_BYTES:,} bytes")
        application = Application(name, {path: file.read_bytes() for path, file in needed.items()})
    except OSError as error:
        raise WrongCheckout(f"apps/{name} cannot be read ({error.strerror})") from None
    pinned = release.applications.get(name)
    if pinned and pinned.sha256 != application.sha256:
        raise WrongCheckout(f"apps/{name} differs from commit {release.commit[:12]}")
    return application
