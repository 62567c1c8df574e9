"""Scheduling jobs that take one slot: requests for the negotiator, and the reuse of claims."""

from collections import defaultdict
from collections.abc import Sequence

from minicondor.config import Config
from minicondor.jobs.codes import JobId
from minicondor.protocol.negotiation import GetRequests, Grant, SlotRequest
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.matching import Matcher

from .claims import Claim, Claimer
from .idle_jobs import IdleJobs
from .queue import Job
from .run_record import RunRecord
from .runs import Runs


class SerialScheduler:
    def __init__(self, runtime: Runtime, config: Config, claimer: Claimer, runs: Runs) -> None:
        self._runtime = runtime
        self._config = config
        self._claimer = claimer
        self._runs = runs
        self._matcher = Matcher()
        self._idle: defaultdict[str, IdleJobs] = defaultdict(IdleJobs)
        self._filed: dict[JobId, IdleJobs] = {}
        self._matched: dict[JobId, Claim] = {}
        self._claims = 0

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            if idle := self._filed.pop(job.id, None):
                idle.discard(job)
            if claim := self._matched.get(job.id):
                # Nobody should be preempted for a job that is gone.
                if not (job.is_waiting or claim.over) and "RemoteUser" in claim.slot.ad:
                    self._claimer.give_back(claim, "its job no longer waits")
            elif job.is_waiting and not job.is_gang:
                self._filed[job.id] = self._idle[job.submitter]
                self._filed[job.id].add(job)

    def requests(self, query: GetRequests) -> tuple[SlotRequest, ...]:
        idle = self._idle[query.submitter]
        idle.distinguish(query.significant)
        room = self._room()
        return tuple(
            SlotRequest(group.first().ad.copy(), min(len(group.jobs), room))
            for group in (idle.groups() if room > 0 else ())
        )

    def grant(self, grant: Grant) -> None:
        idle = self._idle[grant.submitter]
        for match in grant.matches:
            claim = Claim(match.claim_id, match.slot, grant.submitter, self._runtime.now())
            job = idle.first_like(match.job)
            if job and self._room() > 0:
                self._claims += 1
                self._matched[job.id] = claim
                self.jobs_changed([job])
                self._runtime.spawn(self._claim(claim, job))
            else:
                self._claimer.give_back(claim, "no job can use it now")

    def resume(self, record: RunRecord) -> None:
        claim = record.seats[0][1]
        self._claims += 1
        self._claimer.watch(claim, lambda _: None)
        self._runs.follow(record, lambda: self._reuse(claim))

    def _room(self) -> int:
        return self._config.integer("MAX_JOBS_RUNNING") - self._claims

    async def _claim(self, claim: Claim, job: Job) -> None:
        await self._claimer.request(claim, job.ad.copy(), lambda _: None)
        del self._matched[job.id]
        if job.is_waiting and not claim.over:
            self._run(claim, job)
        else:
            self.jobs_changed([job])
            self._reuse(claim)

    def _run(self, claim: Claim, job: Job) -> None:
        self._runs.start([(job, claim)], lambda: self._reuse(claim))

    def _reuse(self, claim: Claim) -> None:
        worn_out = 0 <= self._config.number("CLAIM_WORKLIFE") <= self._runtime.now() - claim.since
        job = None
        if not (claim.over or worn_out or self._room() < 0):
            job = self._idle[claim.submitter].first_for(self._matcher, claim.slot)
        if job:
            self._run(claim, job)
            return
        self._claims -= 1
        if not claim.over:
            reason = "CLAIM_WORKLIFE has passed" if worn_out else "no idle job matches it"
            self._claimer.give_back(claim, reason)
