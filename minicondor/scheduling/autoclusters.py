"""One submitter's idle jobs, in autoclusters: groups that no match so far could tell apart."""

import heapq
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId, id_of
from minicondor.protocol.negotiation import SlotRequest

from .limits import limits_of
from .matching import MOST_WORK, Candidate, Kind, Matcher

_Signature = tuple[object, ...]
_MOST_SHORTLISTS = 64


def submitter_of(job: Ad) -> str:
    """The name under which a job's user negotiates, and is charged."""
    user, group = job.string("User"), job.string("AccountingGroup")
    return f"{group}@{user.rpartition('@')[2]}" if group else user


def turn(job: Ad) -> tuple[int, JobId]:
    """Sorts jobs by priority, and then in order of submission."""
    return -job.integer("JobPrio"), id_of(job)


class Autocluster:
    def __init__(self, number: int, first: Ad) -> None:
        self.number = number
        self.sample = Candidate(first.copy())
        self.priority = first.integer("JobPrio")
        self.jobs: dict[JobId, Ad] = {}
        self._newcomers: dict[JobId, None] = {}
        self._heap: list[JobId] = []
        self.turn = -self.priority, (0, 0)
        """That of its first job."""

    def add(self, job_id: JobId, job: Ad) -> None:
        self.jobs[job_id] = job
        self._newcomers[job_id] = None
        heapq.heappush(self._heap, job_id)
        self.turn = -self.priority, self._heap[0]

    def discard(self, job_id: JobId) -> None:
        del self.jobs[job_id]
        self._newcomers.pop(job_id, None)
        if self.jobs:
            while self._heap[0] not in self.jobs:
                heapq.heappop(self._heap)
            self.turn = -self.priority, self._heap[0]

    def take_newcomers(self) -> list[JobId]:
        """The jobs that have joined since the last call."""
        newcomers, self._newcomers = list(self._newcomers), {}
        return newcomers

    def first(self) -> JobId:
        return self._heap[0]


class _Shortlist(NamedTuple):
    """The numbers of the autoclusters that one kind of slot has not refused."""

    numbers: set[int]
    newest: int
    """The last number that it takes into account."""


class IdleJobs:
    def __init__(self, schedd: str, submitter: str) -> None:
        self._schedd = schedd
        self._submitter = submitter
        self._significant: tuple[str, ...] = ("jobprio",)
        self._autoclusters: dict[_Signature, Autocluster] = {}
        self._signatures: dict[JobId, _Signature] = {}
        self._numbered: dict[int, Autocluster] = {}
        self._last_number = 0
        self._shortlists: dict[Kind, _Shortlist] = {}

    def add(self, job_id: JobId, job: Ad) -> None:
        signature = self._signatures[job_id] = job.signature(self._significant)
        if signature not in self._autoclusters:
            self._last_number += 1
            new = self._autoclusters[signature] = Autocluster(self._last_number, job)
            self._numbered[new.number] = new
        self._autoclusters[signature].add(job_id, job)

    def discard(self, job_id: JobId) -> None:
        if (signature := self._signatures.pop(job_id, None)) is not None:
            self._autoclusters[signature].discard(job_id)
            if not self._autoclusters[signature].jobs:
                del self._numbered[self._autoclusters.pop(signature).number]

    def distinguish(self, names: Iterable[str]) -> bool:
        """Make these attributes significant too, and say whether any of them is new."""
        wider = {*self._significant, *names}
        if len(wider) == len(self._significant):
            return False
        jobs = [job for each in self._autoclusters.values() for job in each.jobs.items()]
        self._significant, self._autoclusters, self._numbered = tuple(sorted(wider)), {}, {}
        for job_id, job in jobs:
            self.add(job_id, job)
        return True

    def in_order(self) -> list[Autocluster]:
        """By priority, and then in order of submission."""
        return sorted(self._autoclusters.values(), key=attrgetter("turn"))

    def requests(self) -> list[SlotRequest]:
        """One for each autocluster, in order."""
        autoclusters = self.in_order()
        batches = _batches(autoclusters)
        return [
            SlotRequest(
                self._schedd,
                self._submitter,
                each.jobs[each.first()].copy(),
                len(each.jobs),
                each.number,
                tuple(batches.get(each.number, ())),
            )
            for each in autoclusters
        ]

    def like(self, job: Ad) -> list[JobId]:
        """The jobs of this one's autocluster."""
        autocluster = self._autoclusters.get(job.signature(self._significant))
        return list(autocluster.jobs) if autocluster else []

    def first_like(self, job: Ad) -> JobId | None:
        """The job that takes a match which was made for this one."""
        autocluster = self._autoclusters.get(job.signature(self._significant))
        return autocluster.first() if autocluster else None

    def first_for(self, matcher: Matcher, slot: Candidate, limits: str) -> JobId | None:
        """The job that takes a claim on this slot when the claim's last job has ended.

        It must have these concurrency limits, and the slot's RANK must like it no less. If such a
        job is too costly to find, none does: the claim goes back, and cycles do the work.
        """
        most_work, rank = matcher.excess_work + MOST_WORK, slot.ad.number("CurrentRank")
        while self._autoclusters:
            found, shortlist = None, self._shortlist(matcher.slot_kind(slot))
            for each in sorted([self._numbered[n] for n in shortlist], key=attrgetter("turn")):
                fit = matcher.fit(each.sample, slot)
                if fit and fit.slot_rank >= rank and limits_of(each.sample.ad, slot.ad) == limits:
                    found = each
                elif not fit and matcher.remembers(each.sample, slot):
                    shortlist.remove(each.number)
                if found or matcher.excess_work > most_work:
                    break
            if not self.distinguish(matcher.job_attributes):
                return found.first() if found else None
        return None

    def _shortlist(self, kind: Kind) -> set[int]:
        """Bring a shortlist up to date. With it, jobs that fit no claim are not tried each time."""
        if known := self._shortlists.pop(kind, None):
            added = range(known.newest + 1, self._last_number + 1)
            numbers = {n for n in (*known.numbers, *added) if n in self._numbered}
        else:
            numbers = set(self._numbered)
        self._shortlists[kind] = _Shortlist(numbers, self._last_number)
        if len(self._shortlists) > _MOST_SHORTLISTS:
            del self._shortlists[next(iter(self._shortlists))]
        return numbers


def _batches(autoclusters: Sequence[Autocluster]) -> dict[int, list[tuple[int, int]]]:
    """By autocluster, as `SlotRequest.batches`. Empty if none has another's job among its own."""
    ends = ((-each.priority, max(each.jobs)) for each in autoclusters)
    if all(end < after.turn for after, end in zip(autoclusters[1:], ends, strict=False)):
        return {}
    jobs = sorted((-each.priority, job, each.number) for each in autoclusters for job in each.jobs)
    batches: dict[int, list[tuple[int, int]]] = {}
    for place, (number, batch) in enumerate(groupby(jobs, itemgetter(2))):
        batches.setdefault(number, []).append((place, len(list(batch))))
    return batches
