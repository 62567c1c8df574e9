"""Guesses how long a job runs, from the most similar jobs that have run."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from statistics import NormalDist, median

from .jobs import CapturedJob
from .survival import Case, Survival

_LIMITS = ("allowedjobduration", "allowedexecuteduration", "maxruntime")
"""Limits on a job's seconds. The last is not HTCondor's, but a custom of many sites."""
LIKENESS = ("cmd", "requestcpus", "maxhosts", "jobflavour", *_LIMITS)
"""One owner's jobs are alike if they agree on these."""
BLIND_GUESS = 3600
"""The median length, in seconds, when no job has ever been seen to run."""

_FEWEST = 3
"""A group with fewer ended jobs says too little."""
_TOGETHER = 0.7
"""How much of the chance in a job's length it shares with its owner's other jobs."""
_NORMAL = NormalDist()


class Lengths:
    """How long jobs run. A job's own limit counts as far as other jobs have kept to theirs."""

    def __init__(self, runs: Sequence[tuple[CapturedJob, Case]]) -> None:
        self._seen: defaultdict[object, list[Case]] = defaultdict(list)
        self._survivals: dict[object, Survival] = {}
        self._by_job: dict[CapturedJob, tuple[list[Survival], float]] = {}
        """By job: its groups with enough ended jobs, narrowest first, and its longest length."""
        # A Survival sorts its cases, which is then quick.
        for job, run in sorted(runs, key=lambda each: each[1].seconds):
            for group in _groups(job):
                self._seen[group].append(run)
        self.ended = sum(not run.goes_on for _, run in runs)
        self._least = max(median(run.seconds for _, run in runs), 1) if runs else BLIND_GUESS / 2
        used = [run.seconds / limit for job, run in runs if (limit := limit_of(job)) < math.inf]
        self._overrun = max(sorted(used)[int(0.99 * len(used))], 1) if used else 1

    @property
    def are_known(self) -> bool:
        return self.ended >= _FEWEST

    def prepare(self, jobs: Iterable[CapturedJob]) -> None:
        """Do now what each fork that asks about these jobs would otherwise do again."""
        for job in jobs:
            self._evidence(job)

    def outlasted_by(self, share: float, job: CapturedJob, age: float) -> float:
        """The length that this share of jobs exceed, of those like this one that reach its age."""
        survivals, longest = self._evidence(job)
        length = self._without_limit(share, survivals, age)
        return min(length, longest) if age < longest else length

    def _evidence(self, job: CapturedJob) -> tuple[list[Survival], float]:
        if job not in self._by_job:
            survivals = map(self._survival, _groups(job))
            usable = [each for each in survivals if len(each.lengths) >= _FEWEST]
            self._by_job[job] = usable, self._overrun * limit_of(job)
        return self._by_job[job]

    def _without_limit(self, share: float, survivals: list[Survival], age: float) -> float:
        """Past the longest of the most similar jobs it goes by the less similar.

        Past them all, a job is as likely as not to run as long again.
        """
        for survival in survivals:
            age, rest = survival.outlasted_by(share, age)
            if rest is None:
                return age
            share = rest
        return max(age, self._least) / share

    def _survival(self, group: object) -> Survival:
        if group not in self._survivals:
            self._survivals[group] = Survival(self._seen.get(group, ()))
        return self._survivals[group]


class Guesses:
    """One way in which things could go. A job keeps the length that it is first given."""

    def __init__(self, lengths: Lengths, chance: Random, now: float) -> None:
        self._lengths = lengths
        self._chance = chance
        self._now = now
        self._luck: defaultdict[str, float] = defaultdict(chance.gauss)
        self._given: dict[CapturedJob, float] = {}

    def length_of(self, job: CapturedJob) -> float:
        """Its real length, if it has ended."""
        if job.length is not None:
            return job.length
        if job not in self._given:
            own = (1 - _TOGETHER) ** 0.5 * self._chance.gauss()
            share = _NORMAL.cdf(_TOGETHER**0.5 * self._luck[job.owner] + own)
            age = max(self._now - (job.started or self._now), 0)
            self._given[job] = self._lengths.outlasted_by(share, job, age)
        return self._given[job]


def limit_of(job: CapturedJob) -> float:
    return min((limit for limit in map(job.ad.number, _LIMITS) if limit > 0), default=math.inf)


def _groups(job: CapturedJob) -> tuple[object, ...]:
    """The groups that a job is in, the narrowest first: its cluster, its like, its owner's, all."""
    owner = job.owner
    return (job.schedd, job.id[0]), (owner, job.ad.signature(LIKENESS)), owner, ()
