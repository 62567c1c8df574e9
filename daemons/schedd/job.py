"""A queued job, and one run of a job or a gang."""

import posixpath
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from minicondor.classad import UNDEFINED, Ad
from minicondor.jobs.codes import SUSPENDED, JobId, JobStatus
from minicondor.jobs.cron import has_schedule
from minicondor.jobs.log_writer import Event
from minicondor.jobs.universes import traits_of
from minicondor.scheduling.autoclusters import submitter_of
from minicondor.scheduling.job_policy import needs_watching

from .shadow import Shadow
from .store import StoredClaim


class Job:
    __slots__ = (
        "ad",
        "gone",
        "has_policy",
        "has_schedule",
        "id",
        "is_gang",
        "nodes_log",
        "run",
        "status",
        "submitter",
        "traits",
    )

    def __init__(self, job_id: JobId, ad: Ad) -> None:
        self.id = job_id
        self.ad = ad
        status = ad.integer("JobStatus")
        self.status = JobStatus.RUNNING if status == SUSPENDED else JobStatus(status)
        self.traits = traits_of(ad)
        self.is_gang = self.traits.is_gang
        self.note_edit()
        self.run: Run | None = None
        self.gone = False
        """It has left the queue."""

    def note_edit(self) -> None:
        """Read again what only a user's edit can change."""
        self.submitter = sys.intern(submitter_of(self.ad))
        self.has_policy = needs_watching(self.ad)
        self.has_schedule = has_schedule(self.ad)
        self.nodes_log = self.ad.string("DAGManNodesLog")
        """For a DAG's node, the log that its DAGMan reads."""

    @property
    def is_waiting(self) -> bool:
        return self.status is JobStatus.IDLE and self.run is None

    @property
    def has_ended(self) -> bool:
        """It is completed or removed, and its processes are gone."""
        return self.run is None and self.status in (JobStatus.COMPLETED, JobStatus.REMOVED)

    @property
    def is_serial(self) -> bool:
        """It needs one slot."""
        return not (self.is_gang or self.traits.runs_beside_schedd)

    @property
    def log_path(self) -> str:
        """Empty if it has no event log. `+UserLog` and mc_qedit can give a relative name."""
        name = self.ad.string("UserLog")
        return name if name[:1] in ("", "/") else posixpath.join(self.ad.string("Iwd"), name)

    @property
    def is_logged(self) -> bool:
        return bool(self.nodes_log or self.log_path)

    def entries(self, event: Event, now: float) -> list[tuple[str, str]]:
        """The path of each log that an event goes to, and the text for it."""
        own, found, plain = self.log_path, [], event.plain_text(self.ad, now)
        if own and own != self.nodes_log:
            found.append((own, event.text(self.ad, now, plain)))
        if self.nodes_log:
            mask = self.ad.string("DAGManNodesMask")
            if not mask or own == self.nodes_log or f"{event.code:d}" in mask.split(","):
                found.append((posixpath.join(self.ad.string("Iwd"), self.nodes_log), plain))
        return found


class Location(NamedTuple):
    """Where one node runs. A shadow needs no more than this, so a run need not have a claim."""

    daemon: str
    """The one that hosts the node's starter."""
    key: str
    """What that daemon knows the node by: for a startd, the id of a claim."""
    slot: Ad


@dataclass(eq=False, slots=True)
class Run:
    procs: list[Job]
    nodes: list[tuple[Job, Location]]
    shadow: Shadow
    claims: Sequence[StoredClaim]
    """One for each node, by which a restarted schedd reconnects. Empty if it runs on no claim."""
    logged_nodes: list[int] = field(default_factory=list)
    """Those whose ends are in the event log."""
    suspended_nodes: set[int] = field(default_factory=set)
    deferred: list[tuple[Job, Event]] = field(default_factory=list)
    """The events of holds, releases and removals, which wait for the run to be over."""
    stopped_by_policy: bool = False
    leader: Job = field(init=False)
    """The first proc, which speaks for all."""

    def __post_init__(self) -> None:
        self.leader = self.procs[0]

    @property
    def has_started(self) -> bool:
        return self.leader.ad.get("JobCurrentStartExecutingDate", UNDEFINED) is not UNDEFINED
