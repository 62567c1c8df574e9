"""mc_wait: follows a job event log until its jobs have ended. It needs no pool."""

import os
import sys
from collections.abc import Iterator

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import WHOLE_CLUSTER, EventCode, job_numbers
from minicondor.jobs.log_reader import LogReader
from minicondor.jobs.logged_event import LoggedEvent
from minicondor.streams import printable_lines, warn

from .options import Command, Flag, Options

COMMAND = Command(
    "mc_wait",
    "[FLAGS] LOG [CLUSTER[.PROC]]",
    "Wait until the jobs in a job event log have completed or been removed.",
    [
        Flag("num", "N", "wait for N jobs to end, rather than for all"),
        Flag("wait", "SECONDS", "give up, with exit status 1, after this long"),
        Flag("status", "", "print a line when a job is submitted, starts or ends"),
        Flag("echo", "", "print each event", modifiers="ISO_DATE"),
        Flag("all|events", "", "go on following the log after the jobs have ended"),
        Flag("debug", "", "print diagnostics", ignored=True),
    ],
    version="version",
)

_ENDINGS: dict[int, str] = {EventCode.TERMINATED: "completed", EventCode.ABORTED: "aborted"}


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    _check(options)
    log, *job = options.positionals
    wanted = _job_number(job[0]) if job else ()
    count = options.integer("num")
    seconds = options.integer("wait")
    deadline = None if seconds is None else session.now() + seconds

    unended: set[tuple[int, int]] = set()
    ended = 0
    for events in _follow(log, session, deadline):
        for event in events:
            if event.proc == WHOLE_CLUSTER and wanted[:1] in ((), (event.cluster,)):
                _track_factory(event, unended)
            if (event.cluster, event.proc, event.node)[: len(wanted)] != wanted:
                continue
            if wanted[1:]:
                unended.discard((event.cluster, WHOLE_CLUSTER))
            _show(event, options)
            if _track(event, unended):
                ended += 1
            if ended == count:
                # The misspelling is HTCondor's, and scripts may match it.
                print(f"Specifed number of jobs ({count}) done.")
                return 0
        if not unended and count is None and "allevents" not in options:
            if not ended:
                what = f"job {job[0]}" if job else "any job"
                warn(f"{log} has no event for the submit of {what}")
            print("All jobs done.")
            return 0
        sys.stdout.flush()
    print("Time expired.")
    return 1


def _check(options: Options) -> None:
    if not 1 <= len(options.positionals) <= 2:
        raise UserError("mc_wait takes a job event log and at most one job. See mc_wait -help.")
    count = options.integer("num")
    if count is not None and count < 1:
        raise UserError(f"-num must be greater than zero, not {count}")
    if count and "allevents" in options:
        raise UserError("-num and -allevents cannot be used together")
    for use in options.uses:
        if use.modifiers.upper() not in ("", "ISO_DATE"):
            raise UserError(f"-echo:{use.modifiers} is not supported; use -echo or -echo:ISO_DATE")


def _job_number(text: str) -> tuple[int, ...]:
    if not (numbers := job_numbers(text.removesuffix("."))):
        raise UserError(f"Couldn't understand job number: {text}. Give CLUSTER or CLUSTER.PROC.")
    return numbers


def _follow(log: str, session: Session, deadline: float | None) -> Iterator[list[LoggedEvent]]:
    """What the log holds now, then each addition to it, until the deadline."""
    path = os.path.join(session.cwd, log)
    reader = LogReader(log)
    grown = False
    while True:
        try:
            data = session.read_log(path, reader.offset)
            if grown and not data:
                raise UserError(f"{log} was cut short or replaced while mc_wait was following it")
            yield reader.feed(data)
            grown = session.await_log(path, reader.offset, deadline)
        except OSError as error:
            raise UserError(f"Couldn't open {log}: {error.strerror}") from None
        if not grown:
            return


def _track(event: LoggedEvent, unended: set[tuple[int, int]]) -> bool:
    """Update the set of jobs that have not ended, and return whether this event ends one.

    A gang ends with its own event, not with those of its nodes.
    """
    if event.code == EventCode.SUBMIT:
        unended.add((event.cluster, event.proc))
    elif event.code in _ENDINGS:
        unended.discard((event.cluster, event.proc))
        return True
    return False


def _track_factory(event: LoggedEvent, unended: set[tuple[int, int]]) -> None:
    """A cluster that is materialized late may have more jobs to come until it is removed."""
    if event.code == EventCode.CLUSTER_SUBMIT:
        unended.add((event.cluster, WHOLE_CLUSTER))
    elif event.code == EventCode.CLUSTER_REMOVE:
        unended.discard((event.cluster, WHOLE_CLUSTER))


def _show(event: LoggedEvent, options: Options) -> None:
    if "echo" in options:
        stamp = event.stamp
        if stamp[4:5] == "-" and not any(use.modifiers for use in options.uses):
            stamp = stamp[5:].replace("-", "/", 1)
        job = f"{event.cluster:03}.{event.proc:03}.{event.node:03}"
        print(printable_lines(f"{event.code:03} ({job}) {stamp} {event.text}\n..."))
    if "status" in options:
        job = f"{event.cluster}.{event.proc}.{event.node}"
        if event.code == EventCode.SUBMIT:
            print(job, "submitted")
        elif event.code == EventCode.EXECUTE:
            title = printable_lines(event.text).partition("\n")[0]
            print(job, "executing on host", title.partition("host: ")[2])
        elif event.code in _ENDINGS:
            print(job, _ENDINGS[event.code])
