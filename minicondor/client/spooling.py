"""Copying a spooled job's files to the schedd's folder and back, for the tools and the bindings."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from minicondor.classad import Ad
from minicondor.errors import UserError
from minicondor.jobs.codes import JobStatus, format_id, id_of
from minicondor.jobs.factories import is_factory
from minicondor.jobs.words import file_list
from minicondor.protocol.late_jobs import InputsSpooled
from minicondor.protocol.queue import Cluster, Edit, QueryQueue, Selection
from minicondor.runtime.live.copying import Copier
from minicondor.sandbox import spooling

from .session import Session


def prepare(cluster: Cluster) -> None:
    """Make a cluster, which is yet to be submitted, wait for `send_inputs`."""
    if is_factory(cluster.ad):
        raise UserError("jobs that are materialized late cannot be spooled: give up one of the two")
    if cluster.ad.get("LeaveJobInQueue") is False:
        cluster.ad["LeaveJobInQueue"] = spooling.FOR_TEN_DAYS
    for proc in cluster.procs:
        job = Ad(proc, cluster.ad)
        if job.integer("JobStatus") == JobStatus.HELD:
            raise UserError("a spooled job cannot be submitted on hold: remove `hold = true`")
        proc.update(spooling.ON_HOLD)
        names = file_list(job.string("TransferInput"))
        if any(name.endswith("/") for name in names):
            entries = (entry for name in names for entry in _entries(job, name))
            proc["TransferInput"] = ",".join(entries)


def _entries(job: Ad, name: str) -> list[str]:
    """A name that ends in a slash stands for what is in that folder now, unless it is an image."""
    path = os.path.join(job.string("Iwd"), name)
    if os.path.basename(name.rstrip("/")) == job.string("ContainerImage", "/"):
        return [name.rstrip("/")]
    if name.endswith("/") and os.path.isdir(path):
        return [name + entry for entry in sorted(os.listdir(path))]
    return [name]


def send_inputs(session: Session, selection: Selection) -> None:
    """Copy the inputs of these jobs, and let them run."""
    for job in _spooled(session, selection):
        if session.has_job_files and "StageInFinish" not in job:
            with _copying(session, job, "inputs") as copier:
                copies = spooling.inputs(job)
                copier.copy_all(copies)
                if not os.path.isabs(command := job.string("Cmd")) and "SUBMIT_Cmd" in job:
                    os.chmod(os.path.join(job.string("Iwd"), command), 0o755)
                for entry in os.scandir(job.string("Iwd")):
                    os.utime(entry, (_input_stamp(job),) * 2)
    session.call(InputsSpooled(selection))


def fetch_outputs(session: Session, selection: Selection) -> int:
    """Copy the outputs and event logs of those jobs that are spooled, and count the jobs."""
    jobs, began = _spooled(session, selection), int(session.now())
    problems = []
    for job in jobs if session.has_job_files else ():
        try:
            with _copying(session, job, "outputs") as copier:
                entries = os.scandir(job.string("Iwd"))
                new = [each.name for each in entries if each.stat().st_mtime != _input_stamp(job)]
                copier.copy_all(spooling.outputs(job, new, os.path.exists))
        except UserError as error:
            problems.append(error)
    if problems:
        raise problems[0]
    if jobs:
        times = Ad({"StageOutStart": began, "StageOutFinish": int(session.now())})
        session.call(Edit(Selection(tuple(map(id_of, jobs))), times))
    return len(jobs)


def _spooled(session: Session, selection: Selection) -> list[Ad]:
    return list(filter(spooling.is_spooled, session.call(QueryQueue(selection)).jobs))


def _input_stamp(job: Ad) -> int:
    """The time that a job's inputs are given, which nothing that it writes can have."""
    return job.integer("StageInStart") - 1


@contextmanager
def _copying(session: Session, job: Ad, what: str) -> Iterator[Copier]:
    try:
        yield Copier([session.config.text("LOCAL_DIR")], threading.Event())
    except OSError as error:
        raise UserError(
            f"cannot copy the {what} of job {format_id(id_of(job))}: "
            f"{error.filename}: {error.strerror}"
        ) from None
