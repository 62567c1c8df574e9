"""The jobs in memory, kept in step with the store and with their event logs.

Changes gather until `commit`, which writes the store, then the event logs, and then tells the
listeners. So whoever reads an event finds the queue and the history already showing it.
"""

import posixpath
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Protocol

from minicondor.classad import Ad
from minicondor.jobs.codes import SUSPENDED, WHOLE_CLUSTER, JobId, JobStatus, format_id
from minicondor.jobs.log_writer import Event
from minicondor.jobs.universes import traits_of
from minicondor.protocol.queue import Cluster, Selection
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.job_states import check_transition
from minicondor.scheduling.negotiation import submitter_of

from ..database import StoreError
from ..listing import tester
from .event_logs import EventLogs, by_log
from .store import Store

_RETRY = 1.0


class Run(Protocol):
    paused: bool
    """Its user has suspended it."""
    stopped_by_policy: bool

    def pause(self, paused: bool) -> None: ...

    def stop(self, after: Sequence[tuple["Job", Event]], *, fast: bool = False) -> None:
        """End the run, and log these events once it is over."""


class Job:
    __slots__ = ("ad", "gone", "id", "is_gang", "run", "status", "submitter", "traits")

    def __init__(self, job_id: JobId, ad: Ad) -> None:
        self.id = job_id
        self.ad = ad
        status = ad.integer("JobStatus")
        self.status = JobStatus.RUNNING if status == SUSPENDED else JobStatus(status)
        self.traits = traits_of(ad)
        self.is_gang = self.traits.is_gang
        self.submitter = sys.intern(submitter_of(ad))
        self.run: Run | None = None
        self.gone = False

    @property
    def is_waiting(self) -> bool:
        return self.status is JobStatus.IDLE and self.run is None

    @property
    def log_path(self) -> str:
        """Empty if it has no event log. `+UserLog` and mc_qedit can give a relative name."""
        name = self.ad.string("UserLog")
        return name if name[:1] in ("", "/") else posixpath.join(self.ad.string("Iwd"), name)


class JobQueue:
    def __init__(self, runtime: Runtime, store: Store, *, procs_apart: bool) -> None:
        """With `procs_apart`, no job's gang reaches beyond its own proc."""
        self._runtime = runtime
        self._store = store
        self._procs_apart = procs_apart
        self._clusters: dict[int, dict[int, Job]] = {}
        self._changed: dict[JobId, Job] = {}
        self._unrecorded: set[JobId] = set()
        self._moves: list[tuple[JobStatus, JobId]] = []
        self._events: list[tuple[str, str]] = []
        self._logs = EventLogs(runtime, store)
        self._writes: list[Callable[[Store], None]] = []
        self._retry = Alarm(runtime, self.commit)
        self._unsaved = ""
        self.totals: Counter[JobStatus] = Counter()
        self.counts: defaultdict[str, Counter[JobStatus]] = defaultdict(Counter)
        """By submitter. A gang counts only while held: it is not its user's to negotiate for."""
        self.recounted: dict[str, None] = {}
        """The submitters whose counts may have changed since this was last cleared."""
        self.listeners: list[Callable[[Sequence[Job]], None]] = []

    def load(self, resume: Callable[[], None]) -> None:
        """`resume` can mark the jobs that are running before any listener hears of them."""
        jobs = [Job(job_id, ad) for job_id, ad in self._store.jobs()]
        self._admit(jobs)
        resume()
        self._tell(jobs)

    def add(self, clusters: Sequence[Cluster], event: Callable[[Job], Event | None]) -> None:
        """Raises StoreError, and then nothing is added."""
        jobs = [
            Job((cluster.number, proc), ad)
            for cluster in clusters
            for proc, ad in enumerate(cluster.procs)
        ]
        logs = by_log(
            (path, first.text(job.ad, self._runtime.now()))
            for job in jobs
            if (path := job.log_path) and (first := event(job))
        )
        with self._store.transaction(durable=True):
            for cluster in clusters:
                self._store.put_cluster(cluster.number, cluster.ad)
            self._store.put_jobs((job.id, job.ad) for job in jobs)
            self._logs.save(logs)
        self._logs.deliver(logs)
        for submitter, own in groupby(jobs, key=lambda job: job.submitter):
            ids = [format_id(job.id) for job in own]
            self._runtime.log.info("submitted", jobs=ids, submitter=submitter)
        self._moves += [(job.status, job.id) for job in jobs if job.status is JobStatus.HELD]
        self.commit()
        self._admit(jobs)
        self._tell(jobs)

    def _admit(self, jobs: list[Job]) -> None:
        for job in jobs:
            self._clusters.setdefault(job.id[0], {})[job.id[1]] = job
            self._count(job, +1)

    def select(self, selection: Selection) -> Iterator[Job]:
        jobs: Iterable[Job]
        if selection.ids:
            named = {job.id: job for job_id in selection.ids for job in self._named(job_id)}
            jobs = (named[job_id] for job_id in sorted(named))
        else:
            jobs = (job for _, procs in sorted(self._clusters.items()) for job in procs.values())
        if selection.constraint is None:
            return iter(jobs)
        satisfies = tester(selection.constraint)
        return (job for job in jobs if satisfies(job.ad))

    def _named(self, job_id: JobId) -> list[Job]:
        procs = self._clusters.get(job_id[0], {})
        if job_id[1] == WHOLE_CLUSTER:
            return list(procs.values())
        return [procs[job_id[1]]] if job_id[1] in procs else []

    def gang(self, job: Job) -> list[Job]:
        """The procs that start, stop and end with this one. The first speaks for them."""
        if not job.traits.procs_are_one_job or self._procs_apart:
            return [job]
        return self._named((job.id[0], WHOLE_CLUSTER))

    def set_status(self, job: Job, status: JobStatus) -> None:
        check_transition(job.status, status)
        self._count(job, -1)
        job.ad["LastJobStatus"] = int(job.status)
        job.status = status
        job.ad["JobStatus"] = int(status)
        job.ad["EnteredCurrentStatus"] = int(self._runtime.now())
        self._count(job, +1)
        self._moves.append((status, job.id))
        self.touch(job)

    def edit(self, job: Job, changes: Ad) -> None:
        self._count(job, -1)
        job.ad.update(changes)
        job.submitter = submitter_of(job.ad)
        self._count(job, +1)
        self.touch(job)

    def also(self, write: Callable[[Store], None]) -> None:
        """Make this write part of the next commit."""
        self._writes.append(write)

    def touch(self, job: Job) -> None:
        self._changed[job.id] = job

    def retire(self, job: Job, *, record: bool) -> None:
        """Take a job out of the queue and, with `record`, into the history."""
        procs = self._clusters[job.id[0]]
        del procs[job.id[1]]
        if not procs:
            del self._clusters[job.id[0]]
        self._count(job, -1)
        job.gone = True
        self.touch(job)
        if not record:
            self._unrecorded.add(job.id)

    def log(self, job: Job, event: Event) -> None:
        if path := job.log_path:
            self._events.append((path, event.text(job.ad, self._runtime.now())))

    def log_trouble(self, job: Job) -> str | None:
        return self._logs.trouble(job.log_path)

    def commit(self, *, durable: bool = False) -> None:
        """If the disk refuses, the changes stand in memory and are written as soon as it allows."""
        for status, moves in groupby(self._moves, key=lambda move: move[0]):
            ids = [format_id(job_id) for _, job_id in moves]
            self._runtime.log.info("status", jobs=ids, status=status.name.lower())
        self._moves.clear()
        changed = list(self._changed.values())
        try:
            if changed or self._events or self._writes:
                self._write(changed, durable)
            self._unsaved = ""
        except StoreError as error:
            if not self._unsaved:
                self._runtime.log.warning("will try again", reason=str(error))
            self._unsaved = str(error)
            self._retry.within(_RETRY)
        self._tell(changed)

    def require_saved(self) -> None:
        """Raises StoreError if the last commit has not reached the disk."""
        if self._unsaved:
            raise StoreError(
                f"{self._unsaved}. The change is in force and will be saved once that is mended, "
                "but it is lost if the schedd stops first"
            )

    def _write(self, changed: list[Job], durable: bool) -> None:
        gone, logs = [job for job in changed if job.gone], by_log(self._events)
        with self._store.transaction(durable=durable):
            if len(gone) < len(changed):
                self._store.put_jobs((job.id, job.ad) for job in changed if not job.gone)
            if gone:
                self._store.add_history((j.id, j.ad) for j in gone if j.id not in self._unrecorded)
                self._store.delete_jobs(job.id for job in gone)
            for write in self._writes:
                write(self._store)
            self._logs.save(logs)
        for pending in self._changed, self._unrecorded, self._events, self._writes:
            pending.clear()
        self._logs.deliver(logs)

    def _tell(self, jobs: Sequence[Job]) -> None:
        if jobs:
            for listener in self.listeners:
                listener(jobs)

    def _count(self, job: Job, change: int) -> None:
        self.totals[job.status] += change
        self.recounted[job.submitter] = None
        if not job.is_gang or job.status is JobStatus.HELD:
            self.counts[job.submitter][job.status] += change
