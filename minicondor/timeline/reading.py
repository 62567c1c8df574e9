"""What jobs, slots and the negotiator did, and when, from a live or simulated pool's events.

Times are seconds from the start of the period asked for. What was over by then is left out; what
was still going on keeps its true beginning, which is negative. A span is never empty.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from minicondor.errors import UserError
from minicondor.events.records import (
    CycleEnded,
    DaemonEvent,
    DagEnded,
    Died,
    Executing,
    Logged,
    NotStarted,
    PoolDown,
    Ready,
    RescheduleDropped,
    SlotChanged,
    StatusChanged,
    Submitted,
)
from minicondor.jobs.codes import JobStatus, format_id
from minicondor.protocol.message import COLLECTOR

_FINAL = ("completed", "removed")
_STATUSES = {status: status.name.lower() for status in JobStatus}
_SHOWN = (
    Executing,
    NotStarted,
    StatusChanged,
    Submitted,
    CycleEnded,
    DagEnded,
    RescheduleDropped,
    Died,
    PoolDown,
    Ready,
)


class JobSpan(NamedTuple):
    start: float
    end: float
    status: str


class SlotSpan(NamedTuple):
    start: float
    end: float
    state: str
    activity: str
    job: str | None


class Cycle(NamedTuple):
    at: float
    matches: int


@dataclass(slots=True)
class JobHistory:
    id: str
    submitter: str
    """Empty where the logs begin after the submit."""
    submitted: float
    """Where the logs begin after the submit, when they first name the job."""
    status: str = "idle"
    starts: list[float] = field(default_factory=list)
    finished: float | None = None
    spans: list[JobSpan] = field(default_factory=list)
    """Idle, running and held, from the submit until the job finished or the period ended."""
    slots: list[str] = field(default_factory=list)
    """Where it last ran. Each proc of a gang has its own nodes' slots."""


class DagHistory(NamedTuple):
    job: str
    file: str
    exit_code: int
    path: Sequence[tuple[str, Sequence[int]]]
    """Its critical path: each node, with the clusters of its tries."""


@dataclass(frozen=True, slots=True)
class Timeline:
    duration: float
    jobs: list[JobHistory]
    """In order of id."""
    cycles: list[Cycle]
    slots: dict[str, list[SlotSpan]]
    """By machine, then by number. A gap is time in which the slot did not exist."""
    dropped_reschedules: list[float]
    outages: list[tuple[float, float]]
    """When the pool was down."""
    dags: dict[str, DagHistory] = field(default_factory=dict)
    """By their DAGMan jobs, the DAGs of a simulated pool that have ended."""


def read_timeline(
    story: Iterable[Logged], start: float, end: float, *, with_slots: bool = True
) -> Timeline:
    """`story` is in order of time, and on the same clock as `start` and `end`.

    Slots are most of the work, and only a picture needs them.
    """
    reader = _Reader()
    shown = {*_SHOWN, SlotChanged} if with_slots else set(_SHOWN)
    previous = None
    for time, daemon, event in story:
        if time > end:
            break
        if type(event) in shown:
            reader.previous = None if previous is None else previous - start
            reader.take(event, daemon, round(time - start, 6))
        previous = time
    return reader.finish(round(end - start, 6))


@lru_cache(2**16)
def parent_slot(name: str) -> str | None:
    """The partitionable slot that a dynamic one was carved from."""
    stem, _, host = name.partition("@")
    parent, _, number = stem.rpartition("_")
    return f"{parent}@{host}" if parent and number.isdigit() else None


def slot_order(name: str) -> list[list[str | int]]:
    """By machine, then by slot, with node2 before node10."""
    return [
        [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", half))]
        for half in reversed(name.split("@", 1))
    ]


class _Reader:
    def __init__(self) -> None:
        self._jobs: dict[str, JobHistory] = {}
        self._status_since: dict[str, float] = {}
        self._slots: dict[str, list[SlotSpan]] = {}
        self._present: dict[str, tuple[float, str, SlotChanged]] = {}
        self._schedds: dict[int, str] = {}
        self._cycles: list[Cycle] = []
        self._dropped: list[float] = []
        self._dags: dict[str, DagHistory] = {}
        self._outages: list[tuple[float, float]] = []
        self.previous: float | None = None
        """The time of the event before the one that is being taken."""
        self._down_since: float | None = None
        self._collector_died = False

    def take(self, event: DaemonEvent, daemon: str, at: float) -> None:
        match event:
            case SlotChanged():
                self._set_slot(event, daemon, at)
            case StatusChanged():
                for job_id in event.jobs:
                    self._set_status(format_id(job_id), _STATUSES[event.status], at)
            case Executing():
                for job_id in event.jobs:
                    self._move_start(format_id(job_id), at)
            case NotStarted():
                for job_id in event.jobs:
                    self._take_back_start(format_id(job_id), at)
            case Submitted():
                self._refuse_clash(event.jobs[0][0], daemon)
                for job_id in event.jobs:
                    self._add_job(format_id(job_id), event.submitter, at)
            case _:
                self._follow_pool(event, daemon, at)

    def _follow_pool(self, event: DaemonEvent, daemon: str, at: float) -> None:
        match event:
            case CycleEnded() if at >= 0:
                self._cycles.append(Cycle(at, event.matches))
            case RescheduleDropped() if at >= 0:
                self._dropped.append(at)
            case DagEnded(job, file, code, path):
                self._dags[format_id(job)] = DagHistory(format_id(job), file, code, path)
            case _:
                self._follow_daemons(event, daemon, at)

    def finish(self, duration: float) -> Timeline:
        for job in self._jobs.values():
            self._end_status(job, duration)
        for name in list(self._present):
            self._end_slot(name, duration)
        self._end_outage(duration)
        jobs = [job for job in self._jobs.values() if job.finished is None or job.finished >= 0]
        jobs.sort(key=lambda job: tuple(map(int, job.id.split("."))))
        slots = {name: self._slots[name] for name in sorted(self._slots, key=slot_order)}
        return Timeline(
            duration, jobs, self._cycles, slots, self._dropped, self._outages, self._dags
        )

    def _add_job(self, job_id: str, submitter: str, at: float) -> JobHistory:
        job = self._jobs[job_id] = JobHistory(job_id, submitter, at)
        self._status_since[job_id] = at
        return job

    def _set_status(self, job_id: str, status: str, at: float) -> None:
        job = self._jobs.get(job_id) or self._add_job(job_id, "", at)
        if status == job.status == "idle":
            return
        self._end_status(job, at)
        job.status = status
        if status == "running":
            job.starts.append(at)
            job.slots = []
        job.finished = at if status in _FINAL else None

    def _refuse_clash(self, cluster: int, schedd: str) -> None:
        if self._schedds.setdefault(cluster, schedd) != schedd:
            raise UserError(
                f"two schedds each have a cluster {cluster}, and a story cannot tell them apart; "
                "give one its own numbers, as with SCHEDD2.SCHEDD_CLUSTER_INITIAL_VALUE = 1001"
            )

    def _move_start(self, job_id: str, at: float) -> None:
        """Until its process starts, a job counts as idle."""
        job = self._jobs.get(job_id)
        if job and job.status == "running":
            since = self._status_since[job_id]
            if job.spans and (job.spans[-1].status, job.spans[-1].end) == ("idle", since):
                since = job.spans.pop().start
            job.spans.append(JobSpan(since, at, "idle"))
            job.starts[-1] = self._status_since[job_id] = at

    def _take_back_start(self, job_id: str, at: float) -> None:
        """A job whose slot would not run it after all has been idle all along."""
        job = self._jobs.get(job_id)
        if job and job.status == "running":
            self._move_start(job_id, at)
            job.status, self._status_since[job_id] = "idle", job.spans.pop().start
            job.starts.pop()

    def _end_status(self, job: JobHistory, at: float) -> None:
        since, self._status_since[job.id] = self._status_since[job.id], at
        if job.status not in _FINAL and at > max(since, 0):
            job.spans.append(JobSpan(since, at, job.status))

    def _set_slot(self, event: SlotChanged, daemon: str, at: float) -> None:
        name = event.slot
        if name in self._present:
            self._end_slot(name, at)
        if event.state != "Owner" or not parent_slot(name):
            self._present[name] = at, daemon, event
        if event.job and (job := self._jobs.get(format_id(event.job))) and name not in job.slots:
            job.slots.append(name)

    def _end_slot(self, name: str, at: float) -> None:
        since, _, event = self._present.pop(name)
        if at > since and at > 0:
            job = format_id(event.job) if event.job else None
            span = SlotSpan(since, at, event.state, event.activity, job)
            self._slots.setdefault(name, []).append(span)

    def _follow_daemons(self, event: DaemonEvent, daemon: str, at: float) -> None:
        if isinstance(event, Died):
            self._collector_died |= event.name == COLLECTOR
            for name, (_, startd, _) in list(self._present.items()):
                if startd == event.name:
                    self._end_slot(name, at)
        elif isinstance(event, PoolDown):
            self._go_down(at)
        elif isinstance(event, Ready) and daemon == COLLECTOR:
            # The collector starts first. A pool that was killed logged no end, so its last
            # entry stands for one.
            if self.previous is not None and not self._collector_died:
                self._go_down(round(self.previous, 6))
                self._end_outage(at)
            self._collector_died = False

    def _go_down(self, at: float) -> None:
        if self._down_since is None:
            self._down_since = at
        self._collector_died = False
        for name in list(self._present):
            self._end_slot(name, at)

    def _end_outage(self, at: float) -> None:
        if self._down_since is not None and at > max(self._down_since, 0):
            self._outages.append((self._down_since, at))
        self._down_since = None
