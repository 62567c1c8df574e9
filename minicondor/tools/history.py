"""mc_history: lists the jobs that have left the queue."""

import os
from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.errors import UserError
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
        Flag("epoch|s", "", "an ad for each run of a job, from the pool's JOB_EPOCH_HISTORY"),
        Flag("fi|le", "FILE", "read the jobs from a history file, and ask no schedd"),
        Flag("user|log", "LOG", "read the jobs from an event log, and ask no schedd"),
        *output.FLAGS,
        output.PRINT_FORMAT,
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
    selection = select_jobs(options.positionals, constraints(options))
    limit = _limit(options, "limit")
    width = line_limit(options)
    custom = output.choose_output(options, jobs=True, empty_json="[\n]\n")
    if not custom and (name := options.value("print-format")) is not None:
        custom = _OwnTable(name, session, width)
    attributes = custom.attributes if custom else _ATTRIBUTES

    locate.check_destination(options, session)
    forwards = options.last("forwards", "backwards") == "forwards"
    scan_limit, stop = _limit(options, "scanlimit"), _stop(options)
    query = QueryHistory(selection, attributes, None if forwards else limit, scan_limit, stop)
    jobs = _answer(query, options, session)
    if forwards:
        jobs = jobs[::-1][:limit]
    if custom:
        custom.write(jobs)
    else:
        # condor_history fills the last column, which the other tools leave free.
        print_lines([_HEADINGS, *map(_line, jobs)], width + 1 if width else None)
    return 0


class _OwnTable:
    """The table of a print format."""

    def __init__(self, name: str, session: Session, width: int | None) -> None:
        from .print_format import PrintFormat

        self._form = PrintFormat(name, session.cwd)
        if self._form.constraints:
            raise UserError(f"{name}: as on HTCondor, the history takes no WHERE: use -constraint")
        self.attributes: tuple[str, ...] | None = self._form.attributes
        self._now, self._width = session.now(), width

    def write(self, ads: Sequence[Ad]) -> None:
        print_lines(self._form.lines(ads, self._now), self._width)


def _answer(query: QueryHistory, options: Options, session: Session) -> Sequence[Ad]:
    flag = options.last("file", "userlog")
    if "epochs" in options and flag is None:
        from minicondor.client.epochs import epochs
        from minicondor.daemons.listing import scan_history

        return scan_history(epochs(session), query)
    name = options.values(flag)[-1] if flag else ""
    # The pool keeps its history in the queue's database, and not in the file that HISTORY names.
    if flag is None or (name == session.config.get("HISTORY") and not os.path.exists(name)):
        return session.call(query)
    from minicondor.daemons.listing import scan_history

    from .q_saved import jobs_in

    jobs = jobs_in(flag, name, session)
    # HTCondor reads a history file from its end, and an event log from its start.
    return scan_history(((id_of(job), job) for job in jobs[:: -1 if flag == "file" else 1]), query)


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
