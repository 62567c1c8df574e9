"""What the schedd knows and no ad shows. Times are seconds since the epoch."""

from minicondor.jobs.codes import JobId
from minicondor.records import message

from .message import SCHEDD, Request
from .negotiation import SlotRequest


@message
class CountPlans:
    earliest_reschedule: float
    last_dropped_reschedule: float | None
    next_count: float
    uncounted: tuple[JobId, ...]
    """The jobs that are idle again, and that no cycle or pass sees until then."""


@message
class GangPlans:
    requests: tuple[SlotRequest, ...]
    releases: dict[str, float]
    """By slot, when each unused claim will be let go."""


@message
class LocalPlans:
    totals: dict[str, int]
    """TotalLocalJobsRunning and its kin."""
    by_owner: dict[str, int]
    """The scheduler-universe jobs that run."""


@message
class Plans:
    count: CountPlans
    gangs: GangPlans
    running: int
    """How many claims count against MAX_JOBS_RUNNING."""
    local: LocalPlans


@message
class QueryPlans(Request[Plans]):
    daemon = SCHEDD
