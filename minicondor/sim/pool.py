"""The unchanged daemons, in one process, on a virtual clock."""

import asyncio
import math
from collections.abc import Callable, Coroutine, Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import Any, TypeVar, cast

from minicondor import classad
from minicondor.config import Config, Host
from minicondor.errors import UserError
from minicondor.folder import MASTER
from minicondor.protocol.master import switched_off
from minicondor.protocol.message import Request
from minicondor.runtime.roster import Role, find_daemon
from minicondor.runtime.simulated.network import TOOL, NetworkQuality
from minicondor.runtime.simulated.runtime import SimulatedRuntime
from minicondor.runtime.simulated.world import World
from minicondor.runtime.switchboard import Switchboard

R = TypeVar("R")

HOST = Host("pool.example.org", 8, 32768, "X86_64", "LINUX", ("almalinux", "9.4", "AlmaLinux 9.4"))
"""The same machine everywhere, so that a run does not depend on where it is made."""

_FOR_EVER = 1e9


class SimulatedPool:
    """Time stands still except inside these methods."""

    def __init__(
        self, config: Config, seed: int = 0, latency: float = 0.0, *, encodes: bool = False
    ) -> None:
        self.world = World(seed, encodes=encodes)
        self.world.network.quality = NetworkQuality(delay=latency)
        self._tools = SimulatedRuntime(TOOL, self.world, encodes=True)
        self._giver = SimulatedRuntime(TOOL, self.world)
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

    def call(self, request: Request[R], daemon: str | None = None, *, copy: bool = True) -> R:
        """Without `copy`, the daemon may keep and change the ads in the request."""
        daemon = daemon or request.daemon
        if daemon == MASTER:
            return cast(R, self._board.answer(request, self._comply))
        if daemon in self._board.off:
            raise switched_off(daemon)
        return self._finish((self._tools if copy else self._giver).call(request, daemon))

    def find(self, name: str) -> str:
        return find_daemon(name, self._board.roles())

    def crash(self, name: str) -> None:
        """Kill a daemon or a node. It stays dead until `restart`."""
        name = self.find(name)
        if name in self._runtimes:
            self._stop(name)
            self._log("died", name=name)

    def restart(self, name: str) -> None:
        """Start a daemon that is dead, without waiting for it to be ready."""
        role = self._board.roles()[self.find(name)]
        if role.name not in self._runtimes and role.name not in self._board.off:
            self._log("restarted", name=role.name)
            self._finish(self._launch(role))

    def partition(self, names: Iterable[str]) -> None:
        cut_off = frozenset(self.find(name) for name in names)
        self._log("partitioned" if cut_off else "healed", cut_off=sorted(cut_off))
        self.world.partition(cut_off)

    def set_network(self, quality: NetworkQuality) -> None:
        self._log("network", **asdict(quality))
        self.world.network.quality = quality

    def _log(self, event: str, **facts: object) -> None:
        heading = {"time": self.world.now(), "level": "warning", "daemon": MASTER, "event": event}
        self.world.story.append(heading | facts)

    def _stop(self, name: str) -> None:
        self._finish(self._runtimes.pop(name).stop())

    async def _launch(self, role: Role) -> None:
        runtime = self._runtimes[role.name] = SimulatedRuntime(role.name, self.world)
        runtime.spawn(role.load()(runtime, role).start())

    def close(self) -> None:
        for name in reversed(list(self._runtimes)):
            self._stop(name)
        for store in self.world.stores.values():
            store.close()

    def _comply(self) -> None:
        waves = self._board.wanted()
        wanted = {role.name for wave in waves for role in wave}
        for name in reversed([name for name in self._runtimes if name not in wanted]):
            self._stop(name)
        for wave in waves:
            missing = [role for role in wave if role.name not in self._runtimes]
            try:
                self._finish(self._start_all(missing))
            except UserError:
                for role in missing:
                    self._stop(role.name)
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
