"""A daemon's Runtime in a process of its own, on loopback sockets and the pool's folder."""

import asyncio
import errno
import os
import shutil
import socket
import sqlite3
import time
from contextlib import ExitStack, suppress
from functools import partial
from typing import TypeVar, cast

import asyncio_dgram

from minicondor.errors import UserError
from minicondor.folder import LOOPBACK, PoolFolder
from minicondor.protocol.claims import sinful
from minicondor.protocol.codec import decode, encode
from minicondor.protocol.message import Malformed, Refusal, Refused, Request, Unreachable
from minicondor.protocol.signing import MAX_DATAGRAM, DatagramGate, seal_datagram

from ..interface import Handlers, Runtime, Sandbox
from .connection import BROKEN, Caller, Connection
from .log import open_log
from .sandbox import LiveSandbox
from .strangers import Complaints, admit

R = TypeVar("R")

_RECEIVE_BUFFER = 8 * 2**20
_OTHER_WRITERS = 2**20
"""How much may have been added to an event log after the text that is looked for."""


class LiveRuntime(Runtime):
    def __init__(self, name: str, folder: PoolFolder) -> None:
        super().__init__(name, open_log(folder, name))
        self._folder = folder
        self._key = folder.key()
        self._callers: dict[str, Caller] = {}
        self._listeners = ExitStack()
        self._complaints = Complaints(self.log)
        self._execute = os.path.join(folder.execute, name)
        shutil.rmtree(self._execute, ignore_errors=True)

    def now(self) -> float:
        return time.time()

    def token(self) -> str:
        return os.urandom(12).hex()

    async def serve(self, handlers: Handlers) -> str:
        self._handlers = handlers
        self._server = await asyncio.start_server(self._accept, LOOPBACK, 0, backlog=1024)
        self._listeners.callback(self._server.close)
        self._datagrams = await asyncio_dgram.bind((LOOPBACK, 0))
        self._listeners.callback(self._datagrams.close)
        self._datagrams.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER)
        tcp_port, udp_port = self._server.sockets[0].getsockname()[1], self._datagrams.sockname[1]
        self.spawn(self._receive_datagrams(DatagramGate(self._key, udp_port)))
        self._folder.publish(self.name, tcp_port, udp_port)
        return sinful(tcp_port, self.name)

    async def stop(self) -> None:
        """The process may live on, so the ports are closed here."""
        await super().stop()
        self._listeners.close()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self.stopped:
            writer.close()
        else:
            self.spawn(self._receive_calls(Connection(reader, writer)))

    async def _receive_calls(self, connection: Connection) -> None:
        answering: set[asyncio.Task[object]] = set()

        def finished(number: int, task: asyncio.Task[object]) -> None:
            answering.remove(task)
            if not (task.cancelled() or task.exception()):
                _reply(connection, number, task.result())

        try:
            await admit(connection, self._key)
            while True:
                number, request = await connection.read()
                answer = self.answer(request)
                if isinstance(answer, asyncio.Task):
                    answering.add(answer)
                    answer.add_done_callback(partial(finished, number))
                else:
                    _reply(connection, number, answer)
        except Malformed as error:
            self._complaints.add("refused a connection", error)
        except BROKEN:
            pass
        finally:
            connection.close()
            for task in answering:
                task.cancel()

    async def _receive_datagrams(self, gate: DatagramGate) -> None:
        while True:
            datagram, _ = await self._datagrams.recv()
            try:
                self.answer(decode(gate.unseal(datagram, self.now())))
            except Malformed as error:
                self._complaints.add("refused a datagram", error)

    async def call(self, request: Request[R], daemon: str | None = None) -> R:
        daemon = daemon or request.daemon
        if self.stopped:
            raise Unreachable(f"cannot reach {daemon}: {self.name} is stopping")
        try:
            caller = self._callers.get(daemon)
            if caller is None or caller.broken:
                caller = self._callers[daemon] = Caller(self._folder.locate(daemon)[1], self._key)
                self.spawn(caller.run())
            answer = await caller.call(request)
        except BROKEN as error:
            raise Unreachable(f"cannot reach {daemon}: {error}") from error
        if isinstance(answer, Refusal):
            raise Refused(answer.reason)
        return cast(R, answer)

    def send(self, request: Request[None], daemon: str | None = None) -> None:
        if not self.stopped:
            self.spawn(self._send(request, daemon or request.daemon))

    async def _send(self, request: Request[None], daemon: str) -> None:
        with suppress(OSError, UserError):
            port = self._folder.locate(daemon)[2]
            datagram = seal_datagram(self._key, port, self.now(), encode(request))
            if len(datagram) <= MAX_DATAGRAM:
                # Our socket is not connected, so a closed port cannot fail a later send.
                await self._datagrams.send(datagram, (LOOPBACK, port))
            else:
                await self.call(request, daemon)

    def open_store(self, name: str) -> sqlite3.Connection:
        path = os.path.join(self._folder.spool, f"{name}.sqlite")
        try:
            return sqlite3.connect(path)
        except sqlite3.DatabaseError as error:
            raise UserError(f"cannot open {path}: {error}") from error

    def append(self, path: str, text: str, *, unless_present: bool = False) -> None:
        data = text.encode("utf-8", "surrogateescape")
        with open(path, "a+b" if unless_present else "ab", buffering=0, opener=_no_wait) as file:
            size = os.fstat(file.fileno()).st_size
            if unless_present and size:
                start = max(size - len(data) - _OTHER_WRITERS, 0)
                data = _missing(data, os.pread(file.fileno(), size - start, start))
            if file.write(data) != len(data):
                file.truncate(size)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    def spool(self, name: str) -> str:
        path = os.path.join(self._folder.spool, name)
        os.makedirs(path, exist_ok=True)
        return path

    def discard_spool(self, name: str) -> None:
        shutil.rmtree(os.path.join(self._folder.spool, name), ignore_errors=True)

    def sandbox(self) -> Sandbox:
        return LiveSandbox(self._execute)

    def crash(self, error: BaseException) -> None:
        self.log.warning("crashed", exc_info=error)
        os._exit(os.EX_SOFTWARE)


def _reply(connection: Connection, number: int, answer: object) -> None:
    try:
        connection.write(number, answer)
    except Malformed as error:
        connection.write(number, Refusal(str(error)))


def _missing(data: bytes, tail: bytes) -> bytes:
    """What a log with this tail lacks of `data`. SIGKILL can cut a write short."""
    if data in tail:
        return b""
    view = memoryview(data)
    sizes = range(min(len(data), len(tail)), -1, -1)
    return data[next(size for size in sizes if tail.endswith(view[:size])) :]


def _no_wait(path: str, flags: int) -> int:
    """A log that is a named pipe must not hang the daemon."""
    return os.open(path, flags | os.O_NONBLOCK, 0o666)
