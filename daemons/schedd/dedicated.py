"""When the dedicated scheduler makes a pass, and carrying out what the pass decides.

A pass comes DEDICATED_SCHEDULER_PASS_DELAY after the schedd counts an idle gang or a claim is won,
and DEDICATED_SCHEDULER_EXIT_DELAY after a gang exits. It begins with a survey of the collector.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from minicondor.classad import Ad
from minicondor.events.records import GangWaits
from minicondor.jobs.codes import JobId, JobStatus
from minicondor.protocol.message import COLLECTOR
from minicondor.protocol.negotiation import Match, SlotRequest
from minicondor.protocol.plans import GangPlans
from minicondor.protocol.queue import Selection
from minicondor.protocol.updates import SlotChanges
from minicondor.runtime.alarm import Alarm
from minicondor.scheduling import gang_slots
from minicondor.scheduling.carving import is_dynamic
from minicondor.scheduling.causes import Verdict
from minicondor.scheduling.gang_pass import Decision, PassPlan, PassView, plan_pass
from minicondor.scheduling.gang_requests import GangRequests
from minicondor.scheduling.gang_slots import GangSlot, Tenure
from minicondor.scheduling.matching import Candidate, Matcher
from minicondor.scheduling.slot_order import natural_order
from minicondor.states import require

from ..slot_mirror import SlotMirror
from .announcer import Announcer
from .claims import Claims, ScheddClaim
from .context import Context
from .dedicated_claims import DedicatedClaim, DedicatedClaims
from .job import Job, Run
from .queue import JobQueue
from .runs import Runs

_PAUSE_AFTER_COSTLY_PASS = 1.0


@dataclass(slots=True)
class DedicatedState:
    requests: GangRequests
    claims: dict[str, DedicatedClaim] = field(default_factory=dict)
    waiting: dict[JobId, Job] = field(default_factory=dict)
    uncounted: set[JobId] = field(default_factory=set)
    """Those of them that no pass sees until the schedd has counted them."""
    verdicts: dict[JobId, Verdict] = field(default_factory=dict)
    """The last that was emitted for each gang that waits."""
    mirror: SlotMirror = field(default_factory=SlotMirror)
    empty_pool: dict[str, GangSlot] = field(default_factory=dict)
    foreign: dict[str, Ad] = field(default_factory=dict)
    """Other submitters' dynamic slots on dedicated machines, as the collector shows them."""
    own_listed: set[str] = field(default_factory=set)
    """The names of the other dynamic slots that it shows, ours among them."""
    matcher: Matcher = field(default_factory=Matcher)
    passes_due: int = 0
    """The one that waits for the collector's answer, and any that have come due meanwhile."""
    repartitioning: set[str] = field(default_factory=set)
    """The claims whose release the next pass waits for."""


class DedicatedScheduler:
    def __init__(
        self,
        context: Context,
        state: DedicatedState,
        queue: JobQueue,
        claims: Claims,
        runs: Runs,
        announcer: Announcer,
    ) -> None:
        self._context = context
        self._runtime = context.runtime
        self._state = state
        self._queue = queue
        self._claims = claims
        self._runs = runs
        self._announcer = announcer
        self._held = DedicatedClaims(context, state.claims, claims)
        self._next_pass = Alarm(self._runtime, "pass", self._begin_pass)
        self._going_on = Alarm(self._runtime, "go on with costly gangs", self.want_pass)
        self._runtime.serve({SlotChanges: self._surveyed})

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        state, left = self._state, set()
        for job in jobs:
            if not job.is_gang:
                continue
            if job.status is JobStatus.REMOVED:
                state.requests.withdraw(job.id)
            if job.is_waiting:
                if job.id not in state.waiting and not self._context.policy.follows_queue:
                    state.uncounted.add(job.id)
                state.waiting[job.id] = job
            elif state.waiting.pop(job.id, None):
                state.verdicts.pop(job.id, None)
                if job.run is None:
                    left.add(job.id)
        if left:
            self._held.forget(left)
            self.want_pass()

    def counted(self) -> bool:
        """Say whether a pass follows at once."""
        self._state.uncounted.clear()
        self.want_pass()
        due = self._next_pass.due
        return due is not None and due <= self._runtime.now()

    def want_pass(self) -> None:
        if self._state.waiting:
            self._plan_pass(self._context.policy.pass_delay)

    def offer_idle_claims(self) -> None:
        """Make a pass without waiting for a count, if policy is to fill free slots at once."""
        if self._context.policy.reschedules_on_freed_slot and self._held.any_idle():
            self.want_pass()

    def requests(self) -> tuple[SlotRequest, ...]:
        return self._state.requests.open()

    def plans(self) -> GangPlans:
        return GangPlans(self.requests(), self._held.releases())

    def matched(self, claim: ScheddClaim, match: Match) -> None:
        self._state.requests.met(match.job)
        self._held.add(claim, Tenure.LIMBO)
        self._claims.request(claim, match, match.job)

    def show_demand(self) -> None:
        """Advertise the slots that are still wanted."""
        self._announcer.show_gang_demand(self._state.requests.slots())

    def claim_granted(self, claim: ScheddClaim) -> None:
        self._held.rest(claim.id)
        self._plan_pass(self._context.policy.pass_delay)

    def claim_failed(self, claim: ScheddClaim) -> None:
        self._held.drop(claim.id)
        self._state.requests.forget_last()

    def claim_released(self, claim: ScheddClaim) -> None:
        """Plan a pass, in which a gang that had gathered the claim asks for its slot again."""
        self._state.repartitioning.discard(claim.id)
        if claim.is_dedicated and not self._state.repartitioning:
            self._state.requests.forget_last()
            self.want_pass()

    def resume(self, run: Run, claims: Sequence[ScheddClaim]) -> None:
        for claim in claims:
            self._held.add(claim, Tenure.BUSY)

    def run_ended(self, run: Run) -> None:
        self._rest([location.key for _, location in run.nodes])

    def collector_lost(self) -> None:
        """Go on with a pass all the same, since the claims in hand can be used."""
        if self._state.passes_due:
            self._end_pass()

    def check(self) -> None:
        state = self._state
        waiting = {
            job.id for job in self._queue.select(Selection()) if job.is_gang and job.is_waiting
        }
        require(waiting == state.waiting.keys(), "the dedicated scheduler knows every idle gang")
        for held in state.claims.values():
            require(not held.claim.is_over, f"the claim on {held.claim.name} has not ended")
            require(held.kept_for in (None, *waiting), "claims are kept only for gangs that wait")

    def _plan_pass(self, delay: float) -> None:
        """Plan a pass, unless one is planned already, even for a later time."""
        if self._next_pass.due is None:
            self._next_pass.set(delay)

    def _begin_pass(self) -> None:
        self._state.passes_due += 1
        if self._state.passes_due == 1:
            self._survey()

    def _survey(self) -> None:
        if self._state.waiting:
            self._runtime.tell(COLLECTOR, self._state.mirror.survey(self._runtime.name))
        else:
            self._end_pass()

    def _surveyed(self, changes: SlotChanges) -> None:
        state, scheduler = self._state, self._context.policy.dedicated_scheduler
        has_new_slot = False
        for name, entry in state.mirror.take(changes):
            if entry and (slot := gang_slots.dedicated(Candidate(entry.ad), scheduler)):
                has_new_slot |= name not in state.empty_pool
                state.empty_pool[name] = slot
            else:
                state.empty_pool.pop(name, None)
            state.foreign.pop(name, None)
            state.own_listed.discard(name)
            if entry and gang_slots.is_foreign(entry.ad, scheduler):
                state.foreign[name] = entry.ad
            elif entry and is_dynamic(entry.ad):
                state.own_listed.add(name)
        if has_new_slot:
            state.empty_pool = {n: state.empty_pool[n] for n in natural_order(state.empty_pool)}
        self._end_pass()

    def _end_pass(self) -> None:
        state = self._state
        if state.waiting:
            view = self._view()
            state.matcher.forget_old_jobs(len(state.waiting))
            self._carry_out(plan_pass(self._context.policy, view, state.matcher), view)
        else:
            self._held.keep({})
        state.passes_due -= 1
        if state.passes_due:
            self._survey()
        else:
            self._announcer.pass_ended()

    def _view(self) -> PassView:
        state = self._state
        waiting = [job for job in state.waiting.values() if job.id not in state.uncounted]
        one_of_each = {job.id[0]: job for job in waiting}
        incomplete = {
            cluster
            for cluster, job in one_of_each.items()
            if not all(proc.is_waiting for proc in self._queue.gang(job))
        }
        ads = [job.ad for job in waiting]
        if not self._context.policy.goes_by_collector:
            return PassView(ads, incomplete, self._held.slots(), state.empty_pool)
        claims = [self._as_listed(slot) for slot in self._held.slots()]
        return PassView(ads, incomplete, claims, state.empty_pool, list(state.foreign.values()))

    def _as_listed(self, claim: GangSlot) -> GangSlot:
        """An idle claim on a dynamic slot counts as in limbo until the collector shows the slot."""
        is_listed = claim.candidate.ad.string("Name") in self._state.own_listed
        if claim.tenure is Tenure.IDLE and claim.is_dynamic and not is_listed:
            return claim._replace(tenure=Tenure.LIMBO)
        return claim

    def _carry_out(self, plan: PassPlan, view: PassView) -> None:
        wanted: dict[str, JobId] = {}
        for job_id, verdict in plan.passed_over.items():
            self._say(job_id, verdict, view)
        for decision in plan.decisions:
            if decision.verdict is Verdict.START:
                self._start(decision)
            else:
                self._say(decision.gang.id, decision.verdict, view)
                keys = (slot.key for slots in decision.slots for slot in slots)
                wanted.update(dict.fromkeys(keys, decision.gang.id))
        self._held.keep(wanted)
        if plan.decisions:
            is_new = self._state.requests.renew(plan.decisions)
            self.show_demand()
            asks = any(decision.verdict is Verdict.REQUEST for decision in plan.decisions)
            if self._state.requests.slots() or (asks and self._context.policy.goes_by_collector):
                self._announcer.gang_lacks_slots(is_new=is_new)
        verdicts = [decision.verdict for decision in plan.decisions]
        if Verdict.REPARTITION in verdicts:
            self._repartition()
        if Verdict.COSTLY in verdicts:
            self._going_on.within(_PAUSE_AFTER_COSTLY_PASS)

    def _start(self, decision: Decision) -> None:
        procs = self._queue.gang(self._state.waiting[decision.gang.id])
        placed = [
            (job, self._held.use(slot.key))
            for job, slots in zip(procs, decision.slots, strict=True)
            for slot in slots
        ]
        nodes = [(job, claim.location) for job, claim in placed]
        if not self._runs.start(nodes, [claim.stored(job) for job, claim in placed]):
            self._rest([claim.id for _, claim in placed])

    def _rest(self, claim_ids: list[str]) -> None:
        for claim_id in claim_ids:
            self._held.rest(claim_id)
        self._plan_pass(self._context.policy.exit_delay)

    def _repartition(self) -> None:
        for claim in self._held.spare_dynamic_slots():
            self._held.drop(claim.id)
            self._state.repartitioning.add(claim.id)
            self._claims.release(claim, Verdict.REPARTITION.value, wants_cycle=False)

    def _say(self, job_id: JobId, verdict: Verdict, view: PassView) -> None:
        """Emit a gang's verdict if it has changed. Passes repeat, and mostly decide the same."""
        if self._state.verdicts.get(job_id) is not verdict:
            self._state.verdicts[job_id] = verdict
            self._runtime.emit(GangWaits(job_id, verdict), view)
