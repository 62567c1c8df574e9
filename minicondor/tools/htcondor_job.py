"""`htcondor job`: submitting one job, and asking about it in plain sentences."""

import os
import sys
from collections.abc import Iterator

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.config.source import read_file
from minicondor.errors import UserError
from minicondor.jobs.codes import SUSPENDED, JobStatus, job_id
from minicondor.plurals import count
from minicondor.protocol.queue import NewCluster, QueryHistory, QueryQueue, Selection, Submit
from minicondor.streams import note, warn
from minicondor.submit import Extras, read_submit_file

from .options import Command, Flag
from .submit_warning import warn_if_hopeless

_SUMMARIES = {
    "submit": "Queue the one job that a submit file describes.",
    "status": "Say what a job is doing.",
    "out": "Print a job's output file.",
    "err": "Print a job's error file.",
    "log": "Print a job's event log.",
    "resources": "Say which slot a job runs on.",
}
_FILES = {"out": "Out", "err": "Err", "log": "UserLog"}
_SUBMIT_METHOD = 3


def main(verb: str, arguments: list[str], session: Session) -> int:
    subject = "FILE" if verb == "submit" else "JOB"
    flags = [] if verb == "submit" else [Flag("s|kip-history", "", "look only in the queue")]
    options = Command(f"htcondor job {verb}", subject, _SUMMARIES[verb], flags).parse(arguments)
    if len(options.positionals) != 1:
        raise UserError(f"write: htcondor job {verb} {subject}")
    [word] = options.positionals
    if verb == "submit":
        submit_one("Job", word, _SUBMIT_METHOD, session)
        return 0
    job = find_job(word, session, in_history="skip-history" not in options)
    if verb == "status":
        for line in _status(word, job, session.now()):
            note(line)
    elif verb == "resources":
        if "RemoteHost" not in job:
            raise UserError(f"Job {word} is not running.")
        note(f"Job is using resource {job.string('RemoteHost')}")
    elif name := job.string(_FILES[verb]):
        sys.stdout.write(read_file(name, os.path.join(session.cwd, job.string("Iwd"))) + "\n")
    else:
        raise UserError(f"Job {word} has no {verb} file.")
    return 0


def submit_one(noun: str, name: str, method: int, session: Session) -> None:
    """Queue the one job of a submit file, and say so."""
    extras = Extras([f"MY.JobSubmitMethod = {method}"])
    clusters, warnings = read_submit_file(
        session.files.read(name, session.cwd),
        name,
        session,
        lambda: session.call(NewCluster()),
        extras,
    )
    if [len(cluster.procs) for cluster in clusters] != [1]:
        raise UserError(f"Can only submit one job at a time. For more: condor_submit {name}")
    for warning in warnings:
        warn(warning)
    for warning in session.call(Submit(clusters)):
        warn(warning)
    note(f"{noun} {clusters[0].number} was submitted.")
    warn_if_hopeless(clusters, session)


def find_job(word: str, session: Session, *, in_history: bool = True) -> Ad:
    """The ad of CLUSTER.PROC, or of a CLUSTER's proc 0."""
    if not (named := job_id(word)):
        raise UserError(f"{word} is not a job id, such as 12 or 12.0")
    wanted = Selection(((named[0], max(named[1], 0)),))
    jobs = session.call(QueryQueue(wanted)).jobs
    if not jobs and in_history:
        jobs = session.call(QueryHistory(wanted, limit=1))
    if not jobs:
        raise UserError(f"No job found for ID {word}.")
    return jobs[0]


def _status(name: str, job: Ad, now: float) -> Iterator[str]:
    status = job.integer("JobStatus")
    yield from _headlines(name, job, status, _span(now - job.number("EnteredCurrentStatus")))
    yield f"It was submitted {_span(now - job.number('QDate'))} ago."
    for what, usage, request, unit in (
        ("memory", "MemoryUsage", "RequestMemory", 10**6),
        ("disk", "DiskUsage", "RequestDisk", 10**3),
    ):
        used, requested = (_size(job.number(each) * unit) for each in (usage, request))
        if status == JobStatus.IDLE:
            yield f"It requested {requested} of {'disk space' if what == 'disk' else what}."
        elif usage in job and job.integer("NumJobStarts"):
            lead = "Its current {} usage is" if "RemoteHost" in job else "Its last {} usage was"
            yield f"{lead.format(what)} {used} out of {requested} requested."
    for attribute, verb, usual in (
        ("NumHolds", "been held", 0),
        ("TotalSuspensions", "been suspended", 0),
        ("NumJobStarts", "started", 1),
    ):
        if (times := job.integer(attribute)) > usual:
            yield f"It has {verb} {count(times, 'time')}."
    if seconds := job.number("RemoteWallClockTime"):
        verb = "had" if status == JobStatus.COMPLETED else "has"
        share = job.number("CommittedTime") / seconds
        yield f"Job {verb} {share:.1%} goodput for {_span(seconds)} of wall clock time."


def _headlines(name: str, job: Ad, status: int, since: str) -> list[str]:
    reason = f'It was held because "{job.string("HoldReason")}".'
    state, *details = {
        JobStatus.IDLE: ["is currently idle"],
        JobStatus.RUNNING: ["is currently running", f"It started running {since} ago."],
        JobStatus.REMOVED: ["was removed", f"It was removed {since} ago."],
        JobStatus.COMPLETED: ["has completed", f"It completed {since} ago."],
        JobStatus.HELD: ["is currently held", f"It has been held for {since}.", reason],
        SUSPENDED: ["is currently suspended", f"It has been suspended for {since}."],
    }.get(status, [f"has the JobStatus {status}"])
    return [f"Job {name} {state}.", *details]


def _span(seconds: float) -> str:
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    unit, length = next((each for each in units if seconds >= each[1]), ("second", 1))
    return count(round(max(seconds, 0) / length), unit)


def _size(size: float) -> str:
    """A size in decimal units, which is how this command of HTCondor's counts."""
    power = next((power for power in range(4) if size < 1000 ** (power + 1)), 4)
    return f"{size / 1000**power:.3f} {'KMGT'[power - 1]}B" if power else f"{size:.0f} B"
