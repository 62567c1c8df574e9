"""What a run means for the queue: marking jobs as running, and settling them afterwards."""

from collections.abc import Sequence

from minicondor.events.records import NotStarted, RunBegan, RunEnded
from minicondor.jobs import log_writer
from minicondor.jobs.actions import Action
from minicondor.jobs.codes import HoldCode, JobStatus
from minicondor.jobs.endings import Ending, Exit, Failure
from minicondor.jobs.epochs import epoch_text
from minicondor.jobs.on_evict import NAMES
from minicondor.sandbox.dataflow import is_up_to_date
from minicondor.scheduling import job_policy, on_evict

from . import bookkeeping
from .actions import Actions
from .announcer import Announcer
from .context import Context
from .job import Job, Location, Run
from .queue import JobQueue
from .shadows import Shadows, new_run
from .store import StoredClaim


class Runs:
    def __init__(
        self,
        context: Context,
        queue: JobQueue,
        shadows: Shadows,
        actions: Actions,
        announcer: Announcer,
    ) -> None:
        self._context = context
        self._runtime = context.runtime
        self._queue = queue
        self._shadows = shadows
        self._actions = actions
        self._announcer = announcer

    def start(
        self,
        nodes: list[tuple[Job, Location]],
        claims: Sequence[StoredClaim] = (),
        *,
        follows: bool = False,
    ) -> bool:
        """Start a run, or else hold the job and return False.

        One that `follows` another on its claim takes over that one's shadow, and so waits no turn.
        """
        run = new_run(self._queue.gang(nodes[0][0]), nodes, claims)
        leader = run.leader
        if trouble := self._queue.log_trouble(leader):
            reason = f"Failed to initialize user log to {leader.log_path}: {trouble}"
            self._actions.apply([leader], Action.HOLD, reason, HoldCode.UNABLE_TO_WRITE_LOG)
            self._queue.commit()
            return False
        claimed = nodes if claims else []
        for job in run.procs:
            self._queue.set_status(job, JobStatus.RUNNING)
            own = [location.slot for owner, location in claimed if owner is job]
            bookkeeping.begin(job.ad, own, int(self._runtime.now()))
            if own:
                bookkeeping.note_machine(job.ad, own[0], self._context.policy)
            job.run = run
        if leader.is_serial and leader.ad.boolean("SkipIfDataflow"):
            leader.ad["DataflowJobSkipped"] = is_up_to_date(leader.ad, self._runtime.modified)
            if leader.ad["DataflowJobSkipped"]:
                self._queue.log(leader, log_writer.skipped())
        slots = [location.slot.string("Name") for _, location in claimed]
        if leader.is_gang:
            leader.ad.update(AllRemoteHosts=",".join(slots), CurrentHosts=len(slots))
        self._queue.save_run(run)
        self._queue.commit()
        self._runtime.emit(RunBegan(leader.id, slots))
        self._shadows.begin(run, waits_turn=bool(claims) and not follows)
        return True

    def settle(self, run: Run, ending: Ending) -> None:
        """Decide what becomes of a job whose run is over.

        A serial job's end is written with the start of the next job on its claim, if there is one.
        """
        leader, started = run.leader, run.has_started
        self._queue.delete_run(run)
        for job in run.procs:
            job.run = None
            bookkeeping.end(job.ad, ending, int(self._runtime.now()))
            self._queue.touch(job)
        if (path := self._context.policy.epoch_history) and run.claims:
            epoch = bookkeeping.as_run_ended(leader.ad, ending)
            self._queue.append(path, epoch_text(epoch, int(self._runtime.now())))
        if run.deferred:
            if not run.stopped_by_policy:
                self._evicted(run, ending, "")
            for job, event in run.deferred:
                self._queue.log(job, event)
        elif failure := ending.failure:
            self._failed(run, ending, failure)
        elif ending.exit and not ending.cut_short:
            self._exited(run, ending, ending.exit)
        else:
            if started:
                self._evicted(run, ending, "")
            else:
                self._runtime.emit(NotStarted([job.id for job in run.procs]))
            self._set_status(run, JobStatus.IDLE)
        self._runtime.emit(_ended(leader, ending))
        self._actions.retire_if_done(leader)
        if leader.is_serial:
            self._queue.commit_soon()
        else:
            self._queue.commit()
        self._announce_end(leader, started)

    def _announce_end(self, leader: Job, started: bool) -> None:
        if started:
            self._announcer.job_ran()
        if leader.is_waiting and started:
            self._announcer.job_requeued()
        elif leader.is_waiting:
            self._announcer.try_again()

    def _failed(self, run: Run, ending: Ending, failure: Failure) -> None:
        leader = run.leader
        has_starter = leader.traits.has_starter
        for node, own in run.shadow.endings.items():
            if has_starter and own.failure is failure:
                slot = run.nodes[node][1].slot.string("Name")
                self._queue.log(leader, log_writer.remote_error(slot, failure))
        if ending.exit and not ending.cut_short:
            bookkeeping.note_exit(leader.ad, ending.exit)
        if has_starter:
            self._evicted(run, ending, failure.reason)
        if NAMES in leader.ad and self._retried(run, failure):
            return
        self._actions.apply([leader], Action.HOLD, failure.reason, failure.code, failure.subcode)

    def _retried(self, run: Run, failure: Failure) -> bool:
        """Make a job idle with a larger request, if it has asked for that in place of this hold."""
        config = self._context.config
        if not (changes := on_evict.changes_for_retry(run.leader.ad, failure, config)):
            return False
        for job in run.procs:
            self._queue.edit(job, changes)
        self._set_status(run, JobStatus.IDLE)
        return True

    def _exited(self, run: Run, ending: Ending, exit_: Exit) -> None:
        leader = run.leader
        for job in run.procs:
            bookkeeping.exited(job.ad, exit_)
        if ruling := job_policy.hold_on_exit(leader.ad):
            self._actions.apply([leader], Action.HOLD, ruling.reason, ruling.code, ruling.subcode)
        elif reason := job_policy.reason_to_rerun(leader.ad):
            self._set_status(run, JobStatus.IDLE)
            self._evicted(run, ending, reason, rerun=True)
        else:
            self._set_status(run, JobStatus.COMPLETED)
            for job in run.procs:
                job.ad["CompletionDate"] = int(self._runtime.now())
            if self._queue.is_logged(leader):
                slot = run.nodes[0][1].slot
                self._queue.log(leader, log_writer.terminated(leader.ad, slot, ending, exit_))

    def _evicted(self, run: Run, ending: Ending, reason: str, *, rerun: bool = False) -> None:
        leader, slot = run.leader, run.nodes[0][1].slot
        self._queue.log(leader, log_writer.evicted(leader.ad, slot, ending, reason, rerun=rerun))

    def _set_status(self, run: Run, status: JobStatus) -> None:
        for job in run.procs:
            self._queue.set_status(job, status)


def _ended(job: Job, ending: Ending) -> RunEnded:
    reason = (ending.failure.reason if ending.failure else ending.note) or None
    if ending.exit is None or ending.cut_short:
        return RunEnded(job.id, job.status, reason=reason)
    if ending.exit.by_signal:
        return RunEnded(job.id, job.status, signal=ending.exit.code, reason=reason)
    return RunEnded(job.id, job.status, exit_code=ending.exit.code, reason=reason)
