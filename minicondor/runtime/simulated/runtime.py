"""A daemon's Runtime in a simulated world.

Messages are not signed, and daemons hand them over as they are, since no daemon changes what it
has sent or been sent by another. A world with `encodes` set checks that, and that all of them fit
the wire, by encoding and decoding each.
"""

import sqlite3
from functools import partial
from typing import TypeVar, cast

from minicondor.protocol.claims import sinful
from minicondor.protocol.codec import decode, encode
from minicondor.protocol.message import Refusal, Refused, Request, Unreachable

from ..interface import Handlers, Runtime, Sandbox
from .calls import Call
from .jobs import SimulatedSandbox
from .world import EPOCH, World

R = TypeVar("R")

_PORT = 9618


class _Log:
    """Keeps entries as the live log's JSON lines would read back."""

    def __init__(self, world: World, daemon: str) -> None:
        self._world = world
        self._daemon = daemon

    def _add(self, level: str, event: str, facts: dict[str, object]) -> None:
        heading = {"time": self._world.now(), "level": level, "daemon": self._daemon}
        self._world.story.append({**heading, "event": event, **facts})

    def info(self, event: str, **facts: object) -> None:
        self._add("info", event, facts)

    def warning(self, event: str, **facts: object) -> None:
        self._add("warning", event, facts)


def _through_the_wire(message: object) -> object:
    return decode(encode(message))


def _as_it_is(message: object) -> object:
    return message


class SimulatedRuntime(Runtime):
    def __init__(self, name: str, world: World, *, encodes: bool = False) -> None:
        super().__init__(name, _Log(world, name))
        self._world = world
        self._carry = _through_the_wire if world.encodes or encodes else _as_it_is

    def now(self) -> float:
        return EPOCH + self._world.loop.seconds

    def token(self) -> str:
        return self._world.random.randbytes(12).hex()

    async def serve(self, handlers: Handlers) -> str:
        self._handlers = handlers
        self._world.listening[self.name] = self
        return sinful(_PORT, self.name)

    async def stop(self) -> None:
        if self._world.listening.get(self.name) is self:
            del self._world.listening[self.name]
        self.stopped = True
        for call in self._world.calls:
            if self in (call.caller, call.peer):
                call.hang_up(self)
        await super().stop()

    async def call(self, request: Request[R], daemon: str | None = None) -> R:
        daemon = daemon or request.daemon
        peer = self._reach(daemon)
        if peer is None:
            raise Unreachable(f"cannot reach {daemon}: it is not running, or is cut off")
        answer = await Call(self._world, self, peer, request, self._carry).answer
        if isinstance(answer, Refusal):
            raise Refused(answer.reason)
        return cast(R, answer)

    def send(self, request: Request[None], daemon: str | None = None) -> None:
        if peer := self._reach(daemon or request.daemon):
            self._world.network.datagram(partial(peer._receive, self._carry(request)))

    def _receive(self, request: object) -> None:
        if not self.stopped:
            self.answer(request)

    def _reach(self, daemon: str) -> "SimulatedRuntime | None":
        reachable = not self.stopped and self._world.network.joins(self.name, daemon)
        return self._world.listening.get(daemon) if reachable else None

    def open_store(self, name: str) -> sqlite3.Connection:
        if name not in self._world.stores:
            self._world.stores[name] = sqlite3.connect(":memory:", check_same_thread=False)
        return self._world.stores[name]

    def append(self, path: str, text: str, *, unless_present: bool = False) -> None:
        data = text.encode("utf-8", "surrogateescape")
        if not (unless_present and data in self._world.event_logs[path]):
            self._world.event_logs[path] += data

    def spool(self, name: str) -> str:
        return f"/spool/{name}"

    def discard_spool(self, name: str) -> None:
        """Simulated jobs keep no files."""

    def sandbox(self) -> Sandbox:
        return SimulatedSandbox(self._world, f"/execute/{self.name}/dir_{self.token()[:8]}")

    def crash(self, error: BaseException) -> None:
        self._world.loop.fail(error)
