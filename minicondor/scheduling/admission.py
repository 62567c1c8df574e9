"""Admission: what the schedd makes of a submission, or why it refuses all of it."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.errors import UserError
from minicondor.jobs.codes import HoldCode, JobStatus, format_id, id_of
from minicondor.jobs.factories import is_factory
from minicondor.jobs.holds import count_hold
from minicondor.jobs.universes import is_gang
from minicondor.protocol.queue import Cluster

from .policy import ScheddPolicy
from .transforms import Warn, apply_transforms, unmet_requirement


class Objection(Enum):
    TOO_MANY_JOBS = auto()
    BROKEN_TRANSFORM = auto()
    SUBMIT_REQUIREMENT = auto()
    INVALID_JOB = auto()


class NotAdmitted(NamedTuple):
    objection: Objection
    text: str
    """What the user is told."""
    knob: str = ""
    """The knob that refuses the submission, if one does."""


def admit(
    policy: ScheddPolicy,
    clusters: Sequence[Cluster],
    queued: int,
    now: float,
    warn: Warn = lambda text: None,
) -> list[Cluster] | NotAdmitted:
    """The clusters as they would stand in a queue that holds `queued` jobs.

    In the result, each proc's ad has its cluster's for its parent. `warn` is given what the user
    is to be told of jobs that are queued all the same.
    """
    added = sum(len(cluster.procs) for cluster in clusters if not is_factory(cluster.ad))
    # A pool has one owner, whatever accounting groups their jobs are under.
    for knob, total, limit in (
        ("MAX_JOBS_PER_SUBMISSION", added, policy.max_jobs_per_submission),
        ("MAX_JOBS_PER_OWNER", added + queued, policy.max_jobs_per_owner),
    ):
        if total > limit:
            text = f"{total} jobs would exceed {knob}, {limit}"
            return NotAdmitted(Objection.TOO_MANY_JOBS, text, knob)
    admitted = [_completed(policy, cluster, int(now)) for cluster in clusters]
    for cluster in admitted:
        for job in cluster.procs:
            if refusal := _admit_job(policy, job, cluster.procs[0], warn):
                return refusal
        if cluster.procs and is_gang(cluster.procs[0]):
            cluster.ad.setdefault("Scheduler", policy.dedicated_scheduler)
    return admitted


def _completed(policy: ScheddPolicy, cluster: Cluster, now: int) -> Cluster:
    """A copy of the cluster, with the attributes that the schedd adds."""
    shared = cluster.ad.copy()
    shared["ClusterId"] = cluster.number
    shared["User"] = f"{shared.string('Owner')}@{policy.uid_domain}"
    shared["QDate"] = now
    procs = tuple([proc.copy() for proc in cluster.procs])
    for number, job in enumerate(procs):
        job.parent = shared
        job["ProcId"] = number
        job["GlobalJobId"] = f"{policy.name}#{cluster.number}.{number}#{now}"
    return Cluster(cluster.number, shared, procs)


def _admit_job(policy: ScheddPolicy, job: Ad, first: Ad, warn: Warn) -> NotAdmitted | None:
    try:
        apply_transforms(job, policy.config, warn)
        unmet = unmet_requirement(job, policy.config, warn)
    except UserError as error:
        return NotAdmitted(Objection.BROKEN_TRANSFORM, str(error))
    if unmet:
        knob, text = unmet
        return NotAdmitted(Objection.SUBMIT_REQUIREMENT, text, knob)
    if flaw := _flaw(job, first):
        return NotAdmitted(Objection.INVALID_JOB, f"job {format_id(id_of(job))} {flaw}")
    code = job.integer("HoldReasonCode")
    if job.get("JobStatus") == JobStatus.HELD and code != HoldCode.SPOOLING_INPUT:
        count_hold(job, code)
    return None


def _flaw(job: Ad, first: Ad) -> str | None:
    """What is wrong with the attributes that the schedd relies on. `+Name` lines can set any."""
    if job.integer("JobStatus") not in (JobStatus.IDLE, JobStatus.HELD):
        return "must be submitted idle or held; do not set JobStatus"
    if job is not first and job.integer("JobUniverse") != first.integer("JobUniverse"):
        return "is in another universe than the rest of its cluster"
    return editable_flaw(job)


def editable_flaw(job: Ad) -> str | None:
    """Likewise, for the attributes that an edit can change too."""
    if job.string("AccountingGroup") == "DedicatedScheduler":
        return "cannot be accounted to DedicatedScheduler, the schedd's own name"
    if is_gang(job) and job.integer("MaxHosts") < 1:
        return "needs a machine_count of at least 1"
    return None
