"""Between schedds and the negotiator. A schedd goes by its daemon's name, such as `schedd`."""

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId
from minicondor.records import message


@message
class Reschedule:
    """A datagram from a schedd: please run a cycle soon."""


@message
class SlotRequest:
    """A request for `count` slots, each for a job like this one."""

    schedd: str
    submitter: str
    job: Ad
    count: int
    autocluster: int = 0
    """Its number among the submitter's. A gang's request has none."""
    batches: tuple[tuple[int, int], ...] = ()
    """If other requests' jobs come between its own: the place in the submitter's order, and the
    size, of each unbroken stretch."""


@message
class GetRequests:
    """To a schedd, which answers with Requests."""

    submitters: tuple[str, ...]
    significant: tuple[str, ...]
    """Jobs may share a request only if they agree on these attributes."""


@message
class Requests:
    schedd: str
    requests: tuple[SlotRequest, ...]
    """Each submitter's, most urgent first."""
    running: int
    max_running: int


@message
class Match:
    schedd: str
    submitter: str
    job: Ad
    slot: Ad
    """From a partitionable slot, the dynamic one that the job would get, as yet unnamed."""
    claim_id: str
    groups: tuple[str, str] | None = None
    """In a pool with accounting groups: the submitter's, and the one that negotiated."""
    evicts: tuple[str, ...] = ()
    """The claim ids of the dynamic slots that must first go back into the partitionable one."""


@message
class Grant:
    """To a schedd: a cycle's matches for it."""

    matches: tuple[Match, ...]
    is_satisfied: bool = False
    """All the jobs of some submitter are matched, after which a schedd counts its jobs."""
    rejections: tuple[tuple[JobId, str], ...] = ()
    """The first job of each request that was turned down, and its LastRejMatchReason."""
