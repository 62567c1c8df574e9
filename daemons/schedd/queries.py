"""Answering questions about the queue and the history."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from minicondor.classad import Ad
from minicondor.classad.rows import Rows
from minicondor.jobs.codes import SUSPENDED, JobId, JobStatus
from minicondor.protocol.claims import Member
from minicondor.protocol.inside import FindNode
from minicondor.protocol.message import Refused
from minicondor.protocol.queue import QueryHistory, QueryQueue, QueueListing, Selection

from ..listing import first, scan_history
from .context import Context
from .job import Job
from .queue import JobQueue
from .store import Store


class Queries:
    def __init__(self, context: Context, suspended: set[JobId], store: Store, queue: JobQueue):
        """`suspended` is its state: the running jobs whose ads show them as suspended."""
        self._context = context
        self._runtime = context.runtime
        self._suspended = suspended
        self._store = store
        self._queue = queue
        self._runtime.serve(
            {
                QueryQueue: self._list_queue,
                QueryHistory: self._list_history,
                FindNode: self._find_node,
            }
        )

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            if job.run and job.ad["JobStatus"] == SUSPENDED:
                self._suspended.add(job.id)
            else:
                self._suspended.discard(job.id)

    def _list_queue(self, query: QueryQueue) -> QueueListing:
        selected = (job.ad for job in self._queue.select(query.selection))
        timed = query.attributes is None or "servertime" in map(str.lower, query.attributes)
        extra = {"ServerTime": int(self._runtime.now())} if timed else {}
        ads = Rows.of(first(selected, query.limit), query.attributes, extra)
        totals = Counter(
            {int(status): count for status, count in self._queue.counts.totals.items()}
        )
        if stopped := len(self._suspended):
            totals.update({JobStatus.RUNNING.value: -stopped, SUSPENDED: stopped})
        name, address = self._context.policy.name, self._runtime.address
        beside = self._queue.counts.beside_schedd.items()
        dagmen = [(int(status), n) for (traits, status), n in beside if not traits.has_starter]
        return QueueListing(name, address, ads, tuple(totals.items()), tuple(dagmen))

    def _list_history(self, query: QueryHistory) -> tuple[Ad, ...]:
        # A scan that stops has to see every job on its way, and not only the clusters named.
        is_scan = query.scan_limit is not None or query.stop is not None
        jobs = self._store.history(set() if is_scan else {job[0] for job in query.selection.ids})
        return scan_history(chain(reversed(self._queue.unsaved_history()), jobs), query)

    def _find_node(self, query: FindNode) -> Member | None:
        job = next(self._queue.select(Selection((query.job,))), None)
        if not (job and job.run and job.run.has_started):
            return None
        places = [place for owner, place in job.run.nodes if owner is job]
        if not 0 <= query.node < len(places):
            raise Refused(f"the job has no node {query.node}: its last is {len(places) - 1}")
        daemon, key, slot = places[query.node]
        return Member(daemon, key, slot.integer("Cpus"))
