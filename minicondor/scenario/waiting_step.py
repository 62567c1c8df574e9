"""An `mc_wait` step, which waits while later steps go on.

The tool only reads a log. So it is run once the pool has stopped, against the logs as they grew
from the moment of its step: any number of waits overlap, and none moves the pool's clock.
"""

import errno
import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Self

from minicondor.runtime.simulated.world import EPOCH
from minicondor.sim.pool import SimulatedPool
from minicondor.sim.session import SimulatedSession


class _Write(NamedTuple):
    order: int
    at: float
    size: int


class _GrowingLog(bytearray):
    def __init__(self, stamp: Callable[[int], _Write]) -> None:
        self._stamp = stamp
        self.writes: list[_Write] = []

    def __iadd__(self, data: bytes) -> Self:  # type: ignore[override, misc]
        self.extend(data)
        self.writes.append(self._stamp(len(self)))
        return self


class LogHistory:
    """Notes when each job event log grows. Make it before any job is submitted."""

    def __init__(self, pool: SimulatedPool) -> None:
        self.pool = pool
        self.writes = 0
        self.logs: defaultdict[str, _GrowingLog] = defaultdict(lambda: _GrowingLog(self._stamp))
        pool.world.disk.event_logs = self.logs  # type: ignore[assignment]

    def find(self, path: str) -> _GrowingLog | None:
        path = os.path.normpath(path)
        return next((log for at, log in self.logs.items() if os.path.normpath(at) == path), None)

    def _stamp(self, size: int) -> _Write:
        self.writes += 1
        return _Write(self.writes - 1, self.pool.time, size)


class WaitingSession(SimulatedSession):
    """Made at the step's time. Its own clock runs from there to `end`."""

    def __init__(self, history: LogHistory, user: str, cwd: str) -> None:
        super().__init__(history.pool, user, cwd)
        self._find = cache(history.find)
        self._seen = history.writes
        self.time = self.end = history.pool.time

    def now(self) -> float:
        return EPOCH + self.time

    def read_log(self, path: str, offset: int) -> bytes:
        log, done = self._progress(path)
        return bytes(log[offset : log.writes[done - 1].size])

    def await_log(self, path: str, size: int, deadline: float | None) -> bool:
        log, done = self._progress(path)
        limit = self.end if deadline is None else min(self.end, deadline - EPOCH)
        if done == len(log.writes) or log.writes[done].at > limit:
            self.time = max(self.time, limit)
            return False
        self._seen, self.time = log.writes[done].order + 1, log.writes[done].at
        return True

    def _progress(self, path: str) -> tuple[_GrowingLog, int]:
        log = self._find(os.path.join(self.cwd, path))
        if not (log and (done := bisect_left(log.writes, (self._seen,)))):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return log, done
