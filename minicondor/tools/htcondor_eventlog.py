"""`htcondor eventlog`: a line for each job of an event log, with its times."""

import csv
import json
import sys
import time
from collections.abc import Iterable

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import JobStatus, format_id, id_of

from .logged_jobs import LoggedJobs
from .options import Command, Flag, Options
from .table import Column, duration, lay_out, print_lines

_SUMMARIES = {
    "read": "Print where and how long each job of these event logs ran.",
    "follow": "Print that again each time that the event log grows.",
}
_FLAGS = [Flag("j|son", "", "print JSON"), Flag("c|sv", "", "print comma-separated values")]
_TIMES = ("Wall Time", "Good Time", "CPU Usage")
_COLUMNS = ("Job ID", "Host", "Start Time", "Evict Time", "Evictions", *_TIMES)


def main(verb: str, arguments: list[str], session: Session) -> int:
    usage = "[FLAGS] LOG..." if verb == "read" else "[FLAGS] LOG"
    options = Command(f"htcondor eventlog {verb}", usage, _SUMMARIES[verb], _FLAGS).parse(arguments)
    if not options.positionals or (verb == "follow" and options.positionals[1:]):
        raise UserError(f"write: htcondor eventlog {verb} {usage}")
    logs = [LoggedJobs(name, session) for name in options.positionals]
    while True:
        _print((job for log in logs for job in log.jobs.values()), options)
        if verb == "read" or not logs[0].await_more(None):
            return 0


def _print(jobs: Iterable[Ad], options: Options) -> None:
    # As in HTCondor, a job that was removed before it ran is left out.
    kept = (job for job in jobs if job["JobStatus"] != JobStatus.REMOVED or job["NumJobStarts"])
    summaries = list(map(_summary, kept))
    if "csv" in options:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows(
            [_COLUMNS, *([each.get(name, "") for name in _COLUMNS] for each in summaries)]
        )
    elif "json" in options:
        print(json.dumps(summaries, indent=4))
    else:
        columns = [Column(f"{name.removesuffix(' ID')}  ") for name in _COLUMNS]
        rows = [[_cell(name, each.get(name)) for name in _COLUMNS] for each in summaries]
        print_lines(lay_out(columns, rows))
    sys.stdout.flush()


def _cell(name: str, value: object) -> str:
    if value is None:
        return ""
    return duration(value) if name in _TIMES and isinstance(value, int) else f"{value}  "


def _summary(job: Ad) -> dict[str, object]:
    summary: dict[str, object] = {
        "Job ID": format_id(id_of(job)),
        "Submitted": "SubmitHost" in job,
        "Executed": job.integer("NumJobStarts") > 0,
        "starts": job.integer("NumJobStarts"),
        "Evictions": job.integer("NumVacates"),
        "Host": job.string("LastRemoteHost") or job.string("SubmitHost").strip("<").split(":")[0],
        "Wall Time": job.integer("RemoteWallClockTime"),
        "Good Time": job.integer("CommittedTime"),
        "CPU Usage": job.integer("RemoteUserCpu") + job.integer("RemoteSysCpu"),
    }
    for name, attribute in ("Start Time", "JobCurrentStartDate"), ("Evict Time", "LastVacateTime"):
        if attribute in job:
            summary[name] = time.strftime(
                "%-m/%-d/%y %H:%M", time.localtime(job.integer(attribute))
            )
    if "ExitCode" in job:
        summary["Return Value"] = job.integer("ExitCode")
    return summary
