"""Provides file locks through which one user's webassay processes see each other."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def private_folder() -> Path:
    """Returns the folder that this user's webassay processes share, and makes it if need be.

    It is not under TMPDIR, which differs between processes. Raises OSError if anyone else can open
    it.
    """
    folder = Path(f"/tmp/.webassay-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
        raise PermissionError(f"{folder} must be a folder that only you can open")
    return folder


def is_locked(path: Path) -> bool:
    """Returns whether some process holds an exclusive lock on the file."""
    try:
        with path.open("rb") as lock:
            # A shared lock, so that two processes that check at once do not block each other.
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def reserve_port(port: int) -> Iterator[None]:
    """Keeps every page under test from a loopback port during the block, whatever its task allows."""
    marker = private_folder() / f"port-{port}"
    with marker.open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            marker.unlink(missing_ok=True)


def is_reserved(port: int) -> bool:
    """Returns whether any of this user's processes has reserved the port."""
    try:
        return is_locked(private_folder() / f"port-{port}")
    except OSError:  # Without the folder, no port can have been reserved.
        return False
