"""Applies jobs' periodic_* and leave_in_queue expressions. With none in the queue, it sleeps."""

from collections.abc import Sequence

from minicondor.config import Config
from minicondor.jobs.codes import HoldCode, JobId
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.scheduling import job_policy

from .actions import Actions
from .queue import Job, JobQueue


class PeriodicPolicy:
    def __init__(self, runtime: Runtime, config: Config, queue: JobQueue, actions: Actions) -> None:
        self._queue = queue
        self._actions = actions
        self._interval = config.number("PERIODIC_EXPR_INTERVAL")
        self._alarm = Alarm(runtime, self._review)
        self._watched: dict[JobId, Job] = {}

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            if not job.gone and job_policy.needs_watching(job.ad):
                self._watched[job.id] = job
            else:
                self._watched.pop(job.id, None)
        self._keep_time()

    def _keep_time(self) -> None:
        if self._watched and self._interval:
            self._alarm.within(self._interval)

    def _review(self) -> None:
        for job in self._watched.values():
            if ruling := job_policy.periodic(job.ad, job.status):
                code = HoldCode.JOB_POLICY
                self._actions.apply([job], ruling.action, ruling.reason, code, ruling.subcode)
            self._actions.retire_if_done(job)
        self._queue.commit()
        self._keep_time()
