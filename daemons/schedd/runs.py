"""What a run means for the queue: marking jobs as running, and settling them afterwards."""

from collections.abc import Callable, Sequence

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.jobs import log_writer
from minicondor.jobs.codes import HoldCode, JobStatus, format_id
from minicondor.jobs.log_writer import Event
from minicondor.protocol.claims import Ending, Exit
from minicondor.protocol.queue import Action, Selection
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.scheduling import job_policy

from . import bookkeeping
from .actions import Actions
from .announcer import Announcer
from .claims import Claim, Claimer
from .node_ad import UnexpandableError, node_ad
from .queue import Job, JobQueue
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
        self._queue = queue
        self._actions = actions
        self._announcer = announcer
        self._claimer = claimer
        self._shutdown_delay = config.number("PARALLEL_SHUTDOWN_DELAY")

    def start(self, seats: Sequence[tuple[Job, Claim]], on_end: Callable[[], None]) -> None:
        """`seats` has a row for each node, in order. `on_end` comes when the claims are idle."""
        leader = seats[0][0]
        try:
            nodes = [
                Node(number, claim, node_ad(job.ad, claim.slot.ad, number if job.is_gang else None))
                for number, (job, claim) in enumerate(seats)
            ]
            needs_spool = leader.is_gang or "EVICT" in leader.ad.string("WhenToTransferOutput")
            spool = self._runtime.spool(format_id(leader.id)) if needs_spool else ""
        except (UnexpandableError, OSError) as error:
            self._actions.apply([leader], Action.HOLD, str(error))
            self._queue.commit()
            Alarm(self._runtime, on_end).set(0)
            return
        gang = self._queue.gang(leader)
        shadow = Shadow(
            self._runtime,
            nodes,
            is_gang=leader.is_gang,
            shutdown_delay=self._shutdown_delay,
            report=lambda events, is_start: self._report(gang, events, is_start),
        )
        for job in gang:
            job.run = shadow
            self._queue.set_status(job, JobStatus.RUNNING)
            own = [claim.slot.ad for seated, claim in seats if seated is job]
            bookkeeping.begin(job.ad, own, int(self._runtime.now()))
        slots = [claim.name for _, claim in seats]
        if leader.is_gang:
            leader.ad.update(AllRemoteHosts=",".join(slots), CurrentHosts=len(slots))
        self._queue.commit()
        self._runtime.log.info("started", job=format_id(leader.id), slots=slots)
        self._runtime.spawn(self._follow(gang, nodes, shadow, spool, on_end))

    def recover(self) -> None:
        """Settle the jobs that were running when the last schedd stopped: their claims are gone."""
        for job in list(self._queue.select(Selection())):
            if not job.gone and "ShadowBday" in job.ad:
                gang = self._queue.gang(job)
                for each in gang:
                    bookkeeping.end(each.ad, Ending(cut_short=True), int(self._runtime.now()))
                    self._queue.touch(each)
                event = log_writer.evicted(job.ad, None, Ending(), "The schedd was stopped")
                self._queue.log(job, event)
                self._resume(gang)
        self._queue.commit()

    def _resume(self, gang: list[Job]) -> None:
        """Do what the end of the run would have, had the schedd lived to see it."""
        ad = gang[0].ad
        if gang[0].status is JobStatus.RUNNING:
            self._set_status(gang, JobStatus.IDLE)
        elif gang[0].status is JobStatus.HELD:
            codes = ad.integer("HoldReasonCode"), ad.integer("HoldReasonSubCode")
            self._queue.log(gang[0], log_writer.held(ad.string("HoldReason"), *codes))
        elif gang[0].status is JobStatus.REMOVED:
            self._queue.log(gang[0], log_writer.aborted(ad.string("RemoveReason")))
            self._actions.retire_if_done(gang[0])

    def _report(self, gang: list[Job], events: list[Event], is_start: bool) -> None:
        if is_start:
            self._announcer.job_started()
            for job in gang:
                bookkeeping.executing(job.ad, int(self._runtime.now()))
                self._queue.touch(job)
        for event in events:
            self._queue.log(gang[0], event)
        self._queue.commit()

    async def _follow(
        self,
        gang: list[Job],
        nodes: list[Node],
        shadow: Shadow,
        spool: str,
        on_end: Callable[[], None],
    ) -> None:
        leader, slot = gang[0], nodes[0].claim.slot.ad
        ending = bookkeeping.totalled(await shadow.run(spool), [node.ending for node in nodes])
        for job in gang:
            job.run = None
            bookkeeping.end(job.ad, ending, int(self._runtime.now()))
            self._queue.touch(job)
        if shadow.deferred:
            self._queue.log(leader, log_writer.evicted(leader.ad, slot, ending, ""))
            for job, event in shadow.deferred:
                self._queue.log(job, event)
        elif ending.exit and not (ending.cut_short or ending.failure):
            self._exited(gang, slot, ending, ending.exit)
        else:
            self._interrupted(gang, slot, ending, started=shadow.started)
        self._runtime.log.info(
            "run ended",
            job=format_id(leader.id),
            status=leader.status.name.lower(),
            **bookkeeping.story(ending),
        )
        self._actions.retire_if_done(leader)
        for node in nodes:
            if node.failed_claim and not node.claim.over:
                self._claimer.give_back(node.claim, "the startd would not run the job on it")
        self._queue.commit()
        if leader.is_waiting and shadow.started:
            self._announcer.demand_changed()
        elif leader.is_waiting:
            self._announcer.claim_refused()
        on_end()

    def _exited(self, gang: list[Job], slot: Ad, ending: Ending, exit_: Exit) -> None:
        leader = gang[0]
        for job in gang:
            bookkeeping.exited(job.ad, exit_)
        if ruling := job_policy.hold_on_exit(leader.ad):
            code = HoldCode.JOB_POLICY
            self._actions.apply([leader], Action.HOLD, ruling.reason, code, ruling.subcode)
        elif reason := job_policy.reason_to_rerun(leader.ad):
            self._set_status(gang, JobStatus.IDLE)
            self._queue.log(leader, log_writer.evicted(leader.ad, slot, ending, reason, rerun=True))
        else:
            self._set_status(gang, JobStatus.COMPLETED)
            for job in gang:
                job.ad["CompletionDate"] = int(self._runtime.now())
            self._queue.log(leader, log_writer.terminated(leader.ad, slot, ending, exit_))

    def _interrupted(self, gang: list[Job], slot: Ad, ending: Ending, *, started: bool) -> None:
        leader, failure = gang[0], ending.failure
        if started or failure:
            reason = failure.reason if failure else ""
            self._queue.log(leader, log_writer.evicted(leader.ad, slot, ending, reason))
        if failure:
            self._actions.apply(
                [leader], Action.HOLD, failure.reason, failure.code, failure.subcode
            )
        else:
            self._set_status(gang, JobStatus.IDLE)

    def _set_status(self, gang: list[Job], status: JobStatus) -> None:
        for job in gang:
            self._queue.set_status(job, status)
