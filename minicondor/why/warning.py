"""mc_submit's warning about a job that can never run.

Nearly every job matches one of the first few slots, and then nothing more is loaded or asked.
"""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import NODE_PLACEHOLDERS, Universe
from minicondor.protocol.ads import MACHINE, QueryAds
from minicondor.protocol.queue import Cluster
from minicondor.scheduling import carving
from minicondor.tools.session import Session

_MOST_JOBS = 16
_FIRST_SLOTS = 8
_MOST_SLOTS = 2000


def hopeless(session: Session, clusters: Sequence[Cluster]) -> list[str]:
    """A sentence for each reason for which jobs just queued will never start."""
    jobs = _sample(clusters)
    wanted = min(max(_FIRST_SLOTS, *(2 * job.integer("MaxHosts") for job in jobs)), _MOST_SLOTS)
    slots = session.call(QueryAds(MACHINE, limit=wanted))
    doubtful = [job for job in jobs if not _plainly_fits(job, slots)]
    if not (doubtful and slots):
        return []
    slots = session.call(QueryAds(MACHINE, limit=_MOST_SLOTS + 1))
    if len(slots) > _MOST_SLOTS:
        return []
    from .own_pool import hopeless_among

    return hopeless_among(session, doubtful, slots)


def _sample(clusters: Sequence[Cluster]) -> list[Ad]:
    """Every job of a small submission; of a large one, some from first to last."""
    jobs = [
        (cluster, proc)
        for cluster in clusters
        for proc in cluster.procs[: 1 if cluster.ad["JobUniverse"] == Universe.PARALLEL else None]
    ]
    picks = {(len(jobs) - 1) * step // (_MOST_JOBS - 1) for step in range(_MOST_JOBS)}
    return [Ad(jobs[index][1], jobs[index][0].ad) for index in sorted(picks)]


def _plainly_fits(job: Ad, slots: Sequence[Ad]) -> bool:
    if "ConcurrencyLimits" in job:
        return False
    if job.integer("JobUniverse") not in NODE_PLACEHOLDERS:
        return any(_match(job, slot) for slot in slots)
    if job.integer("TotalSubmitProcs") > 1 or "WantParallelSchedulingGroups" in job:
        return False
    dedicated = (slot for slot in slots if "DedicatedScheduler" in slot and _match(job, slot))
    host = {slot.string("DedicatedScheduler") for slot in slots}
    return len(host) == 1 and sum(1 for _ in dedicated) >= job.integer("MaxHosts")


def _match(job: Ad, slot: Ad) -> bool:
    def both(ad: Ad) -> bool:
        return job.boolean("Requirements", False, ad) and ad.boolean("Requirements", False, job)

    if not carving.is_partitionable(slot):
        return both(slot)
    takes = {name: slot.integer(f"Consumption{name}", 0, job) for name in carving.resources(slot)}
    return both(slot) and both(carving.dynamic_slot(slot, takes))
