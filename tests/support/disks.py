"""A real file system that is small enough to fill."""

import os
import subprocess
from contextlib import contextmanager

import pytest


@contextmanager
def small_disk(place, size):
    """Yields a function that mounts it again with other options."""

    def mount(options):
        command = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", place]
        return os.geteuid() == 0 and subprocess.run(command, capture_output=True).returncode == 0

    if not mount(f"size={size}"):
        pytest.skip("needs the right to mount a small file system")
    try:
        yield lambda options: mount(f"remount,{options}")
    finally:
        subprocess.run(["umount", place], check=True)
