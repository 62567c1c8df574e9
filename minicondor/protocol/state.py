"""A pool's present, as data from which a simulated pool can go on."""

from minicondor.folder import MASTER
from minicondor.jobs.codes import JobId
from minicondor.records import frozen, message

from .message import SCHEDD, Request


@message
class DaemonState:
    time: float
    config: str
    """As `Config.dump` writes it."""
    data: bytes
    """The daemon's state and its alarms, as `runtime.state.pack` writes them."""
    traffic: dict[str, tuple[int, int]]
    """By each daemon that a live one has a link to, the messages sent and received on that link."""


@message
class QueryState(Request[DaemonState]):
    """For any daemon."""

    repeatable = True


@message
class Outlook:
    """What happened in a copy of the pool, in which no job was submitted and none ended."""

    starts: tuple[tuple[JobId, float], ...]
    first_cycle: float | None


@message
class QueryOutlook(Request[Outlook]):
    """Run a copy of the pool until a cycle has passed and these jobs have started."""

    daemon = MASTER
    jobs: tuple[JobId, ...]
    schedd: str = SCHEDD


@frozen
class PoolState:
    time: float
    daemons: dict[str, DaemonState]
    """Those that run, by name."""
    left_out: tuple[str, ...] = ()
    """Startds that run too. A copy fetches each when it first has a message for it."""
    off: tuple[str, ...] = ()
    """Those that are switched off."""
    world: bytes | None = None
    """From a simulated pool: its clock, its chance, its network and its jobs' processes."""
    disk: bytes | None = None
    """From a simulated pool: its databases, which hold the history, and its job event logs."""
