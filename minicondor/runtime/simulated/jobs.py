"""Simulated jobs: they take time and exit, and touch no files.

A job runs for +SimRunTime seconds, else for as long as its `sleep` would, else for no time. It
exits with +SimExitCode, else with 1 if it is `false`, else with 0. Any signal ends it at once.
It uses +SimMemoryUsage MiB, which is evaluated each time that it is measured.
"""

import asyncio
import errno
import math
import posixpath
import re
from collections.abc import Mapping, Sequence

from minicondor.classad import Ad
from minicondor.jobs.endings import Exit

from ..interface import Copy, Launch, Process
from .loop import Step
from .world import World

_SLEEP_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


class SimulatedSandbox:
    def __init__(self, world: World, path: str) -> None:
        self._world = world
        self.path = path

    def write(self, name: str, content: Ad | str) -> None:
        pass

    def make_executable(self, name: str) -> None:
        pass

    async def copy(self, copies: Sequence[Copy]) -> int:
        return 0

    def files(self) -> Mapping[str, object]:
        return {}

    def spawn(self, launch: Launch) -> Process:
        return SimulatedProcess(self._world, launch)

    async def remove(self) -> None:
        pass


class SimulatedProcess:
    def __init__(self, world: World, launch: Launch) -> None:
        self._world = world
        self._job = launch.job
        self._exit: asyncio.Future[Exit] = world.loop.create_future()
        program = posixpath.basename(launch.command[0])
        seconds = _sleep_time(launch.command[1:]) if program == "sleep" else 0.0
        self._left = launch.job.number("SimRunTime", seconds)
        # Otherwise a job that its policy sends back for ever would stop the clock.
        if launch.job.integer("JobRunCount") > 1:
            self._left = max(self._left, 1.0)
        self._code = launch.job.integer("SimExitCode", int(program == "false")) % 256
        self._timer: Step | None = None
        self.resume()
        world.on_spawn(launch, self._exit)

    def suspend(self) -> None:
        if self._timer:
            self._left = self._timer.when() - self._world.loop.time()
            self._timer.cancel()
            self._timer = None

    def resume(self) -> None:
        if self._timer is None and math.isfinite(self._left):
            self._timer = self._world.loop.call_later(self._left, self._end, self._code, False)

    def _end(self, code: int, by_signal: bool) -> None:
        if not self._exit.done():
            self._exit.set_result(Exit(code, by_signal, self._world.now()))

    def signal(self, number: int) -> None:
        self._end(int(number), True)

    def resident_kib(self) -> int | None:
        if "SimMemoryUsage" not in self._job:
            return None
        return min(1024 * self._job.integer("SimMemoryUsage"), 2**50)

    def spawn_relative(self, launch: Launch) -> Process:
        raise OSError(errno.ENOTSUP, "a simulated job runs no commands")

    async def wait(self) -> Exit:
        return await asyncio.shield(self._exit)

    async def read_line(self) -> str:
        return ""

    def write_line(self, line: str) -> None:
        pass


def _sleep_time(arguments: Sequence[str]) -> float:
    """As sleep(1) reads them: the sum of numbers, each with an optional unit."""
    times = (re.fullmatch(r"(\d+\.?\d*|\.\d+|inf(?:inity)?)([smhd]?)", word) for word in arguments)
    return sum(float(time[1]) * _SLEEP_UNITS[time[2]] for time in times if time)
