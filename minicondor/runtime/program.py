"""The Runtime of a program that a schedd runs as a job, as it does DAGMan.

Like a daemon, such a program is called with an alarm or with news, keeps its state as data, and
cannot tell whether it is live or simulated. Unlike one, it has files and scripts of its own, and it
asks its schedd as a tool does.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from minicondor.config import Config
from minicondor.dag.files import Files
from minicondor.dag.model import Script, ScriptKind
from minicondor.events.records import DaemonEvent
from minicondor.protocol.message import Request

from .alarm import Timers

R = TypeVar("R")


class ScriptRun(NamedTuple):
    node: str
    kind: ScriptKind
    attempt: int
    """How often this node has been retried, and this script deferred."""
    job_result: int
    script: Script
    """With its macros filled in."""
    folder: str


class Program(Protocol):
    @property
    def state(self) -> object: ...

    @property
    def allowed_lag(self) -> float:
        """For how many seconds a change to its files may go unnoticed."""

    def files_changed(self) -> None: ...

    def script_ended(self, key: int, result: int, trouble: str) -> None:
        """`result` is an exit code or a signal's negative. `trouble` is why it could not start."""

    def signalled(self, number: int) -> None: ...

    def check(self) -> None:
        """Raise StateError if the state contradicts itself."""


class ProgramRuntime(Timers, ABC):
    arguments: Sequence[str]
    environ: Mapping[str, str]
    config: Config
    user: str
    cwd: str
    has_job_files: bool
    files: Files
    pid: int
    program: Program | None = None
    """What is called with news. The program sets this."""

    @abstractmethod
    def call(self, request: Request[R]) -> R:
        """Ask the schedd that started the program. Raises Refused or Unreachable."""

    @abstractmethod
    def emit(self, event: DaemonEvent) -> None: ...

    @abstractmethod
    def watch(self, paths: Sequence[str]) -> None:
        """Have `files_changed` called when one of these grows, appears or goes."""

    @abstractmethod
    def run_script(self, key: int, run: ScriptRun) -> None:
        """`script_ended` follows."""

    @abstractmethod
    def kill_scripts(self) -> None:
        """Nothing is heard of them afterwards."""

    @abstractmethod
    def exit(self, code: int) -> None:
        """The program is not called again."""


Launch = Callable[[ProgramRuntime, Any], None]
"""Starts a program, or, given a state, makes one that goes on from there."""
