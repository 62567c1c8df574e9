"""mc_history: lists the jobs that have left the queue."""

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.jobs.codes import format_id, id_of, job_id
from minicondor.protocol.queue import QueryHistory, Selection

from . import locate, output
from .choice import all_of, constraints, expression, select_jobs
from .job_fields import ARGUMENT_ATTRIBUTES, ID_ATTRIBUTES, arguments_of, short_owner, status_letter
from .options import Command, Flag, Options
from .table import date, duration, line_limit, print_lines

COMMAND = Command(
    "mc_history",
    "[FLAGS] [CLUSTER | CLUSTER.PROC | OWNER]...",
    "List the jobs that have left the queue, the latest first.",
    [
        Flag("c|onstraint", "EXPR", "only jobs that satisfy EXPR"),
        Flag("lim|it m|atch", "N", "at most N jobs"),
        Flag("since", "JOB", "stop at this job, or at the first to satisfy this expression"),
        Flag(
            "comp|letedsince", "TIME", "stop at the first job to have completed by this Unix time"
        ),
        Flag("sca|nlimit", "N", "look at no more than the latest N jobs"),
        Flag("forw|ards", "", "the earliest first"),
        Flag("b|ackwards", "", "the latest first"),
        *output.FLAGS,
        Flag("jsonl", "", "print whole ads as JSON, one to a line"),
        Flag("loc|al", "", "this machine's history, which is the only one"),
        Flag("stream|-results", "", "changes nothing, as the answer comes in one piece"),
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
    limit = _limit(options, "limit")
    width = line_limit(options)
    custom = output.choose_output(options, jobs=True, empty_json="[\n]\n")
    attributes = custom.attributes if custom else _ATTRIBUTES

    locate.check_destination(options, session)
    forwards = options.last("forwards", "backwards") == "forwards"
    scan_limit, stop = _limit(options, "scanlimit"), _stop(options)
    query = QueryHistory(selection, attributes, None if forwards else limit, scan_limit, stop)
    jobs = session.call(query)
    if forwards:
        jobs = jobs[::-1][:limit]
    if custom:
        custom.write(jobs)
    else:
        # condor_history fills the last column, which the other tools leave free.
        print_lines([_HEADINGS, *map(_line, jobs)], width + 1 if width else None)
    return 0


def _stop(options: Options) -> Selection | None:
    flag = options.last("since", "completedsince")
    if flag is None:
        return None
    text = options.values(flag)[-1]
    if flag == "completedsince":
        return Selection((), all_of([f"CompletionDate <= ({expression(flag, text).text})"]))
    named = job_id(text)
    return Selection((named,)) if named else Selection((), expression(flag, text))


def _limit(options: Options, flag: str) -> int | None:
    """Read a limit. Unlike condor_q, condor_history takes one below 1 as no limit."""
    return max(options.integer(flag) or 0, 0) or None


def _line(job: Ad) -> str:
    seconds, completed = job.number("RemoteWallClockTime"), job.integer("CompletionDate")
    command = f"{job.string('Cmd')} {arguments_of(job)}"
    return (
        f"{format_id(id_of(job)):7} {short_owner(job):14} {date(job.integer('QDate'))} "
        f"{duration(seconds) if seconds else '':>12} {status_letter(job):2} "
        f"{date(completed) if completed else '':11} {command:15}"
    )
