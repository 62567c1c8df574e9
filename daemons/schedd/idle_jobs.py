"""One submitter's idle jobs, in groups that no match so far could tell apart."""

import heapq
from collections.abc import Iterable

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId
from minicondor.scheduling.matching import Candidate, Matcher

from .queue import Job

_Signature = tuple[object, ...]


class Group:
    def __init__(self, first: Job) -> None:
        self.sample = Candidate(first.ad.copy())
        self.priority = first.ad.integer("JobPrio")
        self.jobs: dict[JobId, Job] = {}
        self._ids: list[JobId] = []

    def add(self, job: Job) -> None:
        self.jobs[job.id] = job
        heapq.heappush(self._ids, job.id)

    def first(self) -> Job:
        while self._ids[0] not in self.jobs:
            heapq.heappop(self._ids)
        return self.jobs[self._ids[0]]


class IdleJobs:
    def __init__(self) -> None:
        self._names: tuple[str, ...] = ("jobprio",)
        self._groups: dict[_Signature, Group] = {}
        self._signatures: dict[JobId, _Signature] = {}

    def add(self, job: Job) -> None:
        signature = job.ad.signature(self._names)
        if signature not in self._groups:
            self._groups[signature] = Group(job)
        self._groups[signature].add(job)
        self._signatures[job.id] = signature

    def discard(self, job: Job) -> None:
        if (signature := self._signatures.pop(job.id, None)) is not None:
            jobs = self._groups[signature].jobs
            del jobs[job.id]
            if not jobs:
                del self._groups[signature]

    def distinguish(self, names: Iterable[str]) -> bool:
        """From now on, jobs in one group agree on these too. Say whether that is news."""
        wider = tuple(sorted({*self._names, *names}))
        if wider == self._names:
            return False
        jobs = [job for group in self._groups.values() for job in group.jobs.values()]
        self._names, self._groups = wider, {}
        for job in jobs:
            self.add(job)
        return True

    def groups(self) -> list[Group]:
        """By priority, and then in order of submission."""
        return sorted(self._groups.values(), key=lambda group: (-group.priority, group.first().id))

    def first_like(self, job: Ad) -> Job | None:
        group = self._groups.get(job.signature(self._names))
        return group.first() if group else None

    def first_for(self, matcher: Matcher, slot: Candidate) -> Job | None:
        while True:
            fitting = next((g for g in self.groups() if _suits(matcher, g.sample, slot)), None)
            if not self.distinguish(matcher.job_attributes):
                return fitting.first() if fitting else None


def _suits(matcher: Matcher, job: Candidate, slot: Candidate) -> bool:
    """The negotiator has counted a claim against some limits, so its jobs must keep to those."""
    limits = job.ad.string("ConcurrencyLimits", "", slot.ad).lower()
    return bool(matcher.fit(job, slot)) and limits == slot.ad.string("ConcurrencyLimits")
