"""Holding, releasing, vacating, suspending and removing jobs.

What is done to one proc of a gang is done to all. The status changes at once. If the job is
running, its event is logged, and a removed job leaves the queue, only when its processes are gone.
"""

from minicondor.classad import ParseError, is_true, parse
from minicondor.events.records import Acted
from minicondor.jobs import log_writer
from minicondor.jobs.actions import Action, Outcome
from minicondor.jobs.codes import SUSPENDED, HoldCode, JobId, JobStatus, format_id
from minicondor.jobs.endings import Failure
from minicondor.jobs.holds import begin_hold, end_hold
from minicondor.jobs.log_writer import Event
from minicondor.protocol.message import Refused
from minicondor.protocol.queue import Act, Selection
from minicondor.runtime.interface import Runtime
from minicondor.sandbox.spooling import is_spooled
from minicondor.scheduling.job_states import outcome

from .announcer import Announcer
from .factories import Factories
from .job import Job
from .queue import JobQueue
from .shadows import Shadows
from .spool import awaits_inputs

_DEPENDANTS = "OtherJobRemoveRequirements"


class Actions:
    def __init__(
        self,
        runtime: Runtime,
        queue: JobQueue,
        shadows: Shadows,
        announcer: Announcer,
        factories: Factories,
    ) -> None:
        self._runtime = runtime
        self._queue = queue
        self._shadows = shadows
        self._announcer = announcer
        self._factories = factories
        runtime.serve({Act: self._act})

    def _act(self, request: Act) -> tuple[tuple[JobId, Outcome], ...]:
        selected = self._queue.select(request.selection)
        code = HoldCode.USER_REQUEST
        outcomes = [(job, _outcome(request.action, job, code)) for job in selected]
        factories = self._factories.act(request.action, request.selection, request.reason)
        if done := [job for job, result in outcomes if result is Outcome.DONE]:
            self.apply(done, request.action, request.reason, code, request.subcode)
        self._queue.commit(durable=True)
        if outcomes or factories:
            self._queue.require_saved()
        rows = [(job.id, result) for job, result in outcomes]
        if not done:  # A factory gets a row only so that the tool does not report a failure.
            rows += [(factory, Outcome.DONE) for factory in factories]
        return tuple(rows)

    def apply(
        self, jobs: list[Job], action: Action, reason: str, code: int = 0, subcode: int = 0
    ) -> None:
        """Act on the jobs whose status allows it. The caller commits."""
        self._apply_to_each(jobs, action, reason, code, subcode)
        if action is Action.REMOVE:
            self._remove_dependants(jobs)

    def _remove_dependants(self, removed: list[Job]) -> None:
        """Follow OtherJobRemoveRequirements, by which a DAG takes its nodes with it."""
        leaders = [job for job in removed if _DEPENDANTS in job.ad]
        while leaders:
            leader = leaders.pop()
            text = leader.ad.string(_DEPENDANTS)
            try:
                selection = Selection(constraint=parse(text, old=True))
                selected = list(self._queue.select(selection))
                self._factories.act(Action.REMOVE, selection, "")
            except (ParseError, Refused):  # It is no expression, or too costly a one.
                continue
            jobs = [job for job in selected if _outcome(Action.REMOVE, job, 0) is Outcome.DONE]
            reason = (
                f"removed because <{_DEPENDANTS} = {text}> fired "
                f"when job ({format_id(leader.id)}) was removed"
            )
            if jobs:
                self._apply_to_each(jobs, Action.REMOVE, reason, 0, 0)
            leaders += [job for job in jobs if _DEPENDANTS in job.ad]

    def _apply_to_each(
        self, jobs: list[Job], action: Action, reason: str, code: int, subcode: int
    ) -> None:
        self._runtime.emit(Acted(action, [job.id for job in jobs], reason))
        for job in jobs:
            self._apply(job, action, reason, code, subcode)

    def _apply(self, job: Job, action: Action, reason: str, code: int, subcode: int) -> None:
        if job.gone or _outcome(action, job, code) is not Outcome.DONE:
            return
        gang = [
            each for each in self._queue.gang(job) if _outcome(action, each, code) is Outcome.DONE
        ]
        match action:
            case Action.HOLD:
                self._hold(gang, Failure(int(code), subcode, reason))
            case Action.RELEASE:
                self._release(gang, reason)
            case Action.REMOVE:
                self._remove(gang, reason)
            case Action.FORCE_REMOVE:
                gang[0].ad["RemoveReason"] = reason
                self._force_out(gang)
            case Action.VACATE | Action.VACATE_FAST if job.run:
                self._shadows.stop(job.run, [], fast=action is Action.VACATE_FAST)
            case Action.SUSPEND | Action.CONTINUE if job.run:
                self._shadows.pause(job.run, action is Action.SUSPEND)

    def retire_if_done(self, job: Job) -> None:
        """Move a gang that has ended to the history, unless it asks to be left in the queue."""
        if job.has_ended and not (job.gone or is_true(job.ad.eval("LeaveJobInQueue"))):
            self._retire(self._queue.gang(job))

    def _hold(self, gang: list[Job], why: Failure) -> None:
        for job in gang:
            if job.status is JobStatus.HELD:
                self._queue.touch(job)
            else:
                self._queue.set_status(job, JobStatus.HELD)
            begin_hold(job.ad, why)
        self._conclude([(gang[0], log_writer.held(why.reason, why.code, why.subcode))])

    def _release(self, gang: list[Job], reason: str) -> None:
        for job in gang:
            self._queue.set_status(job, JobStatus.IDLE)
            end_hold(job.ad)
            job.ad["ReleaseReason"] = reason
        self._conclude([(job, log_writer.released(reason)) for job in gang])
        self._announcer.demand_changed()

    def _remove(self, gang: list[Job], reason: str) -> None:
        for job in gang:
            if job.status is JobStatus.HELD:
                end_hold(job.ad)
            self._queue.set_status(job, JobStatus.REMOVED)
            job.ad["RemoveReason"] = reason
        self._conclude([(gang[0], log_writer.aborted(reason))])
        self.retire_if_done(gang[0])

    def _force_out(self, gang: list[Job]) -> None:
        gang[0].ad["LeaveJobInQueue"] = False
        if run := gang[0].run:
            self._shadows.stop(run, [], fast=True)
        self.retire_if_done(gang[0])

    def _conclude(self, events: list[tuple[Job, Event]]) -> None:
        """Log these events, or else stop the run that they have to wait for."""
        if run := events[0][0].run:
            self._shadows.stop(run, events)
        else:
            for job, event in events:
                self._queue.log(job, event)

    def _retire(self, gang: list[Job]) -> None:
        for job in gang:
            self._queue.retire(job, record=job is gang[0])
            if spooled := is_spooled(job.ad):
                self._queue.give_up_log(job)
            if spooled or (job is gang[0] and job.ad.integer("JobRunCount")):
                self._runtime.discard_spool(format_id(job.id))


def _outcome(action: Action, job: Job, code: int) -> Outcome:
    if action in (Action.HOLD, Action.RELEASE) and awaits_inputs(job.ad):
        return Outcome.ALREADY_DONE if action is Action.HOLD else Outcome.WRONG_STATUS
    if action is Action.HOLD and job.status is JobStatus.HELD:
        # A user's hold replaces any other, so that policy which would release the job does not.
        held_by_user = job.ad.integer("HoldReasonCode") == HoldCode.USER_REQUEST
        replaces = code == HoldCode.USER_REQUEST and not held_by_user
        return Outcome.DONE if replaces else Outcome.ALREADY_DONE
    suspended = job.run is not None and (
        job.run.shadow.paused or job.ad.get("JobStatus") == SUSPENDED
    )
    return outcome(action, job.status, suspended=suspended)
