"""Why a job of a cluster that is materialized late is not in the queue yet."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId, format_id
from minicondor.plurals import count
from minicondor.protocol.late_jobs import QueryFactories
from minicondor.protocol.queue import Selection
from minicondor.scheduling.causes import Cause
from minicondor.scheduling.materialization import Bound, Room, room
from minicondor.scheduling.policy import ScheddPolicy
from minicondor.streams import printable

from .answer import Answer, Finding, Remedy

_ATTRIBUTES = {
    Bound.MAX_MATERIALIZE: "JobMaterializeLimit",
    Bound.MAX_IDLE: "JobMaterializeMaxIdle",
}


def factory_of(session: Session, job: JobId) -> Ad | None:
    """The factory that has yet to make this job or, for a cluster with no job in the queue, any."""
    for factory in session.call(QueryFactories(Selection(((job[0], WHOLE_CLUSTER),)))):
        first = factory.integer("JobMaterializeNextProcId")
        proc = first if job[1] == WHOLE_CLUSTER and not factory["JobsPresent"] else job[1]
        if 0 <= proc - first < factory.integer("JobsUnmaterialized"):
            return factory
    return None


def jobs_to_come(session: Session) -> int:
    factories = session.call(QueryFactories(Selection(), ("JobsUnmaterialized",)))
    return sum(factory.integer("JobsUnmaterialized") for factory in factories)


def not_materialized(
    job: JobId, factory: Ad, policy: ScheddPolicy, queued: int, present: Sequence[Answer]
) -> Answer:
    """`present` explains the cluster's jobs that are in the queue, or the first of them."""
    first = factory.integer("JobMaterializeNextProcId")
    name, free = format_id((job[0], max(job[1], first))), room(policy, factory, queued)
    summary, remedy = _bound(free, factory)
    details = []
    if job[1] > first:
        details.append(f"{count(job[1] - first, 'job')} will be materialized before it.")
    stuck = [answer for answer in present if answer.never]
    # A job that never starts keeps its place for ever, under every limit on the cluster.
    never = free.bound not in (Bound.PAUSED, Bound.PER_OWNER) and len(stuck) >= free.allowed
    if stuck:
        details.append(f"{stuck[0].summary} See mc_why {stuck[0].job}.")
    wait = [] if never or free.bound is Bound.PAUSED else [Remedy("Wait.")]
    finding = Finding(Cause.NOT_MATERIALIZED, summary, details, [*wait, *remedy], never)
    state = "will never be in the queue as things stand" if never else "is not in the queue yet"
    return Answer(name, [finding], printable(f"Job {name} {state}: {summary}."), details, [])


def _bound(free: Room, factory: Ad) -> tuple[str, list[Remedy]]:
    cluster, limit = factory.integer("ClusterId"), f"{free.bound.value} is {free.allowed}"
    if free.jobs:
        return "the schedd is about to materialize more of its cluster", []
    if free.bound is Bound.PAUSED:
        reason = factory.string("JobMaterializePauseReason")
        return f"its cluster is held, {reason}", [Remedy(f"Release it: condor_release {cluster}")]
    if free.bound is Bound.PER_OWNER:
        return f"the queue holds {count(free.in_use, 'job')}, and {limit}", []
    where = "idle or held" if free.bound is Bound.MAX_IDLE else "in the queue"
    summary = f"its cluster has {count(free.in_use, 'job')} {where}, and {limit}"
    if attribute := _ATTRIBUTES.get(free.bound):
        edit = f"condor_qedit {cluster} {attribute} {2 * free.in_use or 1}"
        return summary, [Remedy(f"Raise the limit, as with {edit}")]
    return summary, []
