"""What tools ask of the schedd."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from minicondor.classad import Ad, Expr
from minicondor.jobs.codes import JobId
from minicondor.records import message

from .message import SCHEDD, Request

if TYPE_CHECKING:
    from minicondor.jobs.actions import Action, Outcome


@message
class NewCluster(Request[int]):
    """Reserve a cluster number, which submit needs before it can expand $(Cluster)."""

    daemon = SCHEDD
    repeatable = True
    count: int = 1
    """So many numbers in a row are reserved, and the answer is the first."""


@message
class Cluster:
    number: int
    ad: Ad
    """What the procs share."""
    procs: Sequence[Ad]
    """In order from proc 0: each one's ProcId, and whatever else differs from the cluster's ad."""


@message
class Submit(Request[tuple[str, ...]]):
    """Queue all of these clusters or none, and only once.

    The answer means they are on disk. It holds the site's warnings about them.
    """

    daemon = SCHEDD
    repeatable = True
    clusters: tuple[Cluster, ...]


@message
class Selection:
    """The jobs that are among `ids`, if any are given, and satisfy `constraint`, if it is."""

    ids: tuple[JobId, ...] = ()
    constraint: Expr | None = None


@message
class QueueListing:
    schedd: str
    address: str
    jobs: Sequence[Ad]
    """In order of job id."""
    totals: tuple[tuple[int, int], ...]
    """JobStatus and count, over the whole queue."""
    dagman_totals: tuple[tuple[int, int], ...] = ()
    """The part of those that is in the scheduler universe."""


@message
class QueryQueue(Request[QueueListing]):
    daemon = SCHEDD
    repeatable = True
    selection: Selection
    attributes: tuple[str, ...] | None = None
    """The answer holds these and whatever they refer to. None asks for all."""
    limit: int | None = None


@message
class QueryHistory(Request[tuple[Ad, ...]]):
    """Jobs that have left the queue, the latest to leave first."""

    daemon = SCHEDD
    repeatable = True
    selection: Selection
    attributes: tuple[str, ...] | None = None
    limit: int | None = None
    scan_limit: int | None = None
    """Look at no more than so many of the latest, selected or not."""
    stop: Selection | None = None
    """Look no further than just before the first job that this selects."""


@message
class Act(Request[tuple[tuple[JobId, "Outcome"], ...]]):
    """The answer has a row for each selected job, so none for an id that is not in the queue."""

    daemon = SCHEDD
    action: "Action"
    selection: Selection
    reason: str
    """The whole text for the ad and the event log, such as `via condor_rm (by user ann)`."""
    subcode: int = 0


@message
class Edit(Request[tuple[JobId, ...]]):
    """Set these attributes in the selected jobs, all or none. The answer lists the jobs."""

    daemon = SCHEDD
    selection: Selection
    changes: Ad
