"""What a run means for the queue: marking jobs as running, and settling them afterwards."""

from collections.abc import Callable

from minicondor.config import Config
from minicondor.jobs import log_writer
from minicondor.jobs.actions import Action
from minicondor.jobs.codes import HoldCode, JobStatus, format_id
from minicondor.jobs.endings import Ending, Exit, Failure
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.scheduling import job_policy

from . import bookkeeping
from .actions import Actions
from .announcer import Announcer
from .claims import Claimer
from .node_ad import UnexpandableError, node_ad
from .queue import JobQueue
from .reporter import Reporter
from .run_record import RunRecord, Seats
from .shadow import Node, Shadow


class Runs:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        queue: JobQueue,
        actions: Actions,
        announcer: Announcer,
        claimer: Claimer,
    ) -> None:
        self._runtime = runtime
        self._config = config
        self._queue = queue
        self._actions = actions
        self._announcer = announcer
        self._claimer = claimer

    def start(self, seats: Seats, on_end: Callable[[], None]) -> None:
        """`on_end` comes when the claims are idle again."""
        record = RunRecord(self._queue, seats)
        leader = record.leader
        if trouble := self._queue.log_trouble(leader):
            reason = f"Failed to initialize user log to {leader.log_path}: {trouble}"
            self._actions.apply([leader], Action.HOLD, reason, HoldCode.UNABLE_TO_WRITE_LOG)
            self._queue.commit()
            Alarm(self._runtime, on_end).set(0)
            return
        for job in record.gang:
            self._queue.set_status(job, JobStatus.RUNNING)
            own = [claim.slot.ad for seated, claim in seats if seated is job]
            bookkeeping.begin(job.ad, own, int(self._runtime.now()))
        slots = [claim.name for _, claim in seats]
        if leader.is_gang:
            leader.ad.update(AllRemoteHosts=",".join(slots), CurrentHosts=len(slots))
        record.save()
        self.follow(record, on_end)
        self._queue.commit()
        self._runtime.log.info("started", job=format_id(leader.id), slots=slots)

    def follow(self, record: RunRecord, on_end: Callable[[], None]) -> None:
        """See a run through, be it new or one that an earlier schedd started."""
        nodes = [Node(number, claim, job.ad) for number, (job, claim) in enumerate(record.seats)]
        reporter = Reporter(self._runtime, self._queue, record)
        shadow = Shadow(
            self._runtime, nodes, reporter, self._config.number("PARALLEL_SHUTDOWN_DELAY")
        )
        for job in record.gang:
            job.run = shadow

        async def follow() -> None:
            self._settle(record, nodes, await self._execute(record, nodes, shadow))
            on_end()

        self._runtime.spawn(follow())

    async def _execute(self, record: RunRecord, nodes: list[Node], shadow: Shadow) -> Ending:
        leader = record.leader
        try:
            for node in nodes:
                node.ad = node_ad(
                    node.ad, node.claim.slot.ad, node.number if leader.is_gang else None
                )
            needs_spool = leader.is_gang or "EVICT" in leader.ad.string("WhenToTransferOutput")
            spool = self._runtime.spool(format_id(leader.id)) if needs_spool else ""
        except (UnexpandableError, OSError) as error:
            return Ending(failure=Failure(0, 0, str(error)))
        return bookkeeping.totalled(await shadow.run(spool), [node.ending for node in nodes])

    def _settle(self, record: RunRecord, nodes: list[Node], ending: Ending) -> None:
        leader, started = record.leader, record.started
        by_policy = leader.run and leader.run.stopped_by_policy
        record.delete()
        for job in record.gang:
            job.run = None
            bookkeeping.end(job.ad, ending, int(self._runtime.now()))
            self._queue.touch(job)
        if record.deferred:
            if not by_policy:
                self._evicted(record, ending, "")
            for job, event in record.deferred:
                self._queue.log(job, event)
        elif failure := ending.failure:
            self._failed(record, nodes, ending, failure)
        elif ending.exit and not ending.cut_short:
            self._exited(record, ending, ending.exit)
        else:
            if started:
                self._evicted(record, ending, "")
            self._set_status(record, JobStatus.IDLE)
        status = leader.status.name.lower()
        story = bookkeeping.story(ending)
        self._runtime.log.info("run ended", job=format_id(leader.id), status=status, **story)
        self._actions.retire_if_done(leader)
        self._queue.commit()
        for node in nodes:
            if node.failed_claim and not node.claim.over:
                self._claimer.abandon(node.claim)
        if started:
            self._announcer.job_ran()
        if leader.is_waiting:
            (self._announcer.demand_changed if started else self._announcer.claim_refused)()

    def _failed(
        self, record: RunRecord, nodes: list[Node], ending: Ending, failure: Failure
    ) -> None:
        leader = record.leader
        for node in nodes:
            if node.ending and node.ending.failure is failure:
                self._queue.log(leader, log_writer.remote_error(node.claim.name, failure))
        if ending.exit and not ending.cut_short:
            bookkeeping.note_exit(leader.ad, ending.exit)
        self._evicted(record, ending, failure.reason)
        self._actions.apply([leader], Action.HOLD, failure.reason, failure.code, failure.subcode)

    def _exited(self, record: RunRecord, ending: Ending, exit_: Exit) -> None:
        leader = record.leader
        for job in record.gang:
            bookkeeping.exited(job.ad, exit_)
        if ruling := job_policy.hold_on_exit(leader.ad):
            self._actions.apply([leader], Action.HOLD, ruling.reason, ruling.code, ruling.subcode)
        elif reason := job_policy.reason_to_rerun(leader.ad):
            self._set_status(record, JobStatus.IDLE)
            self._evicted(record, ending, reason, rerun=True)
        else:
            self._set_status(record, JobStatus.COMPLETED)
            for job in record.gang:
                job.ad["CompletionDate"] = int(self._runtime.now())
            if leader.log_path:
                slot = record.seats[0][1].slot.ad
                self._queue.log(leader, log_writer.terminated(leader.ad, slot, ending, exit_))

    def _evicted(
        self, record: RunRecord, ending: Ending, reason: str, *, rerun: bool = False
    ) -> None:
        leader, slot = record.leader, record.seats[0][1].slot.ad
        self._queue.log(leader, log_writer.evicted(leader.ad, slot, ending, reason, rerun=rerun))

    def _set_status(self, record: RunRecord, status: JobStatus) -> None:
        for job in record.gang:
            self._queue.set_status(job, status)
