"""Applies periodic_*, SYSTEM_PERIODIC_* and leave_in_queue. With none to apply, it sleeps."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from minicondor.jobs.codes import JobId, JobStatus
from minicondor.protocol.queue import Selection
from minicondor.runtime.alarm import Alarm
from minicondor.scheduling import job_policy

from .actions import Actions
from .context import Context
from .job import Job
from .queue import JobQueue

_SLICE = 0.02
"""After this many seconds a review rests for as long as it has worked, and the schedd answers."""


@dataclass(slots=True)
class PeriodicState:
    watched: dict[JobId, Job] = field(default_factory=dict)
    """The jobs that have a policy of their own, or that have ended and are left in the queue."""
    unreviewed: deque[Job] = field(default_factory=deque)
    """Those that the review in progress has yet to reach."""


class PeriodicPolicy:
    def __init__(
        self, context: Context, state: PeriodicState, queue: JobQueue, actions: Actions
    ) -> None:
        self._runtime = context.runtime
        self._config = context.config
        self._queue = queue
        self._actions = actions
        self._alarm = Alarm(self._runtime, "periodic policy", self._review)
        self._watched = state.watched
        self._unreviewed = state.unreviewed

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            if not job.gone and (job.has_policy or job.has_ended):
                self._watched[job.id] = job
            else:
                self._watched.pop(job.id, None)
        self.plan_review()

    def plan_review(self) -> None:
        if self._unreviewed or not (self._watched or job_policy.has_system_policy(self._config)):
            return
        if interval := self._config.number("PERIODIC_EXPR_INTERVAL"):
            self._alarm.within(interval)

    def _review(self) -> None:
        jobs, began = self._unreviewed, self._runtime.now()
        if not jobs:
            everyone = job_policy.has_system_policy(self._config)
            jobs += self._queue.select(Selection()) if everyone else self._watched.values()
        while jobs and self._runtime.now() - began < _SLICE:
            job = jobs.popleft()
            if not job.gone and (ruling := job_policy.periodic(job.ad, job.status, self._config)):
                if job.run and job.status is JobStatus.RUNNING:
                    job.run.stopped_by_policy = True
                self._actions.apply(
                    [job], ruling.action, ruling.reason, ruling.code, ruling.subcode
                )
            self._actions.retire_if_done(job)
        self._queue.commit()
        if jobs:
            self._alarm.set(self._runtime.now() - began)
        self.plan_review()
