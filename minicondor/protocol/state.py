"""A pool's present, as data from which a simulated pool can go on."""

from minicondor.records import frozen, message

from .message import Request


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
