"""Counts the time of a wait, so that a busy machine does not cut an application short."""

from time import monotonic

import psutil

_BUSY_STRETCH = 3
"""How many times as long a wait may last while the machine has no CPU to spare."""
_SPARE_SHARE = 0.1


class WaitClock:
    """Runs from its creation, and more slowly while all the machine's cores are in use."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._began = monotonic()
        self._last_reading = self._began
        self._idle_seconds = psutil.cpu_times().idle

    def wall_seconds(self) -> float:
        """Returns how long the wait has really lasted."""
        return monotonic() - self._began

    def seconds(self) -> float:
        """Returns how long the wait counts as having lasted."""
        now = monotonic()
        idle_seconds = psutil.cpu_times().idle
        passed = now - self._last_reading
        is_busy = idle_seconds - self._idle_seconds < passed * _SPARE_SHARE
        self._seconds += passed / _BUSY_STRETCH if is_busy else passed
        self._last_reading = now
        self._idle_seconds = idle_seconds
        return self._seconds
