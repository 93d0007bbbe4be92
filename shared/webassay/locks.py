"""Where one user's webassay processes on one machine find each other."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def meeting_place() -> Path:
    """Not under TMPDIR, which differs between processes. Raises OSError unless it is private."""
    folder = Path(f"/tmp/.webassay-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
        raise PermissionError(f"{folder} must be a folder that only you can open")
    return folder


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as lock:
            # Shared, so that two who ask do not take each other for the holder.
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def reserving(port: int) -> Iterator[None]:
    """Meanwhile no page under test can connect to that loopback port, whatever its task allows."""
    marker = meeting_place() / f"port-{port}"
    with marker.open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            marker.unlink(missing_ok=True)


def is_reserved(port: int) -> bool:
    try:
        return is_locked(meeting_place() / f"port-{port}")
    except OSError:  # Then nothing could be reserved.
        return False
