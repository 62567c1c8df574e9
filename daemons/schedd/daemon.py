"""Puts the schedd's parts together, and passes on what one of them has to tell another."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from minicondor.events.records import Reconnecting
from minicondor.jobs.codes import JobId
from minicondor.jobs.endings import Ending
from minicondor.protocol.admin import Reconfig, Recount
from minicondor.protocol.claims import Ended, SlotsAvailable
from minicondor.protocol.message import COLLECTOR, NEGOTIATOR, LinkLost
from minicondor.protocol.negotiation import GetRequests, Grant, Requests, SlotRequest
from minicondor.protocol.plans import Plans, QueryPlans
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role
from minicondor.scheduling.gang_requests import GangRequests
from minicondor.scheduling.policy import schedd_policy

from .actions import Actions
from .announcer import Announcer, AnnouncerState, new_announcer_state
from .claims import Claims, ScheddClaim
from .context import Context
from .dedicated import DedicatedScheduler, DedicatedState
from .edits import Edits
from .factories import Factories
from .intake import Intake, IntakeState
from .job import Job, Run
from .local import LocalScheduler, LocalState
from .periodic import PeriodicPolicy, PeriodicState
from .queries import Queries
from .queue import JobQueue, QueueState
from .runs import Runs
from .serial import SerialScheduler, SerialState
from .shadows import Shadows, ShadowsState, new_run
from .spool import Spool
from .store import Store
from .timetable import Timetable


@dataclass(slots=True)
class ScheddState:
    name: str
    first_proc_only: bool
    intake: IntakeState
    announcer: AnnouncerState
    dedicated: DedicatedState
    queue: QueueState = field(default_factory=QueueState)
    claims: dict[str, ScheddClaim] = field(default_factory=dict)
    shadows: ShadowsState = field(default_factory=ShadowsState)
    serial: SerialState = field(default_factory=SerialState)
    local: LocalState = field(default_factory=LocalState)
    periodic: PeriodicState = field(default_factory=PeriodicState)
    suspended: set[JobId] = field(default_factory=set)


class Schedd:
    def __init__(self, runtime: Runtime, role: Role, state: ScheddState | None) -> None:
        self._runtime = runtime
        self._store = store = Store(runtime)
        fixed = state or schedd_policy(role.config)
        self._context = context = Context(runtime, role.config, fixed.name, fixed.first_proc_only)
        self.state = state = state or _new_state(context, store.last_cluster())

        self._queue = queue = JobQueue(context, state.queue, store, self._jobs_changed)
        self._announcer = announcer = Announcer(context, state.announcer, queue.counts, self)
        self._claims = claims = Claims(context, state.claims, announcer, self)
        self._shadows = Shadows(context, state.shadows, queue, self._run_over)
        self._factories = factories = Factories(context, queue, announcer)
        actions = Actions(runtime, queue, self._shadows, announcer, factories)
        self._timetable = Timetable(runtime, queue, actions)
        self._runs = runs = Runs(context, queue, self._shadows, actions, announcer)
        self._serial = SerialScheduler(context, state.serial, queue, claims, runs)
        self._dedicated = DedicatedScheduler(
            context, state.dedicated, queue, claims, runs, announcer
        )
        self._local = LocalScheduler(context, state.local, queue, runs)
        self._periodic = PeriodicPolicy(context, state.periodic, queue, actions)
        self._queries = Queries(context, state.suspended, store, queue)
        spool = Spool(runtime, queue, announcer)
        Intake(context, state.intake, store, queue, announcer, factories, spool)
        Edits(runtime, queue, factories, lambda: self._look_again("an idle job was edited"))
        runtime.serve(
            {
                GetRequests: self._tell_requests,
                Grant: self._take_matches,
                Ended: self._node_ended,
                SlotsAvailable: lambda _: self._look_again("a slot was freed"),
                LinkLost: self._link_lost,
                QueryPlans: self._plans,
                Recount: lambda _: announcer.demand_changed(),
                Reconfig: self._reconfig,
            }
        )
        if store.last_cluster() < state.intake.last_reserved:  # The state came without its disk.
            store.set_last_cluster(state.intake.last_reserved)
            queue.save_all()

    def start(self) -> None:
        jobs = self._queue.load()
        self._resume_runs()
        self._jobs_changed(jobs)
        self._factories.review_all()
        self._announcer.start()

    def check(self) -> None:
        self._queue.check()
        self._claims.check({*self.state.serial.claims, *self.state.dedicated.claims})
        self._shadows.check()
        self._serial.check()
        self._dedicated.check()
        self._local.check()
        self._factories.check()

    def _resume_runs(self) -> None:
        for job_id, stored, progress in self._store.runs():
            cluster, procs = job_id[0], self._queue.gang(self._queue.get(job_id))
            claims = [
                self._claims.from_store(each, is_dedicated=procs[0].is_gang) for each in stored
            ]
            nodes = [
                (self._queue.get((cluster, each.proc)), claim.location)
                for each, claim in zip(stored, claims, strict=True)
            ]
            run = new_run(procs, nodes or [(procs[0], self._local.location(procs[0]))], stored)
            run.logged_nodes += progress.logged_nodes
            run.deferred += [(self._queue.get((cluster, n)), e) for n, e in progress.deferred]
            if not claims:  # It ran beside the last schedd, and died with it.
                self._runs.settle(run, Ending(cut_short=True))
                continue
            self._runtime.emit(Reconnecting(job_id))
            self._scheduler_of(run).resume(run, claims)
            self._shadows.begin(run, is_resumed=True)

    # Messages that concern several parts

    def _tell_requests(self, message: GetRequests) -> None:
        self._announcer.negotiated_with()
        policy = self._context.policy
        requests: list[SlotRequest] = []
        for submitter in message.submitters:
            if submitter == policy.dedicated_scheduler:
                requests += self._dedicated.requests()
            else:
                requests += self._serial.requests(submitter, message.significant)
        running, most = self._serial.running, policy.max_jobs_running
        self._runtime.tell(NEGOTIATOR, Requests(self._runtime.name, tuple(requests), running, most))

    def _take_matches(self, grant: Grant) -> None:
        for match in grant.matches:
            if claim := self._claims.from_match(match):
                self._owner(claim).matched(claim, match)
        dedicated, now = self._context.policy.dedicated_scheduler, int(self._runtime.now())
        if any(match.submitter == dedicated for match in grant.matches):
            self._dedicated.show_demand()
        for job_id, reason in grant.rejections:
            self._queue.note(job_id, LastRejMatchReason=reason, LastRejMatchTime=now)
        if grant.is_satisfied:
            self._announcer.satisfied()

    def _node_ended(self, message: Ended) -> None:
        self._claims.job_ended(message)
        self._shadows.node_ended(message.claim_id, message.ending)

    def _link_lost(self, lost: LinkLost) -> None:
        if lost.daemon == COLLECTOR:
            self._announcer.advertiser.collector_lost()
            self._dedicated.collector_lost()
        else:
            self._claims.startd_lost(lost.daemon)

    def _plans(self, _: QueryPlans) -> Plans:
        count, gangs = self._announcer.plans(), self._dedicated.plans()
        return Plans(count, gangs, self._serial.running, self._local.plans())

    def _reconfig(self, request: Reconfig) -> None:
        self._context.reconfigure(request.text)
        self._periodic.plan_review()
        self._factories.review_all()
        self._announcer.demand_changed()

    def _look_again(self, reason: str) -> None:
        self._announcer.ask_for_cycle(reason)
        self._dedicated.want_pass()
        self._local.look()

    # From the queue

    def _jobs_changed(self, jobs: Sequence[Job]) -> None:
        self._timetable.jobs_changed(jobs)
        self._factories.jobs_changed(jobs)
        self._serial.jobs_changed(jobs)
        self._dedicated.jobs_changed(jobs)
        self._local.jobs_changed(jobs)
        self._periodic.jobs_changed(jobs)
        self._announcer.jobs_changed()
        self._queries.jobs_changed(jobs)

    # From the announcer

    def counted(self) -> bool:
        self._serial.counted()
        self._local.look()
        return self._dedicated.counted()

    def count_put_off(self) -> None:
        self._dedicated.offer_idle_claims()

    # From claims

    def claim_granted(self, claim: ScheddClaim) -> None:
        self._owner(claim).claim_granted(claim)

    def claim_failed(self, claim: ScheddClaim) -> None:
        self._owner(claim).claim_failed(claim)
        self._shadows.node_ended(claim.id, Ending(cut_short=True))

    def claim_released(self, claim: ScheddClaim) -> None:
        self._dedicated.claim_released(claim)

    def _owner(self, claim: ScheddClaim) -> SerialScheduler | DedicatedScheduler:
        return self._dedicated if claim.is_dedicated else self._serial

    # From shadows

    def _run_over(self, run: Run, ending: Ending) -> None:
        self._runs.settle(run, ending)
        if run.claims:
            if run.leader.is_waiting:
                self._announcer.note_if_unseen(run.procs)
            self._scheduler_of(run).run_ended(run)
        else:
            self._local.run_ended(run)

    def _scheduler_of(self, run: Run) -> SerialScheduler | DedicatedScheduler:
        return self._dedicated if run.leader.is_gang else self._serial


def _new_state(context: Context, last_cluster: int) -> ScheddState:
    policy = context.policy
    return ScheddState(
        policy.name,
        policy.first_proc_only,
        IntakeState(last_cluster, last_cluster),
        new_announcer_state(context),
        DedicatedState(GangRequests(context.runtime.name, policy.dedicated_scheduler)),
    )
