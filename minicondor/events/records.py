"""Every event that a daemon can emit.

Timelines, waits and the Python API go by these types. The words that each is given here serve only
to render it in a log, and to know it again when a live pool's log is read back.
"""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, TypeVar, dataclass_transform

from minicondor.jobs.actions import Action
from minicondor.jobs.codes import JobId, JobStatus
from minicondor.protocol.negotiation import SlotRequest
from minicondor.records import frozen
from minicondor.scheduling.causes import Rejection
from minicondor.scheduling.gang_pass import Verdict


class Event:
    __slots__ = ()

    words: ClassVar[str]
    level: ClassVar[str]


class Logged(NamedTuple):
    time: float
    daemon: str
    event: Event


E = TypeVar("E", bound=Event)


@dataclass_transform(frozen_default=True)
def _event(words: str, level: str = "info") -> Callable[[type[E]], type[E]]:
    def declare(cls: type[E]) -> type[E]:
        cls.words, cls.level = words, level
        return frozen(cls)

    return declare


# The schedd: jobs


@_event("submitted")
class Submitted(Event):
    jobs: Sequence[JobId]
    submitter: str


@_event("status")
class StatusChanged(Event):
    jobs: Sequence[JobId]
    status: JobStatus


@_event("acted")
class Acted(Event):
    action: Action
    jobs: Sequence[JobId]
    reason: str


@_event("edited")
class Edited(Event):
    jobs: Sequence[JobId]
    attributes: Sequence[str]


@_event("autocluster")
class Autoclustered(Event):
    """From now on, the negotiator's rejections of this autocluster are about these jobs too."""

    jobs: Sequence[JobId]
    submitter: str
    autocluster: int


@_event("started")
class RunBegan(Event):
    job: JobId
    slots: Sequence[str]


@_event("executing")
class Executing(Event):
    """The procs of a run start, after SHADOW_START_DELAY. A run with no delay has no such event."""

    jobs: Sequence[JobId]


@_event("run ended")
class RunEnded(Event):
    job: JobId
    status: JobStatus
    exit_code: int | None = None
    signal: int | None = None
    reason: str | None = None


@_event("reconnecting")
class Reconnecting(Event):
    job: JobId


@_event("waiting")
class GangWaits(Event):
    """A pass has come to another verdict on a gang than the last one did."""

    job: JobId
    verdict: Verdict


# The schedd: cycles and claims


@_event("sent RESCHEDULE")
class RescheduleSent(Event):
    reason: str


@_event("dropped RESCHEDULE")
class RescheduleDropped(Event):
    wanted_because: str
    reason: str


@_event("ignored a match")
class MatchIgnored(Event):
    reason: str


@_event("claimed")
class Claimed(Event):
    slot: str
    submitter: str


@_event("claim refused")
class ClaimRefused(Event):
    slot: str
    reason: str


@_event("claim failed", "warning")
class ClaimFailed(Event):
    slot: str
    reason: str


@_event("lost claim")
class ClaimLost(Event):
    slot: str


@_event("released claim")
class ClaimReleased(Event):
    slot: str
    reason: str


# The schedd: its disk


@_event("will try again", "warning")
class QueueNotSaved(Event):
    reason: str


@_event("cannot write events", "warning")
class EventLogBlocked(Event):
    path: str
    reason: str


@_event("gave up on events", "warning")
class EventLogAbandoned(Event):
    path: str
    reason: str


@_event("cannot set chirped attributes", "warning")
class ChirpNotApplied(Event):
    job: JobId
    reason: str


# The negotiator and the collector


@_event("got RESCHEDULE")
class RescheduleReceived(Event):
    cycle_in: float


@_event("matched")
class Matched(Event):
    job: JobId
    slot: str
    to: str


@_event("rejected")
class Rejected(Event):
    request: SlotRequest
    rejection: Rejection


@_event("cycle")
class CycleEnded(Event):
    rescheduled: bool
    """Whether a RESCHEDULE asked for it, and not only the timer."""
    matches: int
    rejections: int


@_event("abandoned a cycle", "warning")
class CycleAbandoned(Event):
    reason: str


@_event("priorities are not saved", "warning")
class PrioritiesNotSaved(Event):
    reason: str


@_event("updates were lost", "warning")
class UpdatesLost(Event):
    source: str
    count: int


@_event("dropped ads")
class AdsDropped(Event):
    source: str
    reason: str


# A startd


@_event("slot")
class SlotChanged(Event):
    slot: str
    state: str
    activity: str
    job: JobId | None


@_event("refused a claim")
class RequestDenied(Event):
    to: str
    reason: str


@_event("preempting")
class Preempting(Event):
    slot: str
    to: str


@_event("evicting")
class Evicting(Event):
    slot: str
    reason: str


@_event("claim ends")
class ClaimEnding(Event):
    slot: str
    reason: str


# Daemons' lives


@_event("ready")
class Ready(Event):
    pass


@_event("cannot start", "warning")
class CannotStart(Event):
    reason: str


@_event("stopping")
class Stopping(Event):
    pass


@_event("crashed", "warning")
class Crashed(Event):
    exception: str


@_event("event loop error", "warning")
class LoopError(Event):
    message: str
    error: str


@_event("refused a connection", "warning")
class ConnectionRefused(Event):
    reason: str
    not_logged: int | None = None


@_event("refused a datagram", "warning")
class DatagramRefused(Event):
    reason: str
    not_logged: int | None = None


@_event("pool is ready")
class PoolReady(Event):
    daemons: int


@_event("pool is down")
class PoolDown(Event):
    pass


@_event("took an order")
class OrderTaken(Event):
    off: Sequence[str]


@_event("died", "warning")
class Died(Event):
    name: str
    status: int | None = None
    restart_in: float | None = None


@_event("clock stepped", "warning")
class ClockStepped(Event):
    seconds: float


# Faults in a simulated pool


@_event("restarted", "warning")
class Restarted(Event):
    name: str


@_event("partitioned", "warning")
class Partitioned(Event):
    cut_off: Sequence[str]


@_event("healed", "warning")
class Healed(Event):
    cut_off: Sequence[str] = ()


@_event("disk failing", "warning")
class DiskFailing(Event):
    part: str
    seconds: float


@_event("network", "warning")
class NetworkChanged(Event):
    delay: float
    jitter: float
    drop: float
    repeat: float
