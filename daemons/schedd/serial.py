"""Schedules the jobs that take one slot: requests for the negotiator, and the reuse of claims."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from minicondor.events.records import Autoclustered
from minicondor.jobs.codes import JobId, format_id
from minicondor.protocol.negotiation import Match, SlotRequest
from minicondor.protocol.queue import Selection
from minicondor.runtime.alarm import Alarms
from minicondor.scheduling.autoclusters import IdleJobs
from minicondor.scheduling.matching import Matcher
from minicondor.states import require

from .claims import WORN_OUT, Claims, ScheddClaim
from .context import Context
from .job import Job, Run
from .queue import JobQueue
from .runs import Runs


@dataclass(slots=True)
class SerialState:
    idle: dict[str, IdleJobs] = field(default_factory=dict)
    """By submitter, the jobs that wait and have no match."""
    filed: dict[JobId, IdleJobs] = field(default_factory=dict)
    """Where each of those is."""
    matched: dict[JobId, ScheddClaim] = field(default_factory=dict)
    """The jobs for which a claim has been requested."""
    claims: dict[str, tuple[ScheddClaim, Job]] = field(default_factory=dict)
    """By id, those that are requested or held, and the job that each is or was last for."""
    kept: dict[str, None] = field(default_factory=dict)
    """Of those, the ones that have no job, and that keep_claim_idle keeps for the next."""
    matcher: Matcher = field(default_factory=Matcher)


class SerialScheduler:
    def __init__(
        self, context: Context, state: SerialState, queue: JobQueue, claims: Claims, runs: Runs
    ) -> None:
        self._context = context
        self._state = state
        self._queue = queue
        self._claims = claims
        self._runs = runs
        self._kept_until: Alarms[str] = Alarms(context.runtime, "keep a claim", self._stop_keeping)

    @property
    def running(self) -> int:
        """How many claims count against MAX_JOBS_RUNNING."""
        return len(self._state.claims) - len(self._state.kept)

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        state = self._state
        for job in jobs:
            if idle := state.filed.pop(job.id, None):
                idle.discard(job.id)
            if claim := state.matched.get(job.id):
                # Nobody should be preempted for a job that is gone.
                if not job.is_waiting and "RemoteUser" in claim.slot.ad:
                    del state.matched[job.id], state.claims[claim.id]
                    self._claims.release(claim, "its job no longer waits")
            elif job.is_waiting and job.is_serial:
                idle = state.filed[job.id] = self._idle_jobs(job.submitter)
                idle.add(job.id, job.ad)

    def requests(self, submitter: str, significant: Sequence[str]) -> list[SlotRequest]:
        idle = self._idle_jobs(submitter)
        idle.distinguish(significant)
        for autocluster in idle.in_order():
            if new := autocluster.take_newcomers():
                self._context.runtime.emit(Autoclustered(new, submitter, autocluster.number))
        return idle.requests()

    def matched(self, claim: ScheddClaim, match: Match) -> None:
        job_id = self._idle_jobs(match.submitter).first_like(match.job)
        if job_id is None or self.running >= self._context.policy.max_jobs_running:
            self._claims.release(claim, "no job can use it now")
            return
        job = self._queue.get(job_id)
        self._state.matched[job_id] = claim
        self._state.claims[claim.id] = claim, job
        self._state.filed.pop(job_id).discard(job_id)
        self._claims.request(claim, match, job.ad.copy())

    def claim_granted(self, claim: ScheddClaim) -> None:
        _, job = self._state.claims[claim.id]
        del self._state.matched[job.id]
        if not (job.is_waiting and self._start(claim, job)):
            self._reuse(claim)

    def claim_failed(self, claim: ScheddClaim) -> None:
        """Forget the claim, unless it has a run: then `run_ended` does."""
        _, job = self._state.claims[claim.id]
        if claim.id in self._state.kept:
            self._stop_keeping(claim.id)
        elif self._state.matched.get(job.id) is claim:
            del self._state.matched[job.id], self._state.claims[claim.id]
            self.jobs_changed([job])

    def resume(self, run: Run, claims: Sequence[ScheddClaim]) -> None:
        self._state.claims[claims[0].id] = claims[0], run.leader

    def run_ended(self, run: Run) -> None:
        claim, _ = self._state.claims[run.nodes[0][1].key]
        if run.leader.is_waiting:
            self._give_up(claim, "its job is idle again")
            return
        if (seconds := run.leader.ad.integer("KeepClaimIdle")) > 0:
            self._state.kept[claim.id] = None
            self._kept_until.set(claim.id, seconds)
        self._reuse(claim, follows=True)

    def counted(self) -> None:
        """Offer the claims that are kept to the jobs that have come since."""
        for claim_id in list(self._state.kept):
            self._reuse(self._state.claims[claim_id][0])

    def check(self) -> None:
        state = self._state
        waiting = {
            job.id for job in self._queue.select(Selection()) if job.is_waiting and job.is_serial
        }
        unmatched = waiting - state.matched.keys()
        require(unmatched == state.filed.keys(), "the jobs that wait for a match are filed")
        for claim, job in state.claims.values():
            is_used = job.run or state.matched.get(job.id) is claim or claim.id in state.kept
            require(is_used, f"the claim for job {format_id(job.id)} is requested or in use")

    def _idle_jobs(self, submitter: str) -> IdleJobs:
        if submitter not in self._state.idle:
            self._state.idle[submitter] = IdleJobs(self._context.runtime.name, submitter)
        return self._state.idle[submitter]

    def _start(self, claim: ScheddClaim, job: Job, *, follows: bool = False) -> bool:
        self._state.claims[claim.id] = claim, job
        self._unkeep(claim)
        return self._runs.start([(job, claim.location)], [claim.stored(job)], follows=follows)

    def _reuse(self, claim: ScheddClaim, *, follows: bool = False) -> None:
        """Run the submitter's next job on a claim that has none, or else give it back."""
        policy, matcher = self._context.policy, self._state.matcher
        if claim.reusable_until <= self._context.runtime.now():
            self._give_up(claim, WORN_OUT)
            return
        others = self.running if claim.id in self._state.kept else self.running - 1
        if not claim.is_over and others < policy.max_jobs_running:
            matcher.forget_old_jobs(len(self._state.filed))
            idle = self._idle_jobs(claim.submitter)
            # HTCondor 23 forgets a claim's limits, and so takes it for one that has none.
            limits = (
                claim.slot.ad.string("ConcurrencyLimits") if policy.reuses_limited_claims else ""
            )
            while job_id := idle.first_for(matcher, claim.slot, limits):
                if self._start(claim, self._queue.get(job_id), follows=follows):
                    return
        if claim.is_over or claim.id not in self._state.kept:
            self._give_up(claim, "no idle job matches it")

    def _stop_keeping(self, claim_id: str) -> None:
        self._give_up(self._state.claims[claim_id][0], "no job came within keep_claim_idle")

    def _unkeep(self, claim: ScheddClaim) -> None:
        if claim.id in self._state.kept:
            del self._state.kept[claim.id]
            self._kept_until.cancel(claim.id)

    def _give_up(self, claim: ScheddClaim, reason: str) -> None:
        del self._state.claims[claim.id]
        self._unkeep(claim)
        self._queue.commit()  # With the claim, its startd forgets how the last run ended.
        if not claim.is_over:
            self._claims.release(claim, reason)
