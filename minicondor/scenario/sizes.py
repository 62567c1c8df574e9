"""What a report needs to know of each job's request, noted as the job is submitted."""

from collections.abc import Sequence
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.jobs.codes import JobId, format_id
from minicondor.jobs.universes import traits_of
from minicondor.protocol.queue import Cluster
from minicondor.scheduling.gang_pass import starts_with_cluster
from minicondor.scheduling.policy import schedd_policy


class JobSize(NamedTuple):
    nodes: int
    cpus: int
    """Of each node."""
    leader: str | None
    """For a gang's proc, the job under whose id the dedicated scheduler places it."""
    trace_job: int | None
    user: str = ""
    """The end of its submitter's name, after any accounting group."""
    limits: str = ""
    """Its ConcurrencyLimits."""


def note_sizes(
    sizes: dict[str, JobSize],
    clusters: Sequence[Cluster],
    config: Config,
    traced: int | None = None,
) -> None:
    for cluster in clusters:
        for number, proc in enumerate(cluster.procs):
            job, job_id = Ad(proc, cluster.ad), (cluster.number, number)
            sizes[format_id(job_id)] = size_of(job, job_id, config, traced)


def size_of(job: Ad, job_id: JobId, config: Config, trace_job: int | None = None) -> JobSize:
    traits, cpus = traits_of(job), job.integer("RequestCpus", 1)
    user = job.string("AcctGroupUser") or job.string("Owner")
    limits = job.string("ConcurrencyLimits")
    if not traits.is_gang:
        return JobSize(1, cpus if traits.takes_slot else 0, None, trace_job, user, limits)
    is_one_gang = starts_with_cluster(schedd_policy(config), traits)
    leader = format_id((job_id[0], 0) if is_one_gang else job_id)
    return JobSize(job.integer("MaxHosts"), cpus, leader, trace_job, user, limits)
