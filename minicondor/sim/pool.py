"""The unchanged daemons, in one process, on a virtual clock."""

import asyncio
import math
from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

from minicondor import classad
from minicondor.config import Config, Host
from minicondor.errors import UserError
from minicondor.folder import MASTER
from minicondor.protocol.master import switched_off
from minicondor.protocol.message import Request
from minicondor.runtime.roster import Role
from minicondor.runtime.simulated.runtime import SimulatedRuntime
from minicondor.runtime.simulated.world import World
from minicondor.runtime.switchboard import Switchboard

R = TypeVar("R")

HOST = Host("pool.example.org", cpus=8, memory=32768, arch="X86_64", opsys="LINUX")
"""The same machine everywhere, so that a run does not depend on where it is made."""

_FOR_EVER = 1e9


class SimulatedPool:
    """Time stands still except inside these methods."""

    def __init__(self, config: Config, seed: int = 0, latency: float = 0.0) -> None:
        self.world = World(seed, latency)
        self._tools = SimulatedRuntime("tool", self.world)
        self._board = Switchboard(config)
        self._runtimes: dict[str, SimulatedRuntime] = {}
        try:
            self._comply()
        except BaseException:
            self.close()
            raise

    @property
    def config(self) -> Config:
        return self._board.config

    @property
    def time(self) -> float:
        """Seconds since the pool started."""
        return self.world.loop.time()

    def sources(self) -> AbstractContextManager[object]:
        """Within this, ClassAds read the pool's clock and its random numbers."""
        return classad.sources(self.world.now, self.world.random.random)

    def advance_to(self, moment: float, done: Callable[[], bool] = lambda: False) -> bool:
        """Let time pass until `moment`. Stop sooner, and return True, if `done()` becomes true."""
        with self.sources():
            return self.world.loop.run_to(min(moment, _FOR_EVER), done)

    def call(self, request: Request[R], daemon: str | None = None) -> R:
        daemon = daemon or request.daemon
        if daemon == MASTER:
            return cast(R, self._board.answer(request, self._comply))
        if daemon in self._board.off:
            raise switched_off(daemon)
        return self._finish(self._tools.call(request, daemon))

    def stop_daemon(self, name: str) -> None:
        self._finish(self._runtimes.pop(name).stop())

    def start_daemon(self, name: str) -> None:
        self._finish(self._start_all([self._board.roles()[name]]))

    def close(self) -> None:
        for name in reversed(list(self._runtimes)):
            self.stop_daemon(name)
        for store in self.world.stores.values():
            store.close()

    def _comply(self) -> None:
        waves = self._board.wanted()
        wanted = {role.name for wave in waves for role in wave}
        for name in reversed([name for name in self._runtimes if name not in wanted]):
            self.stop_daemon(name)
        for wave in waves:
            missing = [role for role in wave if role.name not in self._runtimes]
            try:
                self._finish(self._start_all(missing))
            except UserError:
                for role in missing:
                    self.stop_daemon(role.name)
                raise

    async def _start_all(self, roles: list[Role]) -> None:
        self._runtimes.update(
            {role.name: SimulatedRuntime(role.name, self.world) for role in roles}
        )
        await asyncio.gather(
            *(role.load()(self._runtimes[role.name], role).start() for role in roles)
        )

    def _finish(self, work: Coroutine[Any, Any, R]) -> R:
        with self.sources():
            task: asyncio.Task[R] = self.world.loop.create_task(work)
        self.advance_to(math.inf, task.done)
        return task.result()
