"""mc_history: lists the jobs that have left the queue."""

from itertools import takewhile

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId, format_id
from minicondor.protocol.queue import QueryHistory, Selection

from . import locate, output
from .choice import constraints, expression, job_id, select_jobs
from .job_fields import (
    ARGUMENT_ATTRIBUTES,
    ID_ATTRIBUTES,
    arguments_of,
    job_id_of,
    short_owner,
    status_letter,
)
from .options import Command, Flag
from .session import Session
from .table import date, duration, line_limit, print_lines

COMMAND = Command(
    "mc_history",
    "[FLAGS] [CLUSTER | CLUSTER.PROC | OWNER]...",
    "List the jobs that have left the queue, the latest first.",
    [
        Flag("c|onstraint", "EXPR", "only jobs that satisfy EXPR"),
        Flag("lim|it m|atch", "N", "at most N jobs"),
        Flag("since", "JOB", "stop at this job, or at the first to satisfy this expression"),
        Flag("forw|ards", "", "the earliest first"),
        Flag("b|ackwards", "", "the latest first"),
        *output.FLAGS,
        locate.NAME,
        locate.POOL,
    ],
)

_HEADINGS = " ID     OWNER          SUBMITTED   RUN_TIME     ST COMPLETED   CMD            "
_ATTRIBUTES = (
    *ID_ATTRIBUTES,
    *("Owner", "QDate", "RemoteWallClockTime", "JobStatus", "CompletionDate", "Cmd"),
    *ARGUMENT_ATTRIBUTES,
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if options is None:
        return 0
    selection = select_jobs(options.positionals, constraints(options))
    # Unlike condor_q, condor_history reads a limit below 1 as no limit.
    limit = max(options.integer("limit") or 0, 0) or None
    width = line_limit(options)
    custom = output.choose_output(options, jobs=True, empty_json="[\n]\n")
    attributes = custom.attributes if custom else _ATTRIBUTES

    locate.check_destination(options, session)
    forwards = options.last("forwards", "backwards") == "forwards"
    if (since := options.value("since")) is not None:
        newer = _newer_than(since, session)
        found = session.call(QueryHistory(selection, attributes and (*attributes, *ID_ATTRIBUTES)))
        jobs = tuple(job for job in found if job_id_of(job) in newer)
        jobs = (jobs[::-1] if forwards else jobs)[:limit]
    elif forwards:
        jobs = session.call(QueryHistory(selection, attributes))[::-1][:limit]
    else:
        jobs = session.call(QueryHistory(selection, attributes, limit))
    if custom:
        custom.write(jobs)
    else:
        # condor_history fills the last column, which the other tools leave free.
        print_lines([_HEADINGS, *map(_line, jobs)], width and width + 1)
    return 0


def _newer_than(since: str, session: Session) -> set[JobId]:
    named = job_id(since)
    stop = Selection((named,)) if named else Selection((), expression("since", since))
    stops = set(map(job_id_of, session.call(QueryHistory(stop, ID_ATTRIBUTES, 1))))
    every = map(job_id_of, session.call(QueryHistory(Selection(), ID_ATTRIBUTES)))
    return set(takewhile(lambda job: job not in stops, every))


def _line(job: Ad) -> str:
    seconds, completed = job.number("RemoteWallClockTime"), job.integer("CompletionDate")
    command = f"{job.string('Cmd')} {arguments_of(job)}"
    return (
        f"{format_id(job_id_of(job)):7} {short_owner(job):14} {date(job.integer('QDate'))} "
        f"{duration(seconds) if seconds else '':>12} {status_letter(job):2} "
        f"{date(completed) if completed else '':11} {command:15}"
    )
