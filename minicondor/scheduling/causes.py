"""The reasons for which a job does not start. Their values are the codes that `mc_why` prints."""

from enum import Enum, StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    HELD = "held"
    NOT_MATERIALIZED = "not-materialized"
    DEFERRED = "deferred"
    DEFERRAL_MISSED = "deferral-missed"
    NEEDS_NO_SLOT = "needs-no-slot"
    SCHEDD_POLICY = "schedd-policy"
    UNSUPPORTED_UNIVERSE = "unsupported-universe"
    SUBMIT_REFUSED = "submit-refused"
    NO_SLOTS = "no-slots"
    JOB_REQUIREMENTS = "job-requirements"
    CONFLICTING_REQUIREMENTS = "conflicting-requirements"
    REQUEST_TOO_LARGE = "request-too-large"
    SLOT_POLICY = "slot-policy"
    FIRST_PROC_MISSING = "first-proc-missing"
    NO_DEDICATED_SLOTS = "no-dedicated-slots"
    DEDICATED_SCHEDULER_MISMATCH = "dedicated-scheduler-mismatch"
    GANG_TOO_LARGE = "gang-too-large"
    SCHEDULING_GROUP_TOO_SMALL = "scheduling-group-too-small"
    NO_NEGOTIATOR = "no-negotiator"
    MAX_JOBS_RUNNING = "max-jobs-running"
    CONCURRENCY_LIMIT = "concurrency-limit"
    SUBMITTER_CEILING = "submitter-ceiling"
    GROUP_QUOTA = "group-quota"
    FAIR_SHARE = "fair-share"
    COSTLY_MATCHING = "costly-matching"
    GANG_BEHIND_QUEUE_HEAD = "gang-behind-queue-head"
    GANG_ACCUMULATING = "gang-accumulating"
    SLOTS_RESERVED_FOR_GANG = "slots-reserved-for-gang"
    SLOTS_DRAINING = "slots-draining"
    FRAGMENTED_SLOTS = "fragmented-slots"
    POOL_BUSY = "pool-busy"
    NO_MATCH = "no-match"
    """No slot on offer suits. A cycle looks no further; `why` finds the cause behind this one."""
    WAITING_FOR_CYCLE = "waiting-for-cycle"


class Rejection(NamedTuple):
    """Why a cycle gives a request no more slots. The figures are those of a limit."""

    cause: Cause
    allowed: float = 0
    in_use: float = 0
    needed: float = 0
    limit: str = ""
    """The name of a concurrency limit, of a group, or of the schedd's knob."""

    @property
    def last_rej_match_reason(self) -> str | None:
        """What the job's ad is to say. None where HTCondor's negotiator would not look at it."""
        if self.cause is Cause.CONCURRENCY_LIMIT:
            return f"concurrency limit {self.limit} reached"
        return _REASONS.get(self.cause)


# HTCondor's own end in a blank.
_REASONS = {
    Cause.NO_MATCH: "no match found ",
    Cause.WAITING_FOR_CYCLE: "no match found ",
    Cause.FAIR_SHARE: "submitter limit exceeded",
    Cause.GROUP_QUOTA: "group quota exceeded",
}


class Verdict(Enum):
    """What a pass of the dedicated scheduler makes of a gang, in the words of the schedd's log."""

    START = "it has enough idle claims"
    REQUEST = "it needs slots that are not yet claimed"
    WAIT = "it needs slots that it may not ask for while other jobs have them"
    REPARTITION = "dynamic slots that we hold are the wrong size for it"
    NEVER = "the pool's dedicated slots could never run it"
    COSTLY = "its submitter's matches have taken all the work that is allowed"
    BEHIND = "a gang that is ahead of it waits for slots"
    FIRST_PROC_ONLY = "only proc 0 of a cluster is looked at (DEDICATED_SCHEDULER_FIRST_PROC_ONLY)"
    OTHER_SCHEDULER = "its Scheduler attribute names another scheduler"
