"""Reads a submit file, and makes the jobs of each `queue` statement as it is reached."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.config import newer
from minicondor.config.conditions import Conditions
from minicondor.config.macros import Definition
from minicondor.config.reader import PlacedError, Reader, at, excerpt
from minicondor.config.source import Place, Source
from minicondor.config.spelling import did_you_mean
from minicondor.errors import UserError
from minicondor.jobs.codes import JobStatus
from minicondor.jobs.factories import MOST_JOBS, is_factory
from minicondor.jobs.universes import is_gang
from minicondor.protocol.queue import Cluster

from . import commands, items
from .draft import Draft, Submitter
from .policy import HOLD
from .rules import rules_for

QUEUE = re.compile(r"queue(?:\s+(.*))?", re.I | re.S)

_ATTRIBUTE = r"(?:\+|[Mm][Yy]\.)[A-Za-z_]\w*"
_WARN_OF_UNUSED = "WARN_ON_UNUSED_SUBMIT_FILE_MACROS"
_SPLITS = "SUBMIT_NEW_CLUSTER_PER_EXECUTABLE"
_IDS = ("cluster", "clusterid", "process", "procid")
_COUNTERS = ("step", "row", "itemindex", "jobid")
_LATE = {
    *("max_materialize", "jobmaterializelimit", "my.jobmaterializelimit"),
    *("max_idle", "materialize_max_idle", "jobmaterializemaxidle", "my.jobmaterializemaxidle"),
}
"""The commands that ask for late materialization."""
_ELSEWHERE = ("arc_", "azure_", "cloud_label_", "ec2_", "gce_", "vm_", "xen_")
"""How the commands start that describe a job for another system."""
_FROM_CONFIG = ("arch", "opsys", "opsysandver", "opsysmajorver", "opsysver", "spool")


class Burst:
    """Submissions of one user's that are made together, while no file changes."""

    last: Draft | None = None


class Extras(NamedTuple):
    """What a command line or DAGMan adds to the file."""

    before: Sequence[str] = ()
    """Lines that are read first, and so lose to the file."""
    appended: Sequence[str] = ()
    """Lines that are read just before each `queue`, and so win."""
    queue: str | None = None
    """The rest of a `queue` statement, for a file that has none."""
    stdin: Callable[[], str] = str
    """Gives the items of `queue from -`."""
    checks_executable: bool = True
    """HTCondor's Python bindings queue a job whose executable cannot run, and it is held later."""
    warns_of_unused: bool = True
    one_statement: bool = False
    """HTCondor's DAGMan reads no further than the first `queue`, and clients rely on that."""
    defaults: Mapping[str, str] = {}
    """Macros that lose to `before` and to the file. They cost less than lines."""
    forced: Mapping[str, str] = {}
    """Macros that override the file, and lose to `appended`."""
    burst: Burst | None = None
    """With `one_statement`, it reuses the last submission's work, and omits some warnings."""


class Submission(NamedTuple):
    clusters: tuple[Cluster, ...]
    warnings: list[str]


def read_submit_file(
    text: str,
    name: str | None,
    submitter: Submitter,
    new_cluster: Callable[[], int],
    extras: Extras | None = None,
) -> Submission:
    """Make the job ads that a submit file describes. Nothing is queued, and no file is made.

    `name` is None for text that came from no file.
    """
    reader = _SubmitReader(name, submitter, new_cluster, extras or Extras())
    reader.read_all(name or "the submit text", text)
    return Submission(tuple(map(_finish, reader.clusters)), list(dict.fromkeys(reader.warnings)))


class _OpenCluster(NamedTuple):
    number: int
    executable: Definition | None
    ad: Ad
    procs: list[Ad]


def _finish(cluster: _OpenCluster) -> Cluster:
    ad = cluster.ad
    ad["ClusterId"], ad["TotalSubmitProcs"] = cluster.number, len(cluster.procs)
    usual, held = ad["JobStatus"], int(JobStatus.HELD)
    for number, proc in enumerate(cluster.procs):
        proc["ProcId"] = number
        if "clusterid" in proc.table:
            del proc["ClusterId"]
        # On the proc, so that a release can take the reason away.
        if proc.table.get("jobstatus", usual) == held:
            proc.update({name: value for name, value in HOLD.items() if name not in ad})
    return Cluster(cluster.number, ad, tuple(cluster.procs))


class _SubmitReader(Reader):
    def __init__(
        self, name: str | None, submitter: Submitter, new_cluster: Callable[[], int], extras: Extras
    ) -> None:
        warnings: list[str] = []
        self._job = job = Draft(submitter, warnings, "".join(extras.defaults.values()))
        job.checks_executable = extras.checks_executable
        super().__init__(job.macros, submitter.cwd, warnings)
        self.clusters: list[_OpenCluster] = []
        self._new_cluster = new_cluster
        self._extras = extras
        self._statements = 0
        self._jobs = 0
        now = int(submitter.now())
        date = time.strftime("%Y %m %d", time.localtime(now)).split()
        job.constants.update(
            {key: job.config.text(key) for key in _FROM_CONFIG},
            **dict.fromkeys((*_IDS, *_COUNTERS), "0"),
            **dict(zip(("year", "month", "day"), date, strict=True)),
            submit_file=name or "",
            submit_time=str(now),
            joblistid="$(ClusterId)",
            islinux="1",
            iswindows="0",
            request_cpus="$(RequestCpus)",
            request_memory="$(RequestMemory)",
        )

    def read_all(self, name: str, text: str) -> None:
        self._read_extra("the command line", self._extras.defaults, self._extras.before)
        self.read(name, text)
        if self._extras.queue is not None:
            origin = "-queue" if self._job.constants["submit_file"] else name
            source = Source(origin, self._extras.queue, self.warnings)
            with at(source.name):
                self._queue(next(source, (None, ""))[1], Place(source.name), source)
        if not self._statements:
            raise UserError(f"{name} has no `queue` statement: end it with a line that says queue")
        if self._job.config.boolean(newer.KNOB):
            self.warnings += newer.macro_warnings(self.macros.table.values())
        if not self.clusters:
            self.warnings.append(f"{name}: its `queue` statements make no jobs, so none is queued")
        elif self._extras.warns_of_unused and self._job.config.boolean(_WARN_OF_UNUSED):
            self._warn_of_unused()

    def assign(self, name: str, value: str, place: Place) -> None:
        if name.lower() == "queue":
            raise UserError("`queue` takes no `=`: write `queue 3`")
        if name.lower() in _IDS:
            self.warnings.append(f"{place}: $({name}) is part of the job's id, and cannot be set")
        elif name.lower().startswith(("+", "my.")) and not re.fullmatch(_ATTRIBUTE, name):
            raise UserError(
                f"{name} is not an attribute's name: start with a letter, and go on with letters, "
                "digits and `_`"
            )
        else:
            self.macros.define(f"MY.{name[1:]}" if name[0] == "+" else name, value, place)

    def use(self, category: str, choices: str, place: Place) -> None:
        config = self._job.config
        known = [name.lower() for name in config.names("SUBMIT_TEMPLATE_NAMES")]
        for name in choices.replace(",", " ").split():
            found = config.definition(f"SUBMIT_TEMPLATE_{name}")
            if category.lower() != "template" or name.lower() not in known or not found:
                raise UserError(
                    f"a submit file can only `use template : NAME` for a name in "
                    f"SUBMIT_TEMPLATE_NAMES, not `use {category} : {name}`"
                )
            self.read_nested(f"{place}, use template:{name}", found.raw)

    def other(self, line: str, place: Place, source: Source, conditions: Conditions) -> None:
        match = QUEUE.fullmatch(line)
        if not match:
            hint = did_you_mean(line.split()[0], ["queue"]) if line.split() else ""
            raise UserError(f"{excerpt(line)} is not `name = value` or a `queue` statement.{hint}")
        if self.depth:
            raise UserError("a `queue` statement must be in the submit file itself")
        if self._extras.queue is not None:
            raise UserError("the file has a `queue` statement, so it cannot also be given -queue")
        conditions.interrupt(place)
        if self._statements and self._extras.one_statement:
            self.warnings.append(f"{place}: as on HTCondor, a node ignores this second `queue`")
            return
        self._queue(match[1] or "", place, source)

    def fetch(self, name: str) -> str:
        if name.endswith("|") and self._extras.burst:  # The command may change a file.
            self._extras.burst.last = None
        return super().fetch(name)

    def unclosed_if(self, place: Place) -> None:
        self.warnings.append(f"{place}: this `if` has no `endif`")

    def _read_extra(self, name: str, macros: Mapping[str, str], lines: Sequence[str]) -> None:
        place = Place(name)
        for macro, value in macros.items():
            self.macros.define(macro, value, place)
        if lines:
            self.depth += 1
            self.read(name, "\n".join(lines))
            self.depth -= 1

    def _queue(self, text: str, place: Place, source: Source) -> None:
        self._statements += 1
        self._read_extra("-append", self._extras.forced, self._extras.appended)
        if self._statements == 2:
            self.warnings.append(
                f"{place}: HTCondor deprecates a second `queue` statement: one with a list of "
                "items can do the same"
            )
        text = self.macros.expand(text).strip()
        queue = items.parse_queue(text, place, source, self, self._extras.stdin)
        if queue.is_table and self._job.config.boolean(newer.KNOB):
            self.warnings.append(f"{place}: {newer.warning('TABLE')}")
        count = queue.repeats * len(queue.items)
        self._jobs += count
        is_late = not _LATE.isdisjoint(self.macros.table)
        self._check_count(is_late)
        if count:
            self._make_jobs(queue, place)
        if count and is_late:
            self._warn_of_factory(place)

    def _check_count(self, is_late: bool) -> None:
        knob = "MAX_JOBS_PER_SUBMISSION"
        most = self._job.config.integer(knob)
        if is_late:
            most, knob = MOST_JOBS, "the limit for late materialization"
        if self._jobs > most:
            raise UserError(f"{self._jobs:,} jobs are more than {knob}, which is {most:,}")

    def _warn_of_factory(self, place: Place) -> None:
        cluster = self.clusters[-1].ad
        if is_gang(cluster):
            self.warnings.append(f"{place}: a gang's procs are queued at once, and never late")
        elif is_factory(cluster) and self._statements > 1:
            self.warnings.append(
                f"{place}: HTCondor refuses a second `queue` statement with late materialization"
            )

    def _make_jobs(self, queue: items.Queue, place: Place) -> None:
        job, macros = self._job, self.macros
        cluster = self._cluster()
        keys = [name.lower() for name in queue.variables]
        macros.live = live = dict.fromkeys(keys, "")
        own = {found.name for found in macros.table.values() if found.name.lower() not in live}
        burst = self._extras.burst or Burst()
        job.start_statement(rules_for(*sorted(own), *queue.variables), place, burst.last)
        burst.last = None
        # A file may use these names for macros of its own.
        free = {key for key in _COUNTERS if key not in live and key not in macros.table}
        warned = set()
        for index, (where, row) in queue.items:
            problem = None
            if keys:
                values = items.fields(row, len(keys))
                live.update(zip(keys, values, strict=False))
                problem = items.row_problem(row, queue.variables, values, first=index == 0)
                if problem and problem not in warned:
                    warned.add(problem)
                    self.warnings.append(f"{where}: {excerpt(row)}: {problem}")
            live.update(dict.fromkeys(free & {"row", "itemindex"}, str(index)))
            try:
                self._add_procs(cluster, queue.repeats, free)
            except PlacedError as error:
                if not problem:
                    raise
                raise PlacedError(f"{error}. The item is from {where}: {problem}") from None
        if not cluster.ad:
            self.clusters[-1] = cluster._replace(ad=job.cluster.copy())
        burst.last = job
        macros.live = {}
        for key in keys:
            macros.table.pop(key, None)
            if key not in macros.used and key != "item":
                self.warnings.append(f"{place}: nothing uses the variable {key}")

    def _add_procs(self, cluster: _OpenCluster, count: int, counters: set[str]) -> None:
        """Make the jobs of one item. `counters` are those of _COUNTERS that are to be set."""
        live = self.macros.live
        for step in range(count):
            proc = live["process"] = live["procid"] = str(len(cluster.procs))
            if "step" in counters:
                live["step"] = str(step)
            if "jobid" in counters:
                live["jobid"] = f"{cluster.number}.{proc}"
            cluster.procs.append(self._job.next_job())

    def _cluster(self) -> _OpenCluster:
        """The open cluster, unless `executable` has been given anew since it was opened."""
        executable = self.macros.table.get("executable")
        if self.clusters:
            first = self.clusters[-1].executable
            is_restated = first and executable and first.raw == executable.raw
            if first == executable or (is_restated and not self._job.config.boolean(_SPLITS)):
                return self.clusters[-1]
        number = self._new_cluster()
        self._job.start_cluster()
        self._job.constants.update(cluster=str(number), clusterid=str(number))
        self.clusters.append(_OpenCluster(number, executable, Ad(), []))
        return self.clusters[-1]

    def _warn_of_unused(self) -> None:
        read = self.macros.used | {"skip_filechecks", "allow_crlf_script"}
        unused = [found for key, found in self.macros.table.items() if key not in read]
        known = sorted({*self._job.asked, *commands.NAMES})
        for name, raw, place in unused[:20]:
            hint = did_you_mean(name, known)
            if name.lower() in known:
                hint = " It is too late for any `queue`, or does not apply to this job."
            elif name.lower().startswith(_ELSEWHERE):
                hint = " minicondor sends no job to a grid, a cloud or a virtual machine."
            self.warnings.append(f"{place}: nothing reads {excerpt(f'{name} = {raw}')}.{hint}")
        if unused[20:]:
            self.warnings.append(f"nothing reads {len(unused) - 20:,} more lines")
