"""Takes in a submission: all of its clusters, on disk before it is acknowledged, or none."""

from dataclasses import dataclass

from minicondor.jobs import factory_events, log_writer
from minicondor.jobs.codes import WHOLE_CLUSTER
from minicondor.protocol.message import Refused
from minicondor.protocol.queue import NewCluster, Submit
from minicondor.scheduling.admission import NotAdmitted, admit

from .announcer import Announcer
from .context import Context
from .factories import Factories
from .job import Job
from .queue import JobQueue
from .spool import Spool
from .store import Store

_MOST_WARNINGS = 10


@dataclass(slots=True)
class IntakeState:
    last_reserved: int
    last_used: int
    """No cluster with a higher number has been submitted."""


class Intake:
    def __init__(
        self,
        context: Context,
        state: IntakeState,
        store: Store,
        queue: JobQueue,
        announcer: Announcer,
        factories: Factories,
        spool: Spool,
    ) -> None:
        self._context = context
        self._state = state
        self._store = store
        self._queue = queue
        self._announcer = announcer
        self._factories = factories
        self._spool = spool
        context.runtime.serve({NewCluster: self._new_cluster, Submit: self._submit})

    def _new_cluster(self, request: NewCluster) -> int:
        first = self._context.config.integer("SCHEDD_CLUSTER_INITIAL_VALUE")
        number = max(self._state.last_reserved + 1, first)
        last = number + request.count - 1
        self._store.set_last_cluster(last)
        self._state.last_reserved = last
        return number

    def _submit(self, request: Submit) -> tuple[str, ...]:
        state, numbers = self._state, [cluster.number for cluster in request.clusters]
        for number in numbers:
            if not 0 < number <= state.last_reserved:
                raise Refused(f"cluster {number} was not reserved; nothing was queued")
            # A number is given out once, so this is a tool that missed its answer in a crash.
            if number <= state.last_used and self._store.has_seen(number):
                return ()
        queued, now = self._queue.counts.totals.total(), self._context.runtime.now()
        warnings: list[str] = []
        admitted = admit(self._context.policy, request.clusters, queued, now, warnings.append)
        if isinstance(admitted, NotAdmitted):
            raise Refused(admitted.text)
        self._spool.make_room(admitted)
        self._queue.add(admitted, self._first_event)
        for number in numbers:
            if number in self._queue.factories:
                self._factories.materialize(number)
        state.last_used = max([state.last_used, *numbers])
        self._announcer.demand_changed()
        return tuple(dict.fromkeys(warnings))[:_MOST_WARNINGS]

    def _first_event(self, job: Job) -> log_writer.Event | None:
        if job.id[1] and job.traits.procs_are_one_job:
            return None
        if job.id[1] == WHOLE_CLUSTER:
            return factory_events.submitted(job.ad, self._context.address)
        return log_writer.submitted(job.ad, self._context.address)
