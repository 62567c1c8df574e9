"""Late materialization: putting a cluster's jobs in the queue as its limits allow."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.jobs import factory_events as events
from minicondor.jobs import log_writer
from minicondor.jobs.actions import Action
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId
from minicondor.protocol.late_jobs import QueryFactories
from minicondor.protocol.queue import Selection
from minicondor.runtime.alarm import Alarms
from minicondor.scheduling.materialization import Bound, room
from minicondor.states import require

from ..listing import listing, tester
from .announcer import Announcer
from .context import Context
from .factory import Factory
from .job import Job
from .queue import JobQueue

_RETRY = 5.0
"""Seconds between looks at a queue that other clusters have filled."""


class Factories:
    def __init__(self, context: Context, queue: JobQueue, announcer: Announcer) -> None:
        self._context = context
        self._queue = queue
        self._announcer = announcer
        self._review: Alarms[int] = Alarms(context.runtime, "materialize", self.materialize)
        context.runtime.serve({QueryFactories: self._list})

    def review_all(self) -> None:
        for number in self._queue.factories:
            self._review.within(number, 0)

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            if factory := self._queue.factories.get(job.id[0]):
                factory.note(job)
                self._review.within(factory.number, 0)

    def materialize(self, number: int) -> None:
        """Make as many jobs as there is room for, or else end a factory that is done."""
        queue, context = self._queue, self._context
        factory = queue.factories[number]
        if not factory.unmade:
            if not factory.present:
                self._review.cancel(number)
                queue.log(factory.head, events.removed(factory.cluster))
                queue.end_factory(factory)
                queue.commit()
            return
        free = room(context.policy, factory.ad(), queue.counts.totals.total())
        if count := min(free.jobs, len(factory.unmade)):
            jobs, now = [factory.make() for _ in range(count)], int(context.runtime.now())
            for job in jobs:
                job.ad.update(EnteredCurrentStatus=now, JobMaterializeDate=now)
                queue.log(job, log_writer.submitted(job.ad, context.address))
            queue.add_late(factory, jobs)
            queue.commit()
            self._announcer.demand_changed()
        elif free.bound is Bound.PER_OWNER:
            self._review.within(number, _RETRY)

    def act(self, action: Action, selection: Selection, reason: str) -> list[JobId]:
        """Pause, resume or stop the selected factories, and list them. The caller commits."""
        changed = []
        for factory in self.select(selection):
            cluster, is_paused = factory.cluster, factory.cluster.integer("JobMaterializePaused")
            if action is Action.HOLD and not is_paused:
                cluster.update(JobMaterializePaused=1, JobMaterializePauseReason=reason)
                self._queue.log(factory.head, events.paused(reason))
            elif action is Action.RELEASE and is_paused:
                cluster["JobMaterializePaused"] = 0
                cluster.pop("JobMaterializePauseReason", None)
                self._queue.log(factory.head, events.resumed(reason))
            elif action is Action.REMOVE and factory.unmade:
                self._queue.drop_unmade(factory)
            else:
                continue
            self._changed(factory)
            changed.append(factory.head.id)
        return changed

    def edit(self, factory: Factory, changes: Ad) -> None:
        """Change a factory's own settings, or its jobs to come. The caller commits."""
        for name, value in changes.items():
            is_setting = name.lower().startswith("jobmaterialize")
            (factory.cluster if is_setting else factory.head.ad)[name] = value
        self._changed(factory)

    def select(self, selection: Selection) -> list[Factory]:
        """Those that are named as clusters, or whose own ads satisfy the constraint."""
        satisfies = tester(selection.constraint)
        return [
            factory
            for _, factory in sorted(self._queue.factories.items())
            if (not selection.ids or factory.head.id in selection.ids) and satisfies(factory.ad())
        ]

    def check(self) -> None:
        for number, factory in self._queue.factories.items():
            jobs = self._queue.select(Selection(((number, WHOLE_CLUSTER),)))
            statuses = {job.id: job.status for job in jobs}
            require(statuses == factory.present, f"factory {number} has counted its jobs")

    def _changed(self, factory: Factory) -> None:
        self._queue.save_factory(factory)
        self._review.within(factory.number, 0)

    def _list(self, query: QueryFactories) -> tuple[Ad, ...]:
        ads = (factory.ad() for factory in self.select(query.selection))
        return listing(ads, query.attributes, query.limit)
