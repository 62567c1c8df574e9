"""mc_prio: sets or adjusts the priority of jobs among their owner's others."""

import sys
from collections import defaultdict

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId, id_of, job_id
from minicondor.protocol.queue import Edit, QueryQueue, Selection
from minicondor.streams import warn

from . import locate
from .choice import select_jobs
from .job_fields import ID_ATTRIBUTES
from .options import Command, Flag

COMMAND = Command(
    "mc_prio",
    "(-p N | +N | -N) [FLAGS] [CLUSTER | CLUSTER.PROC | OWNER]...",
    "Set jobs' priority to N, or raise or lower it by N. An owner's highest starts first.",
    [
        Flag("p", "N", "the new priority"),
        Flag("a|ll", "", "every job"),
        locate.NAME,
        locate.POOL,
    ],
    signed=True,
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    steps = [word for word in options.positionals if word.startswith(("+", "-"))]
    words = [word for word in options.positionals if word not in steps]
    given = options.values("p") + steps
    if len(given) != 1:
        raise UserError("give one new priority or adjustment: -p N, +N or -N")
    number = _number(given[0])
    if not (words or "all" in options):
        warn("no job was named. Give ids, owners or -a.")

    locate.check_destination(options, session)
    # An empty group selects every job.
    groups: list[list[str]] = [[]] if "all" in options else [[word] for word in words]
    for group in groups:
        query = QueryQueue(select_jobs(group, []), (*ID_ATTRIBUTES, "JobPrio"))
        by_priority: defaultdict[int, list[JobId]] = defaultdict(list)
        for job in session.call(query).jobs:
            by_priority[number + (job.integer("JobPrio") if steps else 0)].append(id_of(job))
        for priority, ids in by_priority.items():
            session.call(Edit(Selection(tuple(ids)), Ad({"JobPrio": priority})))
        if group and not by_priority:
            _report_missing(group[0])
    return 0


def _number(text: str) -> int:
    digits = text[1:] if text.startswith(("+", "-")) else text
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 10 and int(digits) < 2**31):
        raise UserError(f"a priority is a whole number within ±{2**31 - 1:,}, not {text[:60]!r}")
    return int(text)


def _report_missing(word: str) -> None:
    """Say that no job matches. As in HTCondor, the exit status stays 0."""
    job = job_id(word)
    if job and job[1] != WHOLE_CLUSTER:
        print(f"Couldn't retrieve current priority for {word}.", file=sys.stderr)
    else:
        warn(f"no job in the queue matches {word}")
