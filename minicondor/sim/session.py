"""Running the mc_* tools against a simulated pool."""

import errno
import io
import math
import os
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import TypeVar

from minicondor.config import Config
from minicondor.protocol.message import Request
from minicondor.runtime.simulated.world import EPOCH
from minicondor.tools import launch

from .pool import SimulatedPool

R = TypeVar("R")


@dataclass(frozen=True, slots=True)
class Completed:
    status: int
    stdout: str
    stderr: str


class SimulatedSession:
    has_job_files = False

    def __init__(self, pool: SimulatedPool, user: str = "user", cwd: str = ".") -> None:
        self._pool = pool
        self.user = user
        self.cwd = os.path.abspath(cwd)
        self.environ: Mapping[str, str] = {}

    @property
    def config(self) -> Config:
        return self._pool.config

    def run(self, command: Sequence[str]) -> Completed:
        stdout, stderr = io.StringIO(), io.StringIO()
        with self._pool.sources(), redirect_stdout(stdout), redirect_stderr(stderr):
            status = launch.run(list(command), self)
        return Completed(status, stdout.getvalue(), stderr.getvalue())

    def call(self, request: Request[R]) -> R:
        return self._pool.call(request)

    def call_at(self, daemon: str, request: Request[R]) -> R:
        return self._pool.call(request, daemon)

    def now(self) -> float:
        return self._pool.world.now()

    def read_log(self, path: str, offset: int) -> bytes:
        return bytes(self._log(path)[offset:])

    def await_log(self, path: str, size: int, deadline: float | None) -> bool:
        log = self._log(path)
        moment = math.inf if deadline is None else deadline - EPOCH
        return self._pool.advance_to(moment, lambda: len(log) != size)

    def _log(self, path: str) -> bytearray:
        log = self._pool.world.event_logs.get(os.path.join(self.cwd, path))
        if log is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return log
