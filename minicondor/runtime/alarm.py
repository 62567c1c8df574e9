"""A timer that can be moved."""

import asyncio
from collections.abc import Callable

from .interface import Runtime


class Alarm:
    def __init__(self, runtime: Runtime, ring: Callable[[], object]) -> None:
        self._runtime = runtime
        self._ring = ring
        self._handle: asyncio.Handle | None = None
        self.due: float | None = None

    def set(self, delay: float) -> None:
        """Ring once, after `delay`, and not at the time set before."""
        if self._handle:
            self._handle.cancel()
        loop, now = asyncio.get_running_loop(), self._runtime.now()
        if delay > 0:
            self.due, self._handle = now + delay, loop.call_later(delay, self._fire)
        else:
            self.due, self._handle = now, loop.call_soon(self._fire)

    def within(self, delay: float) -> None:
        """Ring after `delay`, unless already set to ring sooner."""
        if self.due is None or self._runtime.now() + max(delay, 0) < self.due:
            self.set(delay)

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()
        self._handle = self.due = None

    def _fire(self) -> None:
        self._handle = self.due = None
        if not self._runtime.stopped:
            self._ring()
