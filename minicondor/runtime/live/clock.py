"""The wall clock as a live daemon reads it, which steps only between two calls to the daemon."""

import time

_LEAST_STEP = 0.5
"""A smaller step delays nothing that matters, and is not worth a walk through a daemon's state."""


class WallClock:
    def __init__(self) -> None:
        self._lead = 0.0
        """How far the wall clock is ahead of the monotonic one, on which timers run."""
        self.catch_up()

    def now(self) -> float:
        return time.monotonic() + self._lead

    def catch_up(self) -> float:
        """Agree with the system's clock again. Return by how much that had stepped, or 0."""
        # The process may be paused between two readings, and that must not pass for a step.
        before, wall, after = time.monotonic(), time.time(), time.monotonic()
        step = min(max(self._lead, wall - after), wall - before) - self._lead
        self._lead += step
        return step if abs(step) >= _LEAST_STEP else 0.0
