"""A daemon's Runtime in a simulated world."""

import os
from collections.abc import Callable

from minicondor.config import Config
from minicondor.events.records import DaemonEvent
from minicondor.protocol.claims import sinful
from minicondor.protocol.codec import decode, encode

from ..alarm import K, Timer
from ..database import Database
from ..executor import Executor, ExecutorListener
from ..interface import Runtime
from .executor import SimulatedExecutor
from .world import World

_PORT = 9618


class SimulatedRuntime(Runtime):
    def __init__(self, name: str, world: World) -> None:
        super().__init__(name)
        self.address = sinful(_PORT, name)
        self.is_ready = False
        self._world = world
        self._loop = world.loop
        self._executor: SimulatedExecutor | None = None
        world.network.join(name, self.handlers)

    def stop(self) -> None:
        """Die at once. Call it when the pool is at rest."""
        self._world.network.leave(self.name)
        if self._executor:
            self._executor.kill_all()
        self.cancel_alarms()

    def end_job_in(self, claim_id: str, seconds: float) -> None:
        if self._executor:
            self._executor.end_in(claim_id, seconds)

    def now(self) -> float:
        return self._loop.now

    def set_timer(self, delay: float, ring: Callable[[K], object], key: K) -> Timer:
        loop = self._loop
        return loop.at(loop.seconds + delay, ring, key) if delay > 0 else loop.soon(ring, key)

    def set_last_timer(self, ring: Callable[[K], object], key: K) -> Timer:
        return self._loop.last(ring, key)

    def token(self) -> str:
        return f"{self._world.random.getrandbits(96):024x}"

    def emit(self, event: DaemonEvent, evidence: object = None) -> None:
        logged = self._world.record(self.name, event)
        if evidence is not None and self._world.on_decision:
            self._world.on_decision(logged, evidence)

    def announce_ready(self) -> None:
        self.is_ready = True

    def switch_off(self) -> None:
        self._world.on_switch_off(self.name)

    def tell(self, daemon: str, message: object) -> None:
        if self._world.strict:
            message = decode(encode(message))
        self._world.network.tell(self.name, daemon, message)

    def send(self, daemon: str, message: object) -> None:
        if self._world.strict:
            message = decode(encode(message))
        self._world.network.send(self.name, daemon, message)

    def may_lose_datagrams(self) -> bool:
        world = self._world
        return world.strict or world.state.keep_alives is None or not world.network.state.is_instant

    def plan_keep_alive(self, within: float, interval: float) -> None:
        implied = self._world.state.keep_alives
        if implied is None:
            super().plan_keep_alive(within, interval)
        else:
            implied[self.name] = self._loop.now + within, interval

    def implied_keep_alive(self, daemon: str) -> float:
        schedule = (self._world.state.keep_alives or {}).get(daemon)
        if schedule is None or schedule[0] > self._loop.now:
            return 0.0
        first, interval = schedule
        return first + (self._loop.now - first) // interval * interval

    def open_store(self, name: str, schema: str) -> Database:
        return self._world.disk.open(self.spool_name, name, schema)

    def append(
        self, path: str, text: str, *, unless_present: bool = False, header: str = ""
    ) -> None:
        self._world.disk.append(path, text, unless_present=unless_present, header=header)

    def spool(self, name: str) -> str:
        return os.path.join("/spool", self.spool_name, name)

    def discard_spool(self, name: str) -> None:
        """Simulated jobs keep no files."""

    def modified(self, path: str) -> int | None:
        return None

    def executor(self, config: Config, listener: ExecutorListener) -> Executor:
        self._executor = SimulatedExecutor(self._world, self, config, listener)
        return self._executor
