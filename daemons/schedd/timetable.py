"""Keeps the DeferralTime of each idle `cron_*` job at the next time that it can still make."""

from collections.abc import Sequence

from minicondor.errors import UserError
from minicondor.jobs import cron
from minicondor.jobs.actions import Action
from minicondor.jobs.codes import HoldCode, JobId
from minicondor.jobs.deferral import deferral_of
from minicondor.runtime.alarm import Alarms
from minicondor.runtime.interface import Runtime

from .actions import Actions
from .job import Job
from .queue import JobQueue


class Timetable:
    """The time follows from the job's ad and the clock, so it is saved only with other changes."""

    def __init__(self, runtime: Runtime, queue: JobQueue, actions: Actions) -> None:
        self._runtime = runtime
        self._queue = queue
        self._actions = actions
        self._review: Alarms[JobId] = Alarms(runtime, "cron job", self._time_is_missed)

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        """Call this before the jobs are filed for matching."""
        for job in jobs:
            if job.has_schedule and job.is_waiting:
                try:
                    self._set_time(job)
                except UserError:
                    self._review.set(job.id, 0)
            else:
                self._review.cancel(job.id)

    def _set_time(self, job: Job) -> None:
        now, deferral = self._runtime.now(), deferral_of(job.ad)
        last_run = job.ad.integer("JobCurrentStartExecutingDate")
        if deferral is None or now >= deferral.last_start or last_run >= deferral.start:
            job.ad["DeferralTime"] = cron.next_time(job.ad, now)
        last_start = job.ad.integer("DeferralTime") + job.ad.integer("DeferralWindow")
        self._review.set(job.id, max(last_start - now, 1))

    def _time_is_missed(self, job_id: JobId) -> None:
        job = self._queue.get(job_id)
        try:
            self._set_time(job)
        except UserError as error:
            reason = f"Invalid cron schedule parameters: {error}"
            self._actions.apply([job], Action.HOLD, reason, HoldCode.INVALID_CRON_SETTINGS)
        self._queue.touch(job)
        self._queue.commit()
