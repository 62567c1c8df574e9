"""Bounds on what those without the pool's key can use up: descriptors, memory and the log."""

import resource
import time

from minicondor.events.records import ConnectionRefused, DatagramRefused

from .connection import Connection
from .log import Emit

_MOST_WAITING = 4096
_COMPLAINTS = 10
_PERIOD = 60.0

_waiting: dict[Connection, None] = {}
"""Oldest first, for the whole process: the daemons in it share one limit of descriptors."""


async def admit(connection: Connection, key: bytes) -> None:
    """Wait for a caller's proof. In a crowd, whoever has been silent longest is turned away."""
    if len(_waiting) >= min(_MOST_WAITING, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 3):
        oldest = next(iter(_waiting))
        del _waiting[oldest]
        oldest.close()
    _waiting[connection] = None
    try:
        await connection.greet(key, client=False)
    finally:
        _waiting.pop(connection, None)


class Complaints:
    """Logs the first few refusals of each minute. The next one logged says how many were not."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._until = 0.0
        self._count = 0

    def add(self, event: type[ConnectionRefused | DatagramRefused], error: Exception) -> None:
        not_logged = None
        if (now := time.monotonic()) >= self._until:
            if self._count > _COMPLAINTS:
                not_logged = self._count - _COMPLAINTS
            self._until, self._count = now + _PERIOD, 0
        self._count += 1
        if self._count <= _COMPLAINTS:
            self._emit(event(str(error), not_logged))
