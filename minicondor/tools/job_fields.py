"""The fields of a job that mc_q and mc_history print alike."""

import os
from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import IN_A_RUN, JobStatus, id_of
from minicondor.jobs.universes import Universe

ID_ATTRIBUTES = ("ClusterId", "ProcId")
ARGUMENT_ATTRIBUTES = ("Args", "Arguments")
TRANSFER_ATTRIBUTES = {"TransferringInput": "<", "TransferringOutput": ">"}
"""Each with the status that a running job shows while it is true."""

UNIVERSE_NAMES: dict[int, str] = {kind: kind.name.title() for kind in Universe} | {
    Universe.MPI: "MPI"
}

_STATUS_LETTERS = dict(enumerate("IRXCH>S", start=1))


def padded_ids(jobs: Sequence[Ad]) -> list[str]:
    """The ids, with their dots one above another."""
    ids = [tuple(map(str, id_of(job))) for job in jobs]
    left = max([4, *(len(cluster) for cluster, _ in ids)])
    return [f"{cluster:>{left}}.{proc:<3}" for cluster, proc in ids]


def short_owner(job: Ad) -> str:
    return job.string("Owner")[:14]


def status_letter(job: Ad) -> str:
    status = job.integer("JobStatus")
    for name, letter in TRANSFER_ATTRIBUTES.items():
        if status == JobStatus.RUNNING and job.boolean(name):
            return letter
    return _STATUS_LETTERS.get(status, "?")


def arguments_of(job: Ad) -> str:
    return job.string("Args") or job.string("Arguments")


def description_of(job: Ad) -> str:
    if description := job.string("JobDescription"):
        return f"({description})"
    return f"{os.path.basename(job.string('Cmd'))} {arguments_of(job)}"


def megabytes_used(job: Ad) -> float:
    return job.number("MemoryUsage", job.number("ImageSize") / 1024)


def seconds_run(job: Ad, now: float) -> float:
    """The time of all of a job's runs, with the one that goes on."""
    seconds = job.number("RemoteWallClockTime")
    started = job.integer("ShadowBday")
    if started and job.integer("JobStatus") in IN_A_RUN:
        seconds += max(0, now - started)
    return seconds
