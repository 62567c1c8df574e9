"""The seam between a daemon and the world.

A daemon may use asyncio's own tools (sleep, events, gather), since each Runtime brings the event
loop. Everything else comes from here, and no daemon can tell which implementation it has.
"""

import asyncio
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from types import CoroutineType
from typing import Any, Protocol, TypeVar

from minicondor.classad import Ad
from minicondor.errors import UserError
from minicondor.jobs.endings import Exit
from minicondor.protocol.message import Refusal, Refused, Request

R = TypeVar("R")

Handlers = Mapping[type, Callable[[Any], object]]
"""By message type, a function or coroutine function that gives the answer or raises Refused.

A coroutine is cancelled if the caller hangs up.
"""


class Log(Protocol):
    def info(self, event: str, **facts: object) -> None: ...
    def warning(self, event: str, **facts: object) -> None: ...


@dataclass(frozen=True, slots=True)
class Copy:
    """A file or folder to copy. A source that ends in a slash stands for a folder's contents."""

    source: str
    destination: str
    optional: bool = False
    """No failure matters."""
    make_parents: bool = False
    if_present: bool = False
    leaving_out: frozenset[str] = frozenset()
    """Paths within a folder that is the source."""


@dataclass(frozen=True, slots=True)
class Launch:
    job: Ad
    command: Sequence[str]
    environment: Mapping[str, str]
    folder: str
    stdin: str
    stdout: str
    stderr: str
    channel_variable: str | None = None
    """Give the process a socket to us, and its descriptor's number in this variable."""


class Process(Protocol):
    def signal(self, number: int) -> None:
        """Signal the process alone, if it still runs."""

    def suspend(self) -> None:
        """Stop the process and all that it has started."""

    def resume(self) -> None: ...

    def resident_kib(self) -> int | None:
        """The memory of the process and all that it has started; None if it cannot be known."""

    def spawn_relative(self, launch: Launch) -> "Process":
        """Start a process that is stopped and killed as if this one had. Raises OSError."""

    async def wait(self) -> Exit:
        """Wait for the process to end. If it is a job's first, all the others are gone too."""

    async def read_line(self) -> str:
        """A line from the process's channel, or "" when it is closed."""

    def write_line(self, line: str) -> None: ...


class Sandbox(Protocol):
    """A job's scratch folder. Its methods raise OSError."""

    @property
    def path(self) -> str: ...

    def write(self, name: str, content: Ad | str) -> None:
        """Make a file here or, if `name` is absolute, there."""

    def make_executable(self, name: str) -> None: ...

    async def copy(self, copies: Sequence[Copy]) -> int:
        """Return the number of bytes copied."""

    def files(self) -> Mapping[str, object]:
        """The top-level files, each with a stamp that changes when the file does."""

    def spawn(self, launch: Launch) -> Process: ...

    async def remove(self) -> None: ...


class Runtime(ABC):
    def __init__(self, name: str, log: Log) -> None:
        self.name = name
        self.log = log
        self.stopped = False
        self._handlers: Handlers = {}
        self._tasks: dict[asyncio.Task[Any], None] = {}

    @abstractmethod
    def now(self) -> float:
        """Seconds since the Unix epoch."""

    @abstractmethod
    def token(self) -> str:
        """A random word that nobody can guess and that never comes up twice."""

    @abstractmethod
    async def serve(self, handlers: Handlers) -> str:
        """Start answering calls and datagrams; return this daemon's address."""

    @abstractmethod
    async def call(self, request: Request[R], daemon: str | None = None) -> R:
        """Ask over a connection. Raises Refused or Unreachable."""

    @abstractmethod
    def send(self, request: Request[None], daemon: str | None = None) -> None:
        """Tell by datagram, which may be lost, repeated or overtaken."""

    @abstractmethod
    def open_store(self, name: str) -> sqlite3.Connection:
        """A database that outlives the daemon."""

    @abstractmethod
    def append(self, path: str, text: str, *, unless_present: bool = False) -> None:
        """Add to a job event log, all of the text or none. Raises OSError."""

    @abstractmethod
    def spool(self, name: str) -> str:
        """Make, if need be, a folder that a job keeps between its runs; return its path."""

    @abstractmethod
    def discard_spool(self, name: str) -> None: ...

    @abstractmethod
    def sandbox(self) -> Sandbox:
        """Make a scratch folder. Raises OSError."""

    @abstractmethod
    def crash(self, error: BaseException) -> None:
        """A task has met a bug, so the daemon's state cannot be trusted."""

    def spawn(self, work: Coroutine[Any, Any, R]) -> asyncio.Task[R]:
        """Start a task that lives no longer than the daemon."""
        task = asyncio.get_running_loop().create_task(work)
        self._tasks[task] = None
        task.add_done_callback(self._reap)
        return task

    async def stop(self) -> None:
        self.stopped = True
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            await asyncio.sleep(0)

    def _reap(self, task: asyncio.Task[Any]) -> None:
        del self._tasks[task]
        if not task.cancelled() and (error := task.exception()):
            self.crash(error)

    def answer(self, request: object) -> object:
        """The answer to a request, or a Refusal, or a task that will give one of those."""
        try:
            handler = self._handlers.get(type(request))
            if handler is None:
                raise Refused(f"{self.name} does not take {type(request).__name__} messages")
            answer = handler(request)
        except UserError as error:
            return Refusal(str(error))
        if not isinstance(answer, CoroutineType):
            return answer
        task = self.spawn(_or_refusal(answer))
        # A task that is cancelled before its first step leaves the coroutine unstarted.
        task.add_done_callback(lambda _: answer.close())
        return task


async def _or_refusal(answer: Awaitable[object]) -> object:
    try:
        return await answer
    except UserError as error:
        return Refusal(str(error))
