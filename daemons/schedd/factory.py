"""The record of a cluster whose jobs are materialized late.

Submit has described all of its jobs, and all are stored as any job is. Those from
JobMaterializeNextProcId on are not in the queue yet.
"""

from collections import Counter, deque
from dataclasses import dataclass, field

from minicondor.classad import Ad
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId, JobStatus
from minicondor.protocol.queue import Cluster

from .job import Job

_COUNTED = {
    "JobsIdle": JobStatus.IDLE,
    "JobsRunning": JobStatus.RUNNING,
    "JobsHeld": JobStatus.HELD,
}
_STAND_INS = {"ProcId": WHOLE_CLUSTER, "JobStatus": int(JobStatus.IDLE)}
"""What a factory's head has only so that it can be stored and logged as a job is."""
_OF_ONE_JOB = ("procid", "globaljobid", "jobstatus")


@dataclass(eq=False, slots=True)
class Factory:
    head: Job
    """Stands for the cluster in the store and in event logs, as its proc -1. Its own attributes
    are those that mc_qedit has set for the jobs to come."""
    cluster: Ad
    """The parent of that ad and of every job's."""
    unmade: deque[Ad] = field(default_factory=deque)
    present: dict[JobId, JobStatus] = field(default_factory=dict)
    counts: Counter[JobStatus] = field(default_factory=Counter)

    @property
    def number(self) -> int:
        return self.head.id[0]

    @property
    def next_proc(self) -> int:
        return self.cluster.integer("JobMaterializeNextProcId")

    def rows(self) -> list[tuple[JobId, Ad]]:
        """What is stored of it, besides the jobs in the queue."""
        unmade = enumerate(self.unmade, self.next_proc)
        return [(self.head.id, self.head.ad), *(((self.number, n), ad) for n, ad in unmade)]

    def note(self, job: Job) -> None:
        """Count a job of the cluster that has come, changed or gone."""
        if before := self.present.pop(job.id, None):
            self.counts[before] -= 1
        if not job.gone:
            self.present[job.id] = job.status
            self.counts[job.status] += 1

    def make(self) -> Job:
        """The next job. What sets it apart from its cluster's first outweighs an edit."""
        job_id, ad = (self.number, self.next_proc), self.unmade.popleft()
        for name, value in self.head.ad.own_items():
            if name not in _STAND_INS and name.lower() not in ad.table:
                ad[name] = value
        self.cluster["JobMaterializeNextProcId"] = job_id[1] + 1
        return Job(job_id, ad)

    def ad(self) -> Ad:
        """As `mc_q -factory` shows it, and as constraints see it: no job's id or status."""
        ad = self.head.ad.copy()
        for name in _STAND_INS:
            del ad[name]
        ad.update({name: self.counts[status] for name, status in _COUNTED.items()})
        ad.update(JobsPresent=len(self.present), JobsUnmaterialized=len(self.unmade))
        return ad


def _share_what_is_alike(cluster: Cluster) -> None:
    """Move to the cluster's ad what transforms have set alike in every job.

    There a constraint finds it, and an edit overrides it. A hold's attributes stay with each job,
    so that a release can take them away.
    """
    for name, value in cluster.procs[0].own_items():
        key = name.lower()
        if key in _OF_ONE_JOB or key.startswith("holdreason"):
            continue
        values = (job.table.get(key) for job in cluster.procs)
        if all(type(each) is type(value) and each == value for each in values):
            cluster.ad[name] = value
            for job in cluster.procs:
                del job[name]


def new_factory(cluster: Cluster) -> Factory:
    shared, total = cluster.ad, len(cluster.procs)
    if total:
        _share_what_is_alike(cluster)
    shared["JobMaterializeLimit"] = min(shared.integer("JobMaterializeLimit", total), total)
    shared["JobMaterializeNextProcId"] = 0
    head = Job((cluster.number, WHOLE_CLUSTER), Ad(_STAND_INS, shared))
    return Factory(head, shared, deque(cluster.procs))
