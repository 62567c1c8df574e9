"""The fields of a job that mc_q and mc_history print alike."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import id_of

ID_ATTRIBUTES = ("ClusterId", "ProcId")
ARGUMENT_ATTRIBUTES = ("Args", "Arguments")

_STATUS_LETTERS = dict(enumerate("IRXCH>S", start=1))


def padded_ids(jobs: Sequence[Ad]) -> list[str]:
    """The ids, with their dots one above another."""
    ids = [tuple(map(str, id_of(job))) for job in jobs]
    left = max([4, *(len(cluster) for cluster, _ in ids)])
    return [f"{cluster:>{left}}.{proc:<3}" for cluster, proc in ids]


def short_owner(job: Ad) -> str:
    return job.string("Owner")[:14]


def status_letter(job: Ad) -> str:
    return _STATUS_LETTERS.get(job.integer("JobStatus"), "?")


def arguments_of(job: Ad) -> str:
    return job.string("Args") or job.string("Arguments")
