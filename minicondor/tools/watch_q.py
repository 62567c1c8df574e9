"""mc_watch_q: shows the progress of jobs. The schedd says which logs to read."""

import os
import re
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import SUSPENDED, WHOLE_CLUSTER, JobId, JobStatus, format_id
from minicondor.protocol.queue import QueryQueue, Selection
from minicondor.streams import warn

from .choice import all_of, equals
from .logged_jobs import LoggedJobs
from .options import Command, Flag, Options
from .table import print_lines

_PARTS = {
    "table": "the table",
    "progress": "the bar of all jobs",
    "row-progress": "the bar of each row",
    "summary": "the totals",
    "updated-at": "the time",
    "refresh": "drawing over the last output, as on a terminal",
}
COMMAND = Command(
    "mc_watch_q",
    "[FLAGS]",
    "Follow the event logs of your jobs, and show their progress every two seconds.",
    [
        Flag("u|sers", "USER...", "the jobs of these users"),
        Flag("cl|usters", "CLUSTER...", "these clusters"),
        Flag("l|arger-than", "CLUSTER", "only this cluster and later ones"),
        Flag("f|iles", "LOG...", "the jobs in these event logs"),
        Flag("b|atches", "NAME...", "these batches"),
        Flag("e|xit", "all|any|none,active|done|idle|held[,STATUS]", "exit when this holds"),
        Flag("g|roupby", "batch|log|cluster", "what a row stands for"),
        Flag("summary-type", "totals|percentages", "how the totals are given"),
        *(Flag(part, "", f"turn on {what}") for part, what in _PARTS.items()),
        *(Flag(f"no-{part}", "", f"turn off {what}") for part, what in _PARTS.items()),
        Flag("color no-color abbreviate no-abbreviate", "", "change nothing"),
    ],
)

_INTERVAL = 2
_DAGMAN_LOG = ".dagman.log"


class _Status(NamedTuple):
    heading: str
    word: str
    mark: str


_STATUSES: dict[int, _Status] = {
    JobStatus.COMPLETED: _Status("DONE", "completed", "#"),
    JobStatus.REMOVED: _Status("REMOVED", "removed", "!"),
    JobStatus.IDLE: _Status("IDLE", "idle", "-"),
    JobStatus.RUNNING: _Status("RUN", "running", "="),
    JobStatus.HELD: _Status("HELD", "held", "!"),
    SUSPENDED: _Status("SUSPENDED", "suspended", "!"),
}
_USUAL = (JobStatus.IDLE, JobStatus.RUNNING, JobStatus.COMPLETED)
_UNUSUAL = (JobStatus.REMOVED, JobStatus.HELD, SUSPENDED)
_ACTIVE = (JobStatus.IDLE, JobStatus.RUNNING, JobStatus.HELD, SUSPENDED)
_CONDITIONS: dict[str, Sequence[int]] = {
    "active": _ACTIVE,
    "done": (JobStatus.COMPLETED,),
    "idle": (JobStatus.IDLE,),
    "held": (JobStatus.HELD,),
}
_QUANTIFIERS: dict[str, Callable[[Iterable[bool]], bool]] = {
    "all": all,
    "any": any,
    "none": lambda truths: not any(truths),
}
_ATTRIBUTES = ("ClusterId", "JobBatchName", "UserLog", "DAGManNodesLog", "Iwd", "DAG_NodesTotal")


class _Job(NamedTuple):
    id: JobId
    status: int
    row: str
    """Empty for DAGMan's own job or a factory, which counts only in the conditions of -exit."""


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if options.positionals:
        raise UserError(f"put -clusters, -users or -files before {options.positionals[0]}")
    exits = list(map(_exit_condition, options.values("exit")))
    watched = _Watched(options, session)
    if not watched.logs:
        warn("No jobs found, exiting...")
        return 0
    screen, due = _Screen(options), session.now()
    while True:
        jobs = list(watched.jobs())
        met = next((each for each in exits if each.holds(jobs)), None)
        stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(session.now()))
        if met or session.now() >= due:
            screen.draw([job for job in jobs if job.row], watched.planned(), stamp)
            due = session.now() + _INTERVAL
        if met:
            print(f'Exiting with code {met.status} because of condition "{met}" at {stamp}')
            return met.status
        if not session.has_job_files:  # Nobody could interrupt a simulation.
            return 0
        watched.logs[0].await_more(due)


class _Exit(NamedTuple):
    quantifier: str
    condition: str
    status: int

    def holds(self, jobs: Sequence[_Job]) -> bool:
        wanted = _CONDITIONS[self.condition]
        return _QUANTIFIERS[self.quantifier](job.status in wanted for job in jobs)

    def __str__(self) -> str:
        return f"{self.quantifier} {self.condition}"


def _exit_condition(text: str) -> _Exit:
    match = re.fullmatch(r"(\w+),(\w+)(?:,([0-9]{1,3}))?", text)
    if not (match and match[1] in _QUANTIFIERS and match[2] in _CONDITIONS):
        raise UserError(
            f"-exit {text} is no condition: write one of {', '.join(_QUANTIFIERS)}, a comma, one "
            f"of {', '.join(_CONDITIONS)}, and perhaps a comma and an exit status"
        )
    return _Exit(match[1], match[2], int(match[3] or 0))


def _one_of(options: Options, flag: str, *choices: str) -> str:
    if (chosen := options.value(flag) or choices[0]) not in choices:
        raise UserError(f"-{flag} takes {' or '.join(choices)}, not {chosen}")
    return chosen


def _log_path(job: Ad) -> str:
    name = job.string("DAGManNodesLog") or job.string("UserLog")
    return name and os.path.normpath(os.path.join(job.string("Iwd"), name))


class _Watched:
    """The logs that a command line leads to, and which of their jobs it asks for."""

    def __init__(self, options: Options, session: Session) -> None:
        self._cwd = session.cwd
        self._grouping = _one_of(options, "groupby", "batch", "log", "cluster")
        self._least = options.integer("larger-than") or 0
        if not all(word.isdecimal() and len(word) < 19 for word in options.values("clusters")):
            raise UserError("-clusters takes cluster numbers, such as 12")
        self._clusters = set(map(int, options.values("clusters")))
        self._session = session
        self._batches: dict[int | str, str] = {}
        """The name of a cluster's batch, or of a DAG's by the log of its nodes."""
        self._dagmen: set[int] = set()
        self._awaited: set[str] = set()
        """The logs of nodes, until DAGMan has made them."""
        self._planned: dict[str, int] = {}
        named = [os.path.join(session.cwd, name) for name in options.values("files")]
        self.logs = [LoggedJobs(path, session) for path in dict.fromkeys(named)]
        found = []
        for job in self._queued(options, session):
            if "batches" in options:
                self._clusters.add(job.integer("ClusterId"))
            found += self._log_of(job)
        for path in dict.fromkeys(path for path in found if path not in named):
            try:
                self.logs.append(LoggedJobs(path, session))
            except UserError as error:
                warn(f"{error}, so its jobs are left out")

    def _queued(self, options: Options, session: Session) -> Iterable[Ad]:
        """Of the jobs that are asked for, one for each cluster and log."""
        clauses = [equals("Owner", user) for user in options.values("users")]
        clauses += [equals("JobBatchName", name) for name in options.values("batches")]
        clauses += [f"ClusterId == {cluster}" for cluster in self._clusters]
        if not clauses and "files" in options:
            return ()
        wanted = all_of([" || ".join(clauses) or equals("Owner", session.user)])
        jobs = session.call(QueryQueue(Selection((), wanted), _ATTRIBUTES)).jobs
        return {(job.integer("ClusterId"), _log_path(job)): job for job in jobs}.values()

    def _log_of(self, job: Ad) -> list[str]:
        cluster, batch = job.integer("ClusterId"), job.string("JobBatchName")
        self._batches[cluster] = batch
        if not (path := _log_path(job)):
            warn(f"Cluster {cluster} does not have a job event log: give its submit file a `log`")
            return []
        if "DAGManNodesLog" in job:
            self._batches[path] = batch
        elif path.endswith(_DAGMAN_LOG):
            dag = path.removesuffix(_DAGMAN_LOG)
            nodes = f"{dag}.nodes.log"
            self._dagmen.add(cluster)
            self._awaited.add(nodes)
            # DAGMan names the batch so when it starts, which may be after we have asked.
            batch = batch or f"{os.path.basename(dag)}+{cluster}"
            self._batches[nodes] = self._batches[cluster] = batch
        return [path]

    def planned(self) -> dict[str, int]:
        """By batch, how many nodes a DAG has. The schedd is asked until it knows."""
        unknown = [each for each in self._dagmen if self._batches[each] not in self._planned]
        if unknown:
            query = QueryQueue(Selection(tuple((each, 0) for each in unknown)), _ATTRIBUTES)
            for job in self._session.call(query).jobs:
                if total := job.integer("DAG_NodesTotal"):
                    self._planned[job.string("JobBatchName")] = total
        return self._planned

    def jobs(self) -> Iterator[_Job]:
        for path in self._awaited - {log.path for log in self.logs}:
            with suppress(UserError):
                self.logs.append(LoggedJobs(path, self._session))
        for log in self.logs:
            log.read()
            is_of_nodes = log.path in self._batches
            for (cluster, proc), job in log.jobs.items():
                chosen = is_of_nodes or not self._clusters or cluster in self._clusters
                if chosen and cluster >= self._least:
                    row = "" if cluster in self._dagmen else self._row(log, cluster)
                    yield _Job((cluster, proc), job.integer("JobStatus"), row)
            yield from self._factories(log)

    def _factories(self, log: LoggedJobs) -> Iterator[_Job]:
        """An idle job for each factory that has none in the queue just now, but may make more."""
        for cluster in log.factories:
            own = (job for key, job in log.jobs.items() if key[0] == cluster)
            chosen = log.path in self._batches or not self._clusters or cluster in self._clusters
            if chosen and not any(job.integer("JobStatus") in _ACTIVE for job in own):
                yield _Job((cluster, WHOLE_CLUSTER), JobStatus.IDLE, "")

    def _row(self, log: LoggedJobs, cluster: int) -> str:
        if self._grouping == "log":
            return min(log.path, f"./{os.path.relpath(log.path, self._cwd)}", key=len)
        if self._grouping == "cluster":
            return str(cluster)
        return self._batches.get(log.path) or self._batches.get(cluster) or f"ID: {cluster}"


class _Screen:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._as_percentages = _one_of(options, "summary-type", "totals", "percentages") != "totals"
        self._lines_drawn = 0

    def _shows(self, part: str, usually: bool = True) -> bool:
        chosen = self._options.last(part, f"no-{part}")
        return chosen == part if chosen else usually

    def draw(self, jobs: Sequence[_Job], planned: dict[str, int], stamp: str) -> None:
        columns, height = shutil.get_terminal_size()
        rows: dict[str, list[_Job]] = {}
        for job in sorted(jobs):
            rows.setdefault(job.row, []).append(job)
        totals = {name: max(len(row), planned.get(name, 0)) for name, row in rows.items()}
        counts, total = Counter(job.status for job in jobs), sum(totals.values())
        parts = {
            "table": self._table(rows, totals, counts, columns),
            "progress": [_bar(counts, total, columns)],
            "summary": [self._summary(counts, total)],
            "updated-at": [f"Updated at {stamp}"],
        }
        lines = [line for name, part in parts.items() if self._shows(name) for line in (*part, "")]
        lines = lines[:-1]
        overwrites = self._shows("refresh", sys.stdout.isatty())
        lines += [] if overwrites else ["..."]
        lines += [] if "exit" in self._options else ["Input ^C to exit"]
        if overwrites:
            lines = lines[: height - 1]
            if self._lines_drawn:
                sys.stdout.write(f"\x1b[{self._lines_drawn}F\x1b[J")  # Go up, and erase.
            self._lines_drawn = len(lines)
        print_lines(lines, columns if overwrites else None)
        sys.stdout.flush()

    def _table(
        self, rows: dict[str, list[_Job]], totals: dict[str, int], found: Counter[int], columns: int
    ) -> list[str]:
        shown = [*filter(found.get, _UNUSUAL), *_USUAL]
        first = (self._options.value("groupby") or "batch").upper()
        table = [[first, *(_STATUSES[status].heading for status in shown), "TOTAL", "JOB_IDS"]]
        counts = {name: Counter(job.status for job in row) for name, row in rows.items()}
        for name, row in rows.items():
            active = [format_id(job.id) for job in row if job.status in _ACTIVE]
            ids = f"{active[0]} ... {active[-1]}" if len(active) > 2 else ", ".join(active)
            cells = [name, *(counts[name][status] or "-" for status in shown), totals[name], ids]
            table.append([f"{cell} " for cell in cells])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        aligns = [str.ljust, *[str.rjust] * (len(shown) + 1), str.ljust]
        heading, *lines = (
            "  ".join(align(cell, n) for align, cell, n in zip(aligns, row, widths, strict=True))
            for row in table
        )
        if self._shows("row-progress") and (room := columns - len(heading)) > 10:
            bars = (_bar(counts[name], totals[name], room) for name in rows)
            lines = [line + bar for line, bar in zip(lines, bars, strict=True)]
        return [heading.rstrip(), *lines]

    def _summary(self, counts: Counter[int], total: int) -> str:
        words = {status: each.word for status, each in _STATUSES.items()}
        if self._as_percentages:
            parts = [
                f"{counts[status] / (total or 1):.0%} {word}" for status, word in words.items()
            ]
        else:
            parts = [f"{counts[status]} {word}" for status, word in words.items() if counts[status]]
        return f"Total: {total} jobs; {', '.join(parts)}"


def _bar(counts: Counter[int], total: int, room: int) -> str:
    width = min(room, 79) - 2
    bar, counted = "", 0
    for status in (*reversed(_USUAL), *_UNUSUAL):
        counted += counts[status]
        bar = bar.ljust(counted * width // (total or 1), _STATUSES[status].mark)
    return f"[{bar:{width}}]"
