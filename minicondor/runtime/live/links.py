"""A live daemon's connections to other daemons.

A link is opened by whichever daemon first has something to tell, and both then use it. Its first
frame names both ends, since a dead daemon's port can pass to another.
If both open one at once, each keeps to its own, and the loss of either ends both.
"""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import TypeVar, cast

from minicondor.folder import LOOPBACK, PoolFolder
from minicondor.protocol.message import LinkLost, Refusal, Refused, Request, Unreachable

from .connection import BROKEN, Caller, Connection
from .tasks import Tasks

R = TypeVar("R")

TOLD = -1
"""In a frame, in place of a call's number: the message wants no answer."""


@dataclass(eq=False, slots=True)
class _Link:
    outgoing: Connection | None = None
    unsent: list[object] = field(default_factory=list)
    """What was told before `outgoing` was ready."""
    connections: list[Connection] = field(default_factory=list)
    sent: int = 0
    received: int = 0


class Links:
    def __init__(
        self, name: str, folder: PoolFolder, tasks: Tasks, deliver: Callable[[object], None]
    ) -> None:
        self._name = name
        self._folder = folder
        self._key = folder.key()
        self._tasks = tasks
        self._deliver = deliver
        self._links: dict[str, _Link] = {}

    def tell(self, daemon: str, message: object) -> None:
        link = self._links.get(daemon)
        if link is None:
            link = self._links[daemon] = _Link()
            self._tasks.spawn(self._open(daemon, link))
        link.sent += 1
        if link.outgoing:
            link.outgoing.write(TOLD, message)
        else:
            link.unsent.append(message)

    def traffic(self) -> dict[str, tuple[int, int]]:
        return {daemon: (link.sent, link.received) for daemon, link in self._links.items()}

    async def accept(self, ends: object, connection: Connection) -> None:
        """Take over a connection that another daemon has opened, until it breaks."""
        match ends:
            case (str(daemon), self._name):
                link = self._links.setdefault(daemon, _Link(connection))
                await self._listen(daemon, link, connection)

    async def _open(self, daemon: str, link: _Link) -> None:
        try:
            port = self._folder.locate(daemon)[1]
            connection = Connection(*await asyncio.open_connection(LOOPBACK, port))
            link.connections.append(connection)
            await connection.greet(self._key, client=True)
        except (*BROKEN, ValueError):  # An advertised slot can give any text for its startd.
            self._lose(daemon, link)
            return
        if self._links.get(daemon) is not link:
            connection.close()
            return
        for message in (self._name, daemon), *link.unsent:
            connection.write(TOLD, message)
        link.outgoing, link.unsent = connection, []
        await self._listen(daemon, link, connection)

    async def _listen(self, daemon: str, link: _Link, connection: Connection) -> None:
        """If the daemon raises an error, it is in no state to hear that the link is lost."""
        link.connections.append(connection)
        with closing(connection):
            while (frame := await _next_frame(connection)) and self._links.get(daemon) is link:
                link.received += 1
                self._deliver(frame[1])
        self._lose(daemon, link)

    def _lose(self, daemon: str, link: _Link) -> None:
        for connection in link.connections:
            connection.close()
        if self._links.get(daemon) is link:
            del self._links[daemon]
            self._deliver(LinkLost(daemon))


async def _next_frame(connection: Connection) -> tuple[int, object] | None:
    with suppress(*BROKEN):
        return cast(tuple[int, object], await connection.read())
    return None


class Calls:
    """Requests that a startd makes of another on behalf of an MPI rank, which waits for them."""

    def __init__(self, folder: PoolFolder, tasks: Tasks) -> None:
        self._folder = folder
        self._tasks = tasks
        self._callers: dict[str, Caller] = {}

    async def call(self, request: Request[R], daemon: str) -> R:
        """Raises Refused or Unreachable."""
        if self._tasks.stopped:
            raise Unreachable(f"cannot reach {daemon}: this startd is stopping")
        try:
            caller = self._callers.get(daemon)
            if caller is None or caller.broken:
                port = self._folder.locate(daemon)[1]
                caller = self._callers[daemon] = Caller(port, self._folder.key())
                self._tasks.spawn(caller.run())
            answer = await caller.call(request)
        except BROKEN as error:
            raise Unreachable(f"cannot reach {daemon}: {error}") from error
        if isinstance(answer, Refusal):
            raise Refused(answer.reason)
        return cast(R, answer)
