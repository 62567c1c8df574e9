"""Guesses how long a job runs, from the most similar jobs that have run.

A job that is still running shows only that it takes at least so long. Leaving those out would make
every guess too short, so they count as in Kaplan and Meier's estimate of survival.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import neg
from random import Random
from statistics import NormalDist, median
from typing import NamedTuple

from .jobs import CapturedJob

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


class _Survival(NamedTuple):
    lengths: list[float]
    """Of the jobs that have ended, the shortest first."""
    longer: list[float]
    """After a first 1, the share of jobs that outlast each of those. It stays above 0."""


class Durations:
    """How long something has lasted for each job: its run, or its wait."""

    def __init__(self, seen: Iterable[tuple[CapturedJob, float, bool]], older: int = 0) -> None:
        """Each job comes with its seconds so far, and whether they still grow.

        Similar jobs are gone by only if `older` of them ended after the age in question.
        """
        self._older = older
        self._seen: defaultdict[object, list[tuple[float, bool]]] = defaultdict(list)
        self._survivals: dict[object, _Survival] = {}
        for job, seconds, is_open in seen:
            for group in _groups(job):
                self._seen[group].append((seconds, is_open))
        so_far = [seconds for seconds, _ in self._seen[()]]
        self.ended = sum(not is_open for _, is_open in self._seen[()])
        self._least = max(median(so_far), 1) if so_far else BLIND_GUESS / 2

    @property
    def are_known(self) -> bool:
        return self.ended >= _FEWEST

    def outlasted_by(self, share: float, job: CapturedJob, age: float) -> float:
        """The length that this share of jobs exceed, of those like this one that reach its age.

        Past the longest of the most similar jobs it goes by the less similar. Past them all, a job
        is as likely as not to run as long again.
        """
        for group in _groups(job):
            lengths, longer = self._survival(group)
            younger = bisect_right(lengths, age) if age else 0
            if len(lengths) < _FEWEST or (group and len(lengths) - younger < self._older):
                continue
            wanted = share * longer[younger]
            if longer[-1] <= wanted:
                return lengths[bisect_left(longer, -wanted, key=neg) - 1]
            share, age = wanted / longer[-1], max(age, lengths[-1])
        return max(age, self._least) / share

    def _survival(self, group: object) -> _Survival:
        if group not in self._survivals:
            survival = self._survivals[group] = _Survival([], [1.0])
            seen = sorted(self._seen.get(group, ()))
            for place, (seconds, is_open) in enumerate(seen):
                if not is_open:
                    at_risk = len(seen) - place + 1  # With the job that is asked about.
                    survival.lengths.append(seconds)
                    survival.longer.append(survival.longer[-1] * (1 - 1 / at_risk))
        return self._survivals[group]


class Lengths(Durations):
    """How long jobs run. A job's own limit counts as far as other jobs have kept to theirs."""

    def __init__(self, seen: Sequence[tuple[CapturedJob, float, bool]]) -> None:
        super().__init__(seen)
        used = [seconds / limit for job, seconds, _ in seen if (limit := _limit(job)) < math.inf]
        self._overrun = max(sorted(used)[int(0.99 * len(used))], 1) if used else 1

    def outlasted_by(self, share: float, job: CapturedJob, age: float) -> float:
        length, longest = super().outlasted_by(share, job, age), self._overrun * _limit(job)
        return min(length, longest) if age < longest else length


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


def _limit(job: CapturedJob) -> float:
    return min((limit for limit in map(job.ad.number, _LIMITS) if limit > 0), default=math.inf)


def _groups(job: CapturedJob) -> tuple[object, ...]:
    """The groups that a job is in, the narrowest first: its cluster, its like, its owner's, all."""
    owner = job.owner
    return (job.schedd, job.id[0]), (owner, job.ad.signature(LIKENESS)), owner, ()
