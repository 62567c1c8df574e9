"""The seam between a daemon and the world.

A daemon never waits. The Runtime calls it with a message, an alarm or a report on a job's process,
and it changes its state, tells others and returns. So between two calls its state is all data. No
daemon can tell which implementation it has.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.events.records import DaemonEvent
from minicondor.protocol.message import Refusal

from .alarm import Timers
from .database import Database
from .executor import Executor, ExecutorListener
from .scripts import Script

KEEP_ALIVE = "keep-alive"

Handlers = Mapping[type, Callable[[Any], object]]
"""By type of message, the function that takes it. For a Request it answers, or raises UserError."""


class Runtime(Timers, ABC):
    address: str
    """As ads show it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        kind, _, local_name = name.partition(".")
        self.spool_name = local_name if kind == "schedd" else ""
        """A further schedd keeps what it stores in a folder of this name, within the spool."""
        self.handlers: dict[type, Callable[[Any], object]] = {}

    @abstractmethod
    def token(self) -> str:
        """A random word that nobody can guess and that never comes up twice."""

    @abstractmethod
    def emit(self, event: DaemonEvent, evidence: object = None) -> None:
        """Report an event. `evidence` is the view behind a decision, for whoever watches."""

    @abstractmethod
    def announce_ready(self) -> None:
        """Let whoever started the daemon know that it is ready for work."""

    @abstractmethod
    def switch_off(self) -> None:
        """Have the master stop this daemon, as `mc_off` would."""

    @abstractmethod
    def tell(self, daemon: str, message: object) -> None:
        """Send a message over the link to a daemon. It arrives in order, or LinkLost follows."""

    @abstractmethod
    def send(self, daemon: str, message: object) -> None:
        """Send a datagram, which may be lost, repeated or overtaken."""

    @abstractmethod
    def open_store(self, name: str, schema: str) -> Database:
        """A database that outlives the daemon."""

    @abstractmethod
    def append(
        self, path: str, text: str, *, unless_present: bool = False, header: str = ""
    ) -> None:
        """Add to a job event log, all of the text or none. Raises OSError.

        The `header` goes first if the log is new or empty.
        """

    @abstractmethod
    def spool(self, name: str) -> str:
        """Make, if need be, a folder that a job keeps between its runs; return its path."""

    @abstractmethod
    def discard_spool(self, name: str) -> None: ...

    @abstractmethod
    def modified(self, path: str) -> int | None:
        """The second in which one of a job's files last changed; None if it is not there."""

    @abstractmethod
    def executor(self, config: Config, listener: ExecutorListener) -> Executor:
        """Make what runs this daemon's jobs."""

    def run_script(self, script: Script) -> bool:
        """Start a script, unless one of its name still runs. ScriptPrinted and ScriptEnded follow.

        False means that this pool runs no scripts.
        """
        return False

    def stop_script(self, name: str) -> None:
        """Kill a script, if it runs. Nothing more is heard of it."""

    def serve(self, handlers: Handlers) -> None:
        self.handlers.update(handlers)

    def may_lose_datagrams(self) -> bool:
        """Whether one could be lost, or be overtaken by a later message."""
        return True

    def plan_keep_alive(self, within: float, interval: float) -> None:
        """Ring the daemon's KEEP_ALIVE alarm soon, unless no datagram can be lost.

        In that case keep-alives are only implied, the first `within` this time.
        """
        self.alarms[KEEP_ALIVE].within(None, within)

    def implied_keep_alive(self, daemon: str) -> float:
        """When a daemon's last keep-alive would have come, if it was not worth sending; else 0."""
        return 0.0

    def answer(self, request: object) -> object:
        """The answer to a tool's request, or a Refusal."""
        handler = self.handlers.get(type(request))
        if handler is None:
            return Refusal(f"{self.name} does not take {type(request).__name__} messages")
        try:
            return handler(request)
        except UserError as error:
            return Refusal(str(error))
