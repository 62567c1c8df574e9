"""What the schedd means to do next, which no ad shows. Times are seconds since the epoch."""

from minicondor.records import message

from .message import SCHEDD, Request
from .negotiation import SlotRequest


@message
class CountPlans:
    next_count: float | None
    reschedule_after_count: bool
    earliest_reschedule: float
    last_dropped_reschedule: float | None


@message
class GangPlans:
    next_pass: float | None
    requests: tuple[SlotRequest, ...]
    releases: dict[str, float]
    """By slot, when each unused claim will be let go."""


@message
class Plans:
    count: CountPlans
    gangs: GangPlans


@message
class QueryPlans(Request[Plans]):
    daemon = SCHEDD
