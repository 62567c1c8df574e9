"""The jobs in memory, kept in step with the store and with their event logs.

Changes gather until `commit`, which writes the store, then the event logs, and then tells the
listener. So whoever reads an event finds the queue and the history already showing it. What a
startd would repeat to a restarted schedd can wait a moment for its write: that is `commit_soon`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from minicondor.classad import Ad, Stored
from minicondor.events.records import QueueNotSaved, StatusChanged, Submitted
from minicondor.jobs import pool_log
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId, JobStatus, format_id
from minicondor.jobs.factories import is_factory
from minicondor.jobs.log_writer import Event
from minicondor.protocol.queue import Cluster, Selection
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.database import StoreError
from minicondor.scheduling.gang_pass import starts_with_cluster
from minicondor.scheduling.job_states import TRANSITIONS
from minicondor.states import moved, require

from ..listing import tester
from .context import Context
from .counts import Counts
from .event_logs import WRITE_DELAY, EventLogs, EventLogsState, by_log
from .factory import Factory, new_factory
from .job import Job, Run
from .store import Changes, Store, StoredClaim, StoredProgress

_RETRY = 1.0


@dataclass(slots=True)
class QueueState:
    clusters: dict[int, dict[int, Job]] = field(default_factory=dict)
    factories: dict[int, Factory] = field(default_factory=dict)
    counts: Counts = field(default_factory=Counts)
    logs: EventLogsState = field(default_factory=EventLogsState)
    untold: dict[JobId, Job] = field(default_factory=dict)
    """The jobs that have changed since the listener was last told."""
    # The rest is what the next commit has to write.
    changed: dict[JobId, Job] = field(default_factory=dict)
    unrecorded: set[JobId] = field(default_factory=set)
    """The jobs that leave the queue and do not go into the history."""
    changed_factories: dict[int, Factory] = field(default_factory=dict)
    dropped: list[JobId] = field(default_factory=list)
    """Factories that have ended, and the jobs that they will not make."""
    moves: list[tuple[JobStatus, JobId]] = field(default_factory=list)
    events: list[tuple[str, str]] = field(default_factory=list)
    runs: dict[JobId, Sequence[StoredClaim] | None] = field(default_factory=dict)
    progress: dict[JobId, StoredProgress] = field(default_factory=dict)
    unsaved: str = ""
    """Why the last commit did not reach the disk, if it did not."""

    @property
    def has_changes(self) -> bool:
        of_factories = self.changed_factories or self.dropped
        return bool(self.changed or self.events or self.runs or self.progress or of_factories)


class JobQueue:
    def __init__(
        self,
        context: Context,
        state: QueueState,
        store: Store,
        listener: Callable[[Sequence[Job]], None],
    ) -> None:
        """`listener` is told of the jobs that each commit has added or changed."""
        self._context = context
        self._runtime = context.runtime
        self._state = state
        self._store = store
        self._listener = listener
        self._logs = EventLogs(context, store, state.logs)
        self._next_commit = Alarm(self._runtime, "commit", self.commit)
        self.counts = state.counts
        self.factories = state.factories

    def load(self) -> list[Job]:
        """Read the stored jobs. The caller tells the listener, once it has resumed their runs."""
        self._logs.load()
        jobs = []
        for (cluster, proc), ad in self._store.jobs():
            if proc == WHOLE_CLUSTER:
                self.factories[cluster] = Factory(Job((cluster, proc), ad), ad.parent or Ad())
            elif (factory := self.factories.get(cluster)) and proc >= factory.next_proc:
                factory.unmade.append(ad)
            else:
                jobs.append(Job((cluster, proc), ad))
        self._enter(jobs)
        return jobs

    def save_all(self) -> None:
        """Write every job and run, for a schedd that has another's state and not its disk."""
        jobs = list(self.select(Selection()))
        shared = {job.id[0]: job.ad.parent or Ad() for job in jobs}
        shared |= {number: factory.cluster for number, factory in self.factories.items()}
        late = [row for factory in self.factories.values() for row in factory.rows()]
        own = [(job.id, job.ad) for job in jobs]
        self._store.write(Changes(list(shared.items()), late + own))
        for job in jobs:
            if job.run and job is job.run.leader:
                self.save_run(job.run)
                self.save_progress(job.run)
        self._write(durable=False)

    def add(self, clusters: Sequence[Cluster], first_event: Callable[[Job], Event | None]) -> None:
        """Raises StoreError, and then nothing is added."""
        factories = {each.number: new_factory(each) for each in clusters if is_factory(each.ad)}
        jobs = [
            Job((cluster.number, proc), ad)
            for cluster in clusters
            if cluster.number not in factories
            for proc, ad in enumerate(cluster.procs)
        ]
        logs = by_log(
            entry
            for job in (*jobs, *(factory.head for factory in factories.values()))
            if self.is_logged(job) and (event := first_event(job))
            for entry in self._entries(job, event)
        )
        shared = [(cluster.number, cluster.ad) for cluster in clusters]
        own = [(job.id, job.ad) for job in jobs]
        own += (row for factory in factories.values() for row in factory.rows())
        self._logs.store(Changes(shared, own, events=logs), durable=True)
        self.factories.update(factories)
        self._welcome(jobs)
        self._listener(jobs)

    def add_late(self, factory: Factory, jobs: list[Job]) -> None:
        """Add jobs that a factory has made. The caller commits."""
        self._welcome(jobs)
        self.save_factory(factory)
        for job in jobs:
            self.touch(job)

    def save_factory(self, factory: Factory) -> None:
        self._state.changed_factories[factory.number] = factory

    def drop_unmade(self, factory: Factory) -> None:
        self._state.dropped += (job_id for job_id, _ in factory.rows()[1:])
        factory.unmade.clear()

    def end_factory(self, factory: Factory) -> None:
        del self.factories[factory.number]
        self._state.dropped.append(factory.head.id)

    def get(self, job_id: JobId) -> Job:
        return self._state.clusters[job_id[0]][job_id[1]]

    def select(self, selection: Selection) -> Iterator[Job]:
        jobs: Iterable[Job]
        if selection.ids:
            named = {job.id: job for job_id in selection.ids for job in self._named(job_id)}
            jobs = (named[job_id] for job_id in sorted(named))
        else:
            clusters = sorted(self._state.clusters.items())
            jobs = (job for _, procs in clusters for job in procs.values())
        if selection.constraint is None:
            return iter(jobs)
        satisfies = tester(selection.constraint)
        return (job for job in jobs if satisfies(job.ad))

    def gang(self, job: Job) -> list[Job]:
        """The procs that start, stop and end with this one. The first speaks for them."""
        if starts_with_cluster(self._context.policy, job.traits):
            return self._named((job.id[0], WHOLE_CLUSTER))
        return [job]

    def set_status(self, job: Job, status: JobStatus) -> None:
        before, after = job.status, moved(TRANSITIONS, job.status, status)
        self.counts.count(job, -1)
        job.status, now = after, int(self._runtime.now())
        job.ad.update(LastJobStatus=int(before), JobStatus=int(after), EnteredCurrentStatus=now)
        self.counts.count(job, +1)
        self._state.moves.append((status, job.id))
        self.touch(job)

    def edit(self, job: Job, changes: Ad) -> None:
        self.counts.count(job, -1)
        job.ad.update(changes)
        job.note_edit()
        self.counts.count(job, +1)
        self.touch(job)

    def note(self, job_id: JobId, **facts: Stored) -> None:
        """Set attributes that are not worth a write of their own, if the job is still there."""
        if job := self._state.clusters.get(job_id[0], {}).get(job_id[1]):
            job.ad.update(facts)

    def touch(self, job: Job) -> None:
        """Have the next commit write a job whose ad has changed."""
        self._state.changed[job.id] = self._state.untold[job.id] = job

    def save_run(self, run: Run) -> None:
        self._state.runs[run.leader.id] = run.claims

    def save_progress(self, run: Run) -> None:
        deferred = [(job.id[1], event) for job, event in run.deferred]
        self._state.progress[run.leader.id] = StoredProgress(run.logged_nodes, deferred)

    def delete_run(self, run: Run) -> None:
        self._state.runs[run.leader.id] = None
        self._state.progress.pop(run.leader.id, None)

    def retire(self, job: Job, *, record: bool) -> None:
        """Take a job out of the queue and, with `record`, into the history."""
        procs = self._state.clusters[job.id[0]]
        del procs[job.id[1]]
        if not procs:
            del self._state.clusters[job.id[0]]
        self.counts.count(job, -1)
        job.gone = True
        self.touch(job)
        if not record:
            self._state.unrecorded.add(job.id)

    def unsaved_history(self) -> list[tuple[JobId, Ad]]:
        """The jobs that have left the queue, and that the next commit puts into the history."""
        state = self._state
        left = (job for job in state.changed.values() if job.gone)
        return [(job.id, job.ad) for job in left if job.id not in state.unrecorded]

    def log(self, job: Job, event: Event) -> None:
        self._state.events += self._entries(job, event)

    def is_logged(self, job: Job) -> bool:
        return job.is_logged or bool(self._context.policy.pool_log)

    def _entries(self, job: Job, event: Event) -> list[tuple[str, str]]:
        now = self._runtime.now()
        entries = job.entries(event, now) if job.is_logged else []
        if path := self._context.policy.pool_log:
            attributes = self._context.config.names("EVENT_LOG_JOB_AD_INFORMATION_ATTRS")
            entries.append((path, pool_log.entry(event, job.ad, now, attributes)))
        return entries

    def append(self, path: str, text: str) -> None:
        """Have the next commit add text to a file, exactly once, as it does an event."""
        self._state.events.append((path, text))

    def give_up_log(self, job: Job) -> None:
        """Write no more of what has been logged for a job whose log is being deleted."""
        self._state.events = [each for each in self._state.events if each[0] != job.log_path]

    def log_trouble(self, job: Job) -> str | None:
        """Why a job's event log cannot be written, if it cannot."""
        return self._logs.trouble(job.log_path) if self._state.logs.troubles else None

    def commit(self, *, durable: bool = False) -> None:
        """If the disk refuses, the changes stand in memory and are written as soon as it allows."""
        state = self._state
        try:
            if state.has_changes:
                self._write(durable=durable)
            state.unsaved = ""
            self._next_commit.cancel()
        except StoreError as error:
            if not state.unsaved:
                self._runtime.emit(QueueNotSaved(str(error)))
            state.unsaved = str(error)
            self._next_commit.within(_RETRY)
        self._tell_of_changes()

    def commit_soon(self) -> None:
        """Tell of the changes now, and leave their writing to the next commit."""
        self._next_commit.within(WRITE_DELAY)
        self._tell_of_changes()

    def _tell_of_changes(self) -> None:
        state = self._state
        if state.moves:
            for status, moves in groupby(state.moves, key=lambda move: move[0]):
                self._runtime.emit(StatusChanged([job_id for _, job_id in moves], status))
            state.moves.clear()
        if state.untold:
            jobs, state.untold = list(state.untold.values()), {}
            self._listener(jobs)

    def require_saved(self) -> None:
        """Raises StoreError if the last commit has not reached the disk."""
        if self._state.unsaved:
            raise StoreError(
                f"{self._state.unsaved}. The change is in force and will be saved once that is "
                "mended, but it is lost if the schedd stops first"
            )

    def check(self) -> None:
        state, recounted = self._state, Counts()
        for job in self.select(Selection()):
            recounted.count(job, +1)
            if job.status is JobStatus.RUNNING:
                require(job.run, f"job {format_id(job.id)}, which is running, has a run")
        require(self.counts.totals == recounted.totals, "the totals are those of the queue")
        require(self.counts.by_submitter == recounted.by_submitter, "submitters' counts are right")
        require(self.counts.beside_schedd == recounted.beside_schedd, "local jobs are counted")
        require(not state.untold, "every change has been committed")
        require(self._next_commit.due is not None or not state.has_changes, "no write is forgotten")

    def _welcome(self, jobs: list[Job]) -> None:
        for submitter, theirs in groupby(jobs, key=lambda job: job.submitter):
            self._runtime.emit(Submitted([job.id for job in theirs], submitter))
        if held := [job.id for job in jobs if job.status is JobStatus.HELD]:
            self._runtime.emit(StatusChanged(held, JobStatus.HELD))
        self._enter(jobs)

    def _enter(self, jobs: list[Job]) -> None:
        for job in jobs:
            self._state.clusters.setdefault(job.id[0], {})[job.id[1]] = job
            self.counts.count(job, +1)

    def _named(self, job_id: JobId) -> list[Job]:
        procs = self._state.clusters.get(job_id[0], {})
        if job_id[1] == WHOLE_CLUSTER:
            return list(procs.values())
        return [procs[job_id[1]]] if job_id[1] in procs else []

    def _write(self, *, durable: bool) -> None:
        state = self._state
        changed, factories = state.changed.values(), state.changed_factories.values()
        shared = [(factory.number, factory.cluster) for factory in factories]
        jobs = [(factory.head.id, factory.head.ad) for factory in factories]
        jobs += ((job.id, job.ad) for job in changed if not job.gone)
        gone = [*state.dropped, *(job.id for job in changed if job.gone)]
        history = self.unsaved_history()
        logs = by_log(state.events) if state.events else {}
        changes = Changes(shared, jobs, history, gone, state.runs, state.progress, logs)
        self._logs.store(changes, durable=durable)
        state.changed, state.events, state.runs, state.progress = {}, [], {}, {}
        state.unrecorded.clear()
        state.changed_factories.clear()
        state.dropped.clear()
