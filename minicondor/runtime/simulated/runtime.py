"""A daemon's Runtime in a simulated world.

Messages are encoded and decoded as on a real wire, so daemons share nothing by accident, but they
are not signed.
"""

import asyncio
import sqlite3
from contextlib import suppress
from functools import partial
from typing import TypeVar, cast

from minicondor.errors import UserError
from minicondor.protocol.claims import sinful
from minicondor.protocol.codec import decode, encode
from minicondor.protocol.message import Refusal, Refused, Request, Unreachable

from ..interface import Handlers, Runtime, Sandbox
from .jobs import SimulatedSandbox
from .world import World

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


class SimulatedRuntime(Runtime):
    def __init__(self, name: str, world: World) -> None:
        super().__init__(name, _Log(world, name))
        self._world = world
        self._calls: dict[asyncio.Task[bytes], None] = {}

    def now(self) -> float:
        return self._world.now()

    def token(self) -> str:
        return self._world.random.randbytes(12).hex()

    async def serve(self, handlers: Handlers) -> str:
        self._handlers = handlers
        self._world.listening[self.name] = self
        return sinful(_PORT, self.name)

    async def stop(self) -> None:
        if self._world.listening.get(self.name) is self:
            del self._world.listening[self.name]
        for task in self._calls:
            task.cancel()
        await super().stop()

    async def call(self, request: Request[R], daemon: str | None = None) -> R:
        daemon = daemon or request.daemon
        peer = self._world.listening.get(daemon)
        if peer is None or self.stopped:
            raise Unreachable(f"cannot reach {daemon}: it is not running")
        task = peer.spawn(peer._reply(encode(request)))
        reply: asyncio.Future[bytes] = self._world.loop.create_future()
        self._calls[task] = None
        task.add_done_callback(partial(self._deliver, daemon, reply))
        answer = decode(await reply)
        if isinstance(answer, Refusal):
            raise Refused(answer.reason)
        return cast(R, answer)

    def _deliver(
        self, daemon: str, reply: asyncio.Future[bytes], task: asyncio.Task[bytes]
    ) -> None:
        del self._calls[task]
        if reply.cancelled():
            return
        if task.cancelled() or task.exception():
            reply.set_exception(Unreachable(f"cannot reach {daemon}: it hung up"))
        else:
            reply.set_result(task.result())

    async def _reply(self, data: bytes) -> bytes:
        await self._travel()
        try:
            answer = await self._answer(decode(data))
        except UserError as error:
            answer = Refusal(str(error))
        data = encode(answer)
        await self._travel()
        return data

    def send(self, request: Request[None], daemon: str | None = None) -> None:
        peer = self._world.listening.get(daemon or request.daemon)
        if peer and not self.stopped:
            peer.spawn(peer._receive(encode(request)))

    async def _receive(self, data: bytes) -> None:
        await self._travel()
        with suppress(UserError):
            await self._answer(decode(data))

    async def _travel(self) -> None:
        if self._world.latency:
            await asyncio.sleep(self._world.latency)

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
        return SimulatedSandbox(self._world, f"/execute/dir_{self.token()[:8]}")

    def crash(self, error: BaseException) -> None:
        self._world.loop.fail(error)
