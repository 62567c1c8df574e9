"""A tool's view of a simulated pool."""

import errno
import math
import os
from collections.abc import Mapping
from typing import TypeVar

from minicondor.config import Config
from minicondor.protocol.message import SCHEDD, Request
from minicondor.runtime.simulated.files import SimulatedFiles

from .pool import SimulatedPool

R = TypeVar("R")


class SimulatedSession:
    has_job_files = False

    def __init__(self, pool: SimulatedPool, user: str = "user", cwd: str = ".") -> None:
        self.pool = pool
        self.user = user
        self.schedd = SCHEDD
        self.cwd = os.path.abspath(cwd)
        self.environ: Mapping[str, str] = {}

    @property
    def config(self) -> Config:
        return self.pool.config

    @property
    def files(self) -> SimulatedFiles:
        return SimulatedFiles(self.pool.world.disk)

    def call(self, request: Request[R]) -> R:
        return self.pool.call(request, self.daemon_for(request))

    def daemon_for(self, request: Request[R]) -> str:
        return self.schedd if request.daemon == SCHEDD else request.daemon

    def call_at(self, daemon: str, request: Request[R]) -> R:
        return self.pool.call(request, daemon)

    def now(self) -> float:
        return self.pool.world.now()

    def read_log(self, path: str, offset: int) -> bytes:
        return bytes(self._log(path)[offset:])

    def await_log(self, path: str, size: int, deadline: float | None) -> bool:
        log = self._log(path)
        moment = math.inf if deadline is None else deadline - self.pool.world.loop.epoch
        return self.pool.advance_to(moment, lambda: len(log) != size)

    def _log(self, path: str) -> bytearray:
        log = self.pool.world.disk.event_logs.get(os.path.join(self.cwd, path))
        if log is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return log
