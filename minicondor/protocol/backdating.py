"""What gives a simulated pool the past of the pool that it copies. None of it goes on the wire."""

from minicondor.records import frozen

from .message import NEGOTIATOR, SCHEDD, Request


@frozen
class BackdateRun(Request[None]):
    """For a startd: a claim was granted, and its job started, at these times."""

    claim_id: str
    granted: float
    started: float


@frozen
class BackdateIdleClaim(Request[None]):
    """A claim of the dedicated scheduler's has run nothing since this time."""

    daemon = SCHEDD
    claim_id: str
    since: float


@frozen
class BackdateCycle(Request[None]):
    """The last cycle was at this time. If the time is yet to come, no cycle runs before it."""

    daemon = NEGOTIATOR
    time: float
    is_asked: bool = False
    """A RESCHEDULE has come since."""
