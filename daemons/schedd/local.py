"""Schedules and hosts the jobs that run beside the schedd: the scheduler and local universes.

They have shadows and starters as other jobs do, but no claim, and they die with the schedd.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId, JobStatus, id_of
from minicondor.jobs.usage import Usage
from minicondor.protocol import claims as messages
from minicondor.protocol.plans import LocalPlans
from minicondor.protocol.queue import Selection
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.executor import Work
from minicondor.scheduling import local
from minicondor.scheduling.autoclusters import turn
from minicondor.states import require

from ..startd.starter import Starter
from ..startd.starters import Starters
from .context import Context
from .job import Job, Location, Run
from .queue import JobQueue
from .runs import Runs

_KILL_SIGNALS = {JobStatus.REMOVED: "RemoveKillSig", JobStatus.HELD: "HoldKillSig"}


@dataclass(slots=True)
class LocalState:
    waiting: dict[JobId, Job] = field(default_factory=dict)
    running: dict[str, Job] = field(default_factory=dict)
    """By the keys of their locations."""
    starters: dict[str, Starter] = field(default_factory=dict)


class LocalScheduler:
    def __init__(self, context: Context, state: LocalState, queue: JobQueue, runs: Runs) -> None:
        self._context = context
        self._runtime = runtime = context.runtime
        self._state = state
        self._queue = queue
        self._runs = runs
        self._starters = Starters(runtime, context.config, state.starters, self)
        self._next_look = Alarm(runtime, "start local jobs", self._start_jobs)
        runtime.serve(
            {
                messages.Stage: self._stage,
                messages.Start: lambda start: self._starters.start(start.claim_id),
                messages.Pause: self._pause,
                messages.Vacate: self._vacate,
            }
        )

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            if job.traits.runs_beside_schedd and job.is_waiting:
                self._state.waiting[job.id] = job
            elif job.traits.runs_beside_schedd:
                self._state.waiting.pop(job.id, None)

    def look(self) -> None:
        """Start the jobs that may start."""
        if self._state.waiting:
            self._next_look.within(0)

    def run_ended(self, run: Run) -> None:
        key = run.nodes[0][1].key
        del self._state.running[key]
        self._starters.forget(key)
        self.look()

    def location(self, job: Job) -> Location:
        """A place for a job's next run."""
        host = local.host_ad(self._context.policy, {})
        host["StartdIpAddr"] = messages.with_alias(self._runtime.address, host.string("Machine"))
        return Location(self._runtime.name, self._runtime.token(), host)

    def plans(self) -> LocalPlans:
        return LocalPlans(self._queue.counts.local_totals(), dict(self._by_owner()))

    def check(self) -> None:
        state = self._state
        own = [job for job in self._queue.select(Selection()) if job.traits.runs_beside_schedd]
        waiting = {job.id for job in own if job.is_waiting}
        require(waiting == state.waiting.keys(), "the jobs that wait for the schedd are filed")
        require(all(job.run for job in state.running.values()), "each local job has a run")
        require(state.starters.keys() <= state.running.keys(), "each starter has a local job")

    def _by_owner(self) -> Counter[str]:
        """How many scheduler-universe jobs each owner runs."""
        running = self._state.running.values()
        return Counter(job.ad.string("Owner") for job in running if not job.traits.has_starter)

    def _start_jobs(self) -> None:
        policy, counts, by_owner = self._context.policy, self._queue.counts, self._by_owner()
        host = local.host_ad(policy, counts.local_totals())
        for universe in local.UNIVERSES:
            jobs = [job for job in self._state.waiting.values() if job.traits == universe]
            for job in sorted(jobs, key=lambda job: turn(job.ad)):
                owner = job.ad.string("Owner")
                if not local.refusal(policy, host, job.ad, by_owner[owner]):
                    if self._start(job) and not universe.has_starter:
                        by_owner[owner] += 1
                    host.update(counts.local_totals())
                elif local.is_closed(policy, host, universe):
                    break

    def _start(self, job: Job) -> bool:
        location = self.location(job)
        if started := self._runs.start([(job, location)]):
            self._state.running[location.key] = job
        return started

    # From shadows

    def _stage(self, stage: messages.Stage) -> None:
        run = self._queue.get(id_of(stage.job)).run
        self._starters.stage(Work(stage, run.nodes[0][1].slot if run else Ad()))

    def _pause(self, pause: messages.Pause) -> None:
        key = pause.claim_id
        if pause.paused:
            self._starters.suspend(key)
        else:
            self._starters.resume(key)
        self.report(key, messages.Progress(key, pause.paused, self._state.starters[key].usage))

    def _vacate(self, vacate: messages.Vacate) -> None:
        """Signal the job. It has as long as it needs, which a DAG's FINAL node relies on."""
        key = vacate.claim_id
        job, starter = self._state.running[key], self._state.starters[key]
        if signal := job.ad.get(_KILL_SIGNALS.get(job.status, "KillSig")):
            starter.work.stage.job["KillSig"] = signal
        if starter.is_suspended:
            self._starters.resume(key)
        self._starters.vacate(key, keep_output=False, fast=vacate.fast)

    # From starters

    def report(self, claim_id: str, report: object) -> None:
        self._runtime.handlers[type(report)](report)

    def job_measured(self, claim_id: str, usage: Usage) -> None:
        if self._state.running[claim_id].traits.has_starter:
            is_suspended = self._state.starters[claim_id].is_suspended
            self.report(claim_id, messages.Progress(claim_id, is_suspended, usage))
