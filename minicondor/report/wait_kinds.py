"""The things that a job's idle time is put down to. Their names are the keys of `waited_for`."""

from enum import Enum
from typing import NamedTuple

from minicondor.scheduling.causes import Cause, Verdict


class Wait(Enum):
    """Each value completes "it waited ..."."""

    # What `mc_why` calls waiting-for-cycle, by the timer that is to blame.
    DROPPED_RESCHEDULE = "for the next cycle, because the schedd dropped its RESCHEDULE"
    CYCLE_DELAY = "for a cycle that NEGOTIATOR_CYCLE_DELAY or NEGOTIATOR_MIN_INTERVAL put off"
    PERIODIC_CYCLE = "for the next periodic cycle (NEGOTIATOR_INTERVAL)"
    SCHEDD_COUNT = "for the schedd to ask for a cycle (SCHEDD_MIN_INTERVAL)"
    UNCOUNTED = "unseen after a run, until the schedd next counted its jobs (SCHEDD_INTERVAL)"
    MATCHED_ONCE = "for another cycle, since one matches a partitionable slot only once"
    GANG_PASS = "for the dedicated scheduler's next pass"
    MESSAGES = "for messages between the daemons"
    # What `mc_why` cannot be asked about.
    STARTING = "for its shadow and its starter"
    NO_SCHEDD = "while the schedd was not running"
    NO_COLLECTOR = "while the collector was not running"
    # These have other names than their causes.
    BUSY_SLOT = "for a free slot that would take it"
    EARLIER_GANGS = "behind gangs that came first"
    NEVER_FITS = "in vain: the pool's dedicated slots could never run it"
    FIRST_PROC_ONLY = (
        "in vain: the dedicated scheduler looks only at proc 0 of a cluster "
        "(DEDICATED_SCHEDULER_FIRST_PROC_ONLY)"
    )
    OTHER_SCHEDULER = "in vain: its Scheduler attribute names another scheduler"
    # These have their causes' names.
    NEEDS_NO_SLOT = "for the schedd to start it, as it takes no slot"
    DEFERRED = "for its deferral_time, or the next time of its cron schedule, to come near"
    DEFERRAL_MISSED = "in vain: its deferral_time and deferral_window had passed"
    NO_SLOTS = "in a pool that had no slots"
    NO_NEGOTIATOR = "in a pool that had no negotiator"
    JOB_REQUIREMENTS = "for a slot that satisfies its requirements"
    CONFLICTING_REQUIREMENTS = "for a slot that satisfies all of its requirements at once"
    REQUEST_TOO_LARGE = "for a slot as large as it requests"
    SLOT_POLICY = "for a slot whose START accepts it"
    MAX_JOBS_RUNNING = "for the schedd to run fewer jobs than MAX_JOBS_RUNNING"
    CONCURRENCY_LIMIT = "for room under a concurrency limit"
    SUBMITTER_CEILING = "for its submitter to fall below their ceiling"
    GROUP_QUOTA = "for room under its accounting group's quota"
    FAIR_SHARE = "beside a free slot, because its submitter had had their share of the cycle"
    COSTLY_MATCHING = "for cycles or passes to get through its submitter's costly expressions"
    SLOTS_RESERVED_FOR_GANG = "for idle slots that the dedicated scheduler had claimed"
    SLOTS_DRAINING = "for a machine to finish draining"
    FRAGMENTED_SLOTS = "for enough to be free in one partitionable slot"

    @property
    def code(self) -> str:
        return self.name.lower().replace("_", "-")


class Waited(NamedTuple):
    wait: Wait
    start: float
    end: float


class WaitedInTurns(Waited):
    """The sum of a cause's many parts, laid end to end with those of the others between them."""

    __slots__ = ()


def wait_for(cause: Cause) -> Wait:
    """What a job waits for when a cycle turns it down for this cause."""
    if cause is Cause.POOL_BUSY:
        return Wait.BUSY_SLOT
    if cause is Cause.WAITING_FOR_CYCLE:
        return Wait.MATCHED_ONCE
    return Wait.NEVER_FITS if cause is Cause.GANG_TOO_LARGE else Wait[cause.name]


BY_VERDICT = {
    Verdict.WAIT: Wait.BUSY_SLOT,
    Verdict.REPARTITION: Wait.BUSY_SLOT,
    Verdict.COSTLY: Wait.COSTLY_MATCHING,
    Verdict.BEHIND: Wait.EARLIER_GANGS,
    Verdict.FIRST_PROC_ONLY: Wait.FIRST_PROC_ONLY,
    Verdict.OTHER_SCHEDULER: Wait.OTHER_SCHEDULER,
}
"""What a gang waits for after a pass. After a REQUEST it depends on the negotiator."""
