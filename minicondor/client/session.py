"""All that a tool may know of its pool, so that a live and a simulated one serve alike."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol, TypeVar

from minicondor.protocol.message import Request

if TYPE_CHECKING:
    from minicondor.config import Config
    from minicondor.dag.files import Files

R = TypeVar("R")


class Session(Protocol):
    schedd: str
    """The daemon that gets the requests for a schedd. A tool's `-name` sets it."""

    @property
    def config(self) -> "Config":
        """Read on first use, and available with no pool running."""

    @property
    def user(self) -> str: ...

    @property
    def cwd(self) -> str: ...

    @property
    def environ(self) -> Mapping[str, str]: ...

    @property
    def has_job_files(self) -> bool:
        """False where jobs are simulated: their executables, inputs and outputs need not exist."""

    @property
    def files(self) -> "Files":
        """Where a DAG's files are read and written."""

    def call(self, request: Request[R]) -> R:
        """Ask the pool. Raises Refused or Unreachable."""

    def call_at(self, daemon: str, request: Request[R]) -> R:
        """Ask one daemon, such as `startd.node2`, what any daemon can answer."""

    def now(self) -> float: ...

    def read_log(self, path: str, offset: int) -> bytes:
        """A job event log from `offset` on. Raises OSError."""

    def await_log(self, path: str, size: int, deadline: float | None) -> bool:
        """Wait until a job event log's size is not `size`; False if `deadline` comes first."""
