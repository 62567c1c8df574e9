"""Bounds on what those without the pool's key can use up: descriptors, memory and the log."""

import resource
import time

from ..interface import Log
from .connection import Connection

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

    def __init__(self, log: Log) -> None:
        self._log = log
        self._until = 0.0
        self._count = 0

    def add(self, event: str, error: Exception) -> None:
        facts = {}
        if (now := time.monotonic()) >= self._until:
            if self._count > _COMPLAINTS:
                facts["not_logged"] = self._count - _COMPLAINTS
            self._until, self._count = now + _PERIOD, 0
        self._count += 1
        if self._count <= _COMPLAINTS:
            self._log.warning(event, reason=str(error), **facts)
