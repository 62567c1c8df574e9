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
from .runs import Runs


class SerialScheduler:
    def __init__(self, runtime: Runtime, config: Config, claimer: Claimer, runs: Runs) -> None:
        self._runtime = runtime
        self._claimer = claimer
        self._runs = runs
        self._worklife = config.number("CLAIM_WORKLIFE")
        self._room = config.integer("MAX_JOBS_RUNNING")
        self._matcher = Matcher()
        self._idle: defaultdict[str, IdleJobs] = defaultdict(IdleJobs)
        self._matched: set[JobId] = set()

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            if not job.is_gang:
                idle = self._idle[job.submitter]
                idle.discard(job)
                if job.is_waiting and job.id not in self._matched:
                    idle.add(job)

    def requests(self, query: GetRequests) -> tuple[SlotRequest, ...]:
        idle = self._idle[query.submitter]
        idle.distinguish(query.significant)
        return tuple(
            SlotRequest(group.first().ad.copy(), min(len(group.jobs), self._room))
            for group in (idle.groups() if self._room else ())
        )

    def grant(self, grant: Grant) -> None:
        idle = self._idle[grant.submitter]
        for match in grant.matches:
            claim = Claim(match, grant.submitter, self._runtime.now())
            job = idle.first_like(match.job) or idle.first_for(self._matcher, claim.slot)
            if job and self._room:
                self._room -= 1
                self._matched.add(job.id)
                idle.discard(job)
                self._runtime.spawn(self._claim(claim, job))
            else:
                self._claimer.give_back(claim, "no job can use it now")

    async def _claim(self, claim: Claim, job: Job) -> None:
        await self._claimer.request(claim, job.ad.copy(), lambda _: None)
        self._matched.remove(job.id)
        if job.is_waiting and not claim.over:
            self._run(claim, job)
        else:
            self.jobs_changed([job])
            self._reuse(claim)

    def _run(self, claim: Claim, job: Job) -> None:
        self._runs.start([(job, claim)], lambda: self._reuse(claim))

    def _reuse(self, claim: Claim) -> None:
        worn_out = 0 <= self._worklife <= self._runtime.now() - claim.since
        job = None
        if not (claim.over or worn_out):
            job = self._idle[claim.submitter].first_for(self._matcher, claim.slot)
        if job:
            self._run(claim, job)
            return
        self._room += 1
        if not claim.over:
            reason = "CLAIM_WORKLIFE has passed" if worn_out else "no idle job matches it"
            self._claimer.give_back(claim, reason)
