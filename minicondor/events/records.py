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
from minicondor.scheduling.causes import Rejection, Verdict


class DaemonEvent:
    __slots__ = ()

    words: ClassVar[str]
    level: ClassVar[str]


class Logged(NamedTuple):
    time: float
    daemon: str
    event: DaemonEvent


E = TypeVar("E", bound=DaemonEvent)


@dataclass_transform(frozen_default=True)
def _event(words: str, level: str = "info") -> Callable[[type[E]], type[E]]:
    def declare(cls: type[E]) -> type[E]:
        cls.words, cls.level = words, level
        return frozen(cls)

    return declare


# The schedd: jobs


@_event("submitted")
class Submitted(DaemonEvent):
    jobs: Sequence[JobId]
    submitter: str


@_event("status")
class StatusChanged(DaemonEvent):
    jobs: Sequence[JobId]
    status: JobStatus


@_event("acted")
class Acted(DaemonEvent):
    action: Action
    jobs: Sequence[JobId]
    reason: str


@_event("edited")
class Edited(DaemonEvent):
    jobs: Sequence[JobId]
    attributes: Sequence[str]


@_event("autocluster")
class Autoclustered(DaemonEvent):
    """From now on, the negotiator's rejections of this autocluster are about these jobs too."""

    jobs: Sequence[JobId]
    submitter: str
    autocluster: int


@_event("started")
class RunBegan(DaemonEvent):
    job: JobId
    slots: Sequence[str]


@_event("did not start")
class NotStarted(DaemonEvent):
    """The procs of a run are to be idle again, and no process of theirs has been started."""

    jobs: Sequence[JobId]


@_event("executing")
class Executing(DaemonEvent):
    """The procs of a run start, after SHADOW_START_DELAY. A run with no delay has no such event."""

    jobs: Sequence[JobId]


@_event("checkpointed")
class CheckpointSaved(DaemonEvent):
    job: JobId


@_event("run ended")
class RunEnded(DaemonEvent):
    job: JobId
    status: JobStatus
    exit_code: int | None = None
    signal: int | None = None
    reason: str | None = None


@_event("reconnecting")
class Reconnecting(DaemonEvent):
    job: JobId


@_event("waiting")
class GangWaits(DaemonEvent):
    """A pass has come to another verdict on a gang than the last one did."""

    job: JobId
    verdict: Verdict


# The schedd: cycles and claims


@_event("unseen until the next count")
class Uncounted(DaemonEvent):
    """These are idle again, and no cycle or pass considers them until they are Counted."""

    jobs: Sequence[JobId]


@_event("counted")
class Counted(DaemonEvent):
    jobs: Sequence[JobId]


@_event("sent RESCHEDULE")
class RescheduleSent(DaemonEvent):
    reason: str


@_event("dropped RESCHEDULE")
class RescheduleDropped(DaemonEvent):
    wanted_because: str
    reason: str


@_event("ignored a match")
class MatchIgnored(DaemonEvent):
    reason: str


@_event("claimed")
class Claimed(DaemonEvent):
    slot: str
    submitter: str


@_event("claim refused")
class ClaimRefused(DaemonEvent):
    slot: str
    reason: str


@_event("claim failed", "warning")
class ClaimFailed(DaemonEvent):
    slot: str
    reason: str


@_event("lost claim")
class ClaimLost(DaemonEvent):
    slot: str


@_event("released claim")
class ClaimReleased(DaemonEvent):
    slot: str
    reason: str


# The schedd: its disk


@_event("will try again", "warning")
class QueueNotSaved(DaemonEvent):
    reason: str


@_event("cannot write events", "warning")
class EventLogBlocked(DaemonEvent):
    path: str
    reason: str


@_event("gave up on events", "warning")
class EventLogAbandoned(DaemonEvent):
    path: str
    reason: str


@_event("cannot set chirped attributes", "warning")
class ChirpNotApplied(DaemonEvent):
    job: JobId
    reason: str


# DAGMan


@_event("DAG ended")
class DagEnded(DaemonEvent):
    job: JobId
    file: str
    exit_code: int
    path: Sequence[tuple[str, Sequence[int]]]
    """The critical path: each node, with the clusters of all its tries."""


# The negotiator and the collector


@_event("got RESCHEDULE")
class RescheduleReceived(DaemonEvent):
    cycle_in: float


@_event("matched")
class Matched(DaemonEvent):
    job: JobId
    slot: str
    to: str


@_event("rejected")
class Rejected(DaemonEvent):
    request: SlotRequest
    rejection: Rejection


@_event("cycle")
class CycleEnded(DaemonEvent):
    rescheduled: bool
    """Whether a RESCHEDULE asked for it, and not only the timer."""
    matches: int
    rejections: int


@_event("abandoned a cycle", "warning")
class CycleAbandoned(DaemonEvent):
    reason: str


@_event("went on without a schedd that has not answered", "warning")
class ScheddTimedOut(DaemonEvent):
    schedd: str


@_event("priorities are not saved", "warning")
class PrioritiesNotSaved(DaemonEvent):
    reason: str


@_event("updates were lost", "warning")
class UpdatesLost(DaemonEvent):
    source: str
    count: int


@_event("dropped ads")
class AdsDropped(DaemonEvent):
    source: str
    reason: str


# A startd


@_event("slot")
class SlotChanged(DaemonEvent):
    slot: str
    state: str
    activity: str
    job: JobId | None
    cpus: int | None = None
    """A partitionable slot's include those of its dynamic slots. Not read back from a log."""


@_event("refused a claim")
class RequestDenied(DaemonEvent):
    to: str
    reason: str


@_event("machine reports")
class MachineReported(DaemonEvent):
    by: str
    """The cron job."""
    changed: Sequence[str]
    """Each as `Name = value`."""


@_event("cron job failed", "warning")
class ScriptFailed(DaemonEvent):
    name: str
    reason: str


@_event("preempting")
class Preempting(DaemonEvent):
    slot: str
    to: str


@_event("evicting")
class Evicting(DaemonEvent):
    slot: str
    reason: str


@_event("claim ends")
class ClaimEnding(DaemonEvent):
    slot: str
    reason: str


@_event("draining")
class DrainBegan(DaemonEvent):
    speed: str
    reason: str


@_event("no longer draining")
class DrainEnded(DaemonEvent):
    reason: str


@_event("ordered a drain")
class DrainOrdered(DaemonEvent):
    machine: str


# Daemons' lives


@_event("ready")
class Ready(DaemonEvent):
    pass


@_event("cannot start", "warning")
class CannotStart(DaemonEvent):
    reason: str


@_event("stopping")
class Stopping(DaemonEvent):
    pass


@_event("crashed", "warning")
class Crashed(DaemonEvent):
    exception: str


@_event("event loop error", "warning")
class LoopError(DaemonEvent):
    message: str
    error: str


@_event("refused a connection", "warning")
class ConnectionRefused(DaemonEvent):
    reason: str
    not_logged: int | None = None


@_event("refused a datagram", "warning")
class DatagramRefused(DaemonEvent):
    reason: str
    not_logged: int | None = None


@_event("pool is ready")
class PoolReady(DaemonEvent):
    daemons: int


@_event("pool is down")
class PoolDown(DaemonEvent):
    pass


@_event("took an order")
class OrderTaken(DaemonEvent):
    off: Sequence[str]


@_event("died", "warning")
class Died(DaemonEvent):
    name: str
    status: int | None = None
    restart_in: float | None = None


@_event("clock stepped", "warning")
class ClockStepped(DaemonEvent):
    seconds: float


# Faults in a simulated pool


@_event("restarted", "warning")
class Restarted(DaemonEvent):
    name: str


@_event("partitioned", "warning")
class Partitioned(DaemonEvent):
    cut_off: Sequence[str]


@_event("healed", "warning")
class Healed(DaemonEvent):
    cut_off: Sequence[str] = ()


@_event("disk failing", "warning")
class DiskFailing(DaemonEvent):
    part: str
    seconds: float


@_event("network", "warning")
class NetworkChanged(DaemonEvent):
    delay: float
    jitter: float
    drop: float
    repeat: float
