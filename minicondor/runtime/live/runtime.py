"""A daemon's Runtime in a process of its own, on loopback sockets and the pool's folder."""

import asyncio
import errno
import os
import socket
import sqlite3
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from types import CoroutineType
from typing import cast

import asyncio_dgram
from asyncio_dgram.aio import DatagramServer

from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.events.records import (
    ClockStepped,
    ConnectionRefused,
    Crashed,
    DaemonEvent,
    DatagramRefused,
)
from minicondor.folder import LOOPBACK, PoolFolder
from minicondor.protocol import orders
from minicondor.protocol.claims import sinful
from minicondor.protocol.codec import decode, encode
from minicondor.protocol.master import Switch
from minicondor.protocol.message import Malformed, Refusal, Request
from minicondor.protocol.signing import MAX_DATAGRAM, DatagramGate, seal_datagram

from ..alarm import K, Timer
from ..database import Database
from ..executor import Executor, ExecutorListener
from ..interface import Runtime
from ..moments import move_moments
from ..scripts import Script
from .clock import WallClock
from .connection import BROKEN, Connection
from .executor import LiveExecutor
from .links import TOLD, Calls, Links
from .log import open_log
from .removal import remove_tree
from .strangers import Complaints, admit
from .tasks import Tasks

_RECEIVE_BUFFER = 8 * 2**20
_OTHER_WRITERS = 2**20
"""How much may have been added to an event log after the text that is looked for."""


class _LiveTimer:
    def __init__(self, due: float, order: int, handle: asyncio.Handle) -> None:
        self.due = due
        self.order = order
        self._handle = handle

    def cancel(self) -> None:
        self._handle.cancel()


class LiveRuntime(Runtime):
    def __init__(self, name: str, folder: PoolFolder) -> None:
        super().__init__(name)
        self.state: object = None
        """The daemon's, once it is made."""
        self._clock = WallClock()
        self._folder = folder
        self._key = folder.key()
        self._log = open_log(folder, name)
        self._tasks = Tasks(self.crash)
        self.links = Links(name, folder, self._tasks, self._deliver)
        self.ready = asyncio.Event()
        self._timers_set = 0
        self._scripts: dict[str, asyncio.Task[None]] = {}
        self._listeners = ExitStack()
        self._complaints = Complaints(self._log)
        remove_tree(os.path.join(folder.execute, name))

    async def listen(self) -> None:
        """Open the ports. Nobody knows of them until `publish`."""
        # Given an address in place of a socket, uvloop would start threads to look it up.
        listener = socket.create_server((LOOPBACK, 0))
        server = await asyncio.start_server(self._accept, sock=listener, backlog=1024)
        self._listeners.callback(server.close)
        receiver = socket.socket(type=socket.SOCK_DGRAM)
        receiver.bind((LOOPBACK, 0))
        self._datagrams = cast(DatagramServer, await asyncio_dgram.from_socket(receiver))
        self._listeners.callback(self._datagrams.close)
        self._datagrams.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER)
        self._ports = server.sockets[0].getsockname()[1], self._datagrams.sockname[1]
        self.address = sinful(self._ports[0], self.name)
        self._tasks.spawn(self._receive_datagrams(DatagramGate(self._key, self._ports[1])))

    def publish(self) -> None:
        self._folder.publish(self.name, *self._ports)

    async def stop(self) -> None:
        """End every task and job, and close the ports, since the process may live on."""
        await self._tasks.stop()
        self._listeners.close()

    def crash(self, error: BaseException) -> None:
        """End the process, as the daemon has met a bug and its state cannot be trusted."""
        self.emit(Crashed("".join(traceback.format_exception(error)).rstrip()))
        os._exit(os.EX_SOFTWARE)

    def now(self) -> float:
        return self._clock.now()

    def _follow_clock(self) -> None:
        """Call this before the daemon is called."""
        if step := self._clock.catch_up():
            for alarms in self.alarms.values():
                for timer in alarms.timers.values():
                    timer.due += step
            move_moments(self.state, step)
            self.emit(ClockStepped(round(step, 3)))

    def answer(self, request: object) -> object:
        self._follow_clock()
        return super().answer(request)

    def set_timer(self, delay: float, ring: Callable[[K], object], key: K) -> Timer:
        loop = asyncio.get_running_loop()
        self._timers_set += 1
        if delay > 0:
            handle: asyncio.Handle = loop.call_later(delay, self._ring, ring, key)
        else:
            handle = loop.call_soon(self._ring, ring, key)
        return _LiveTimer(self.now() + max(delay, 0), self._timers_set, handle)

    def _ring(self, ring: Callable[[K], object], key: K) -> None:
        if not self._tasks.stopped:
            self._follow_clock()
            ring(key)

    def token(self) -> str:
        return os.urandom(12).hex()

    def emit(self, event: DaemonEvent, evidence: object = None) -> None:
        self._log(event)

    def announce_ready(self) -> None:
        self.ready.set()

    def switch_off(self) -> None:
        with suppress(UserError):  # The pool is going down.
            orders.place(self._folder, Switch((self.name,), on=False), lambda: time.sleep(0.01))

    def tell(self, daemon: str, message: object) -> None:
        if not self._tasks.stopped:
            self.links.tell(daemon, message)

    def send(self, daemon: str, message: object) -> None:
        if not self._tasks.stopped:
            self._tasks.spawn(self._send(daemon, message))

    async def _send(self, daemon: str, message: object) -> None:
        with suppress(OSError, UserError):
            port = self._folder.locate(daemon)[2]
            datagram = seal_datagram(self._key, port, time.monotonic(), encode(message))
            if len(datagram) <= MAX_DATAGRAM:
                # Our socket is not connected, so a closed port cannot fail a later send.
                await self._datagrams.send(datagram, (LOOPBACK, port))
            else:
                self.tell(daemon, message)

    def _deliver(self, message: object) -> None:
        """Hand the daemon a message. A request is taken only where it can be answered."""
        handler = self.handlers.get(type(message))
        if handler and not (self._tasks.stopped or isinstance(message, Request)):
            self._follow_clock()
            handler(message)

    async def _receive_datagrams(self, gate: DatagramGate) -> None:
        while True:
            datagram, _ = await self._datagrams.recv()
            try:
                self._deliver(decode(gate.unseal(datagram, time.monotonic())))
            except Malformed as error:
                self._complaints.add(DatagramRefused, error)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._tasks.stopped:
            writer.close()
        else:
            self._tasks.spawn(self._converse(Connection(reader, writer)))

    async def _converse(self, connection: Connection) -> None:
        """Answer a caller's requests, unless the first frame makes the connection a link."""
        answering: set[asyncio.Task[None]] = set()
        try:
            while frame := await self._next_request(connection):
                number, request = frame
                if number == TOLD:
                    await self.links.accept(request, connection)
                    return
                answer = self.answer(request)
                if isinstance(answer, CoroutineType):
                    task = self._answer_later(connection, number, answer)
                    answering.add(task)
                    task.add_done_callback(answering.discard)
                else:
                    _reply(connection, number, answer)
        finally:
            connection.close()
            for task in answering:
                task.cancel()

    async def _next_request(self, connection: Connection) -> tuple[int, object] | None:
        """None once the caller has hung up, or has turned out to lack the pool's key."""
        try:
            if not connection.is_greeted:
                await admit(connection, self._key)
            number, request = await connection.read()
        except Malformed as error:
            self._complaints.add(ConnectionRefused, error)
            return None
        except BROKEN:
            return None
        return number, request

    def _answer_later(
        self, connection: Connection, number: int, answer: "CoroutineType[None, None, object]"
    ) -> asyncio.Task[None]:
        async def reply() -> None:
            try:
                _reply(connection, number, await answer)
            except UserError as error:
                _reply(connection, number, Refusal(str(error)))

        task = self._tasks.spawn(reply())
        # A task that is cancelled before its first step leaves the coroutine unstarted.
        task.add_done_callback(lambda _: answer.close())
        return task

    def open_store(self, name: str, schema: str) -> Database:
        path = os.path.join(self.spool(""), f"{name}.sqlite")
        try:
            return Database(sqlite3.connect(path), name, schema)
        except sqlite3.DatabaseError as error:
            raise UserError(f"cannot open {path}: {error}") from error

    def append(
        self, path: str, text: str, *, unless_present: bool = False, header: str = ""
    ) -> None:
        data = text.encode("utf-8", "surrogateescape")
        with open(path, "a+b" if unless_present else "ab", buffering=0, opener=_no_wait) as file:
            size = os.fstat(file.fileno()).st_size
            if not size:
                data = header.encode() + data
            elif unless_present:
                start = max(size - len(data) - _OTHER_WRITERS, 0)
                data = _missing(data, os.pread(file.fileno(), size - start, start))
            if file.write(data) != len(data):
                file.truncate(size)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    def spool(self, name: str) -> str:
        path = os.path.join(self._folder.spool, self.spool_name, name)
        os.makedirs(path, exist_ok=True)
        return path

    def discard_spool(self, name: str) -> None:
        remove_tree(os.path.join(self._folder.spool, self.spool_name, name))

    def modified(self, path: str) -> int | None:
        try:
            return int(os.stat(path).st_mtime)
        except (OSError, ValueError):
            return None

    def run_script(self, script: Script) -> bool:
        from .scripts import run_script

        if script.name not in self._scripts or self._scripts[script.name].done():
            self._scripts[script.name] = self._tasks.spawn(run_script(script, self._deliver))
        return True

    def stop_script(self, name: str) -> None:
        if task := self._scripts.pop(name, None):
            task.cancel()

    def executor(self, config: Config, listener: ExecutorListener) -> Executor:
        calls = Calls(self._folder, self._tasks)
        executor = LiveExecutor(self.name, self._folder, config, self._tasks, calls, listener)
        self.serve(executor.handlers())
        return executor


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
    """Open without blocking, so that a log that is a named pipe cannot hang the daemon."""
    return os.open(path, flags | os.O_NONBLOCK, 0o666)
