"""A submitter's turn in a cycle: matching their jobs in order, as far as an allowance goes.

A partitionable slot is matched once, and all that is free in it counts against the allowance. Its
*leftovers* go to the same submitter's other jobs. HTCondor's schedd does that as it claims the
slot, whatever their quota or ceiling. Here it is planned with the cycle, so that one plan tells who
starts.

When costly expressions have used up the work that one submitter may cause, their other requests
wait for the next cycle, which goes on from the matches that are remembered.
"""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from minicondor.jobs.universes import is_gang
from minicondor.protocol.negotiation import Match, SlotRequest

from .causes import Cause, Rejection
from .fair_share import Allowance
from .matching import MOST_WORK, Candidate, Matcher
from .negotiation import Choice, CycleView, Negotiation, Preemption
from .policy import NegotiatorPolicy
from .slot_table import KnownSlot, weight_of


@dataclass(eq=False, slots=True)
class _Demand:
    """A request, and how many slots it still lacks."""

    request: SlotRequest
    left: int
    passed_over: Rejection | None = None
    """The concurrency limit that kept it from a slot."""


@dataclass(slots=True)
class _Batch:
    """Jobs of one request that are next to each other in their submitter's order."""

    demand: _Demand
    left: int


@dataclass(eq=False, slots=True)
class Submitter:
    name: str
    is_asked: bool
    """Their ad shows idle jobs."""
    batches: deque[_Batch] = field(default_factory=deque)
    work: int = 0
    quota: int | None = None
    """The most that their group could hold when it last had its turn."""


class _Leftovers(NamedTuple):
    submitter: Submitter
    schedd: str
    place: int
    slot: KnownSlot


class Matchmaker:
    def __init__(
        self, policy: NegotiatorPolicy, view: CycleView, pool: Negotiation, matcher: Matcher
    ) -> None:
        self._policy = policy
        self._matcher = matcher
        self._pool = pool
        self._demands = [_Demand(request, request.count) for request in view.requests]
        self.submitters = _submitters(view, self._demands)
        self.matches: list[Match] = []
        self.satisfied: set[str] = set()
        self._unfilled: list[_Leftovers] = []
        self._unused: list[_Leftovers] = []

    def finish(self) -> list[tuple[SlotRequest, Rejection]]:
        """Fill the leftovers, and say why each request that still lacks slots got no more."""
        self._fill()
        for leftovers in self._unused:
            self._pool.offer_again(leftovers.place, leftovers.slot)
        return [(d.request, self._rejection(d)) for d in self._demands if d.left]

    def turn(self, submitter: Submitter, allowance: Allowance, *, may_exceed: bool) -> bool:
        """Match a submitter's jobs in order, and say whether their allowance held them back.

        With `may_exceed`, a slot whose RANK prefers a job can be taken beyond the allowance.
        """
        batches, rejected, matches = submitter.batches, set[_Demand](), len(self.matches)
        while batches and not batches[0].left:
            batches.popleft()
        for batch in batches:
            demand, choices = batch.demand, None
            while batch.left and demand not in rejected and (may_exceed or not allowance.is_spent):
                if choices is None:
                    choices = self._choices(submitter, demand, allowance)
                if choice := self._next(submitter, demand, choices):
                    was_spent = allowance.is_spent
                    self._take(submitter, batch, choice)
                    allowance.spend(choice.offer.weight, is_free=choice.is_free)
                    choices = choices if allowance.is_spent == was_spent else None
                else:
                    rejected.add(demand)
        if not (rejected or any(batch.left for batch in batches)):
            won = self.matches[matches:]
            self.satisfied.update(match.schedd for match in won if not is_gang(match.job))
        if self._policy.fills_pool:
            self._fill()
        return allowance.is_spent or allowance.has_refused

    def _next(
        self, submitter: Submitter, demand: _Demand, choices: Iterator[Choice]
    ) -> Choice | None:
        if submitter.work > MOST_WORK or any(self._pool.limits_reached(demand.request)):
            return None
        work_before = self._matcher.excess_work
        choice = next(choices, None)
        submitter.work += self._matcher.excess_work - work_before
        return choice

    def _choices(
        self, submitter: Submitter, demand: _Demand, allowance: Allowance
    ) -> Iterator[Choice]:
        """The slots that a request can have within an allowance, best first."""
        pool, request = self._pool, demand.request
        job = Candidate(pool.as_matched(submitter.name, request.job))
        choices = pool.claimed_choices(submitter.name, job)
        if allowance.is_spent:
            choices = (choice for choice in choices if choice.cost[0] is Preemption.BY_RANK)
        else:
            choices = heapq.merge(self._free_choices(job, allowance), choices)
        is_repeat = False
        for choice in choices:
            if not _is_allowed(choice, allowance, is_repeat=is_repeat):
                allowance.has_refused = True
            elif limit := pool.limit_on_slot(job.ad, choice.offer.ad):
                demand.passed_over = limit
            else:
                yield choice
                is_repeat = not is_gang(request.job)

    def _free_choices(self, job: Candidate, allowance: Allowance) -> Iterator[Choice]:
        """The job's free choices, until the allowance can cover none of the rest."""
        lightest = self._pool.lightest(job)
        for choice in self._pool.free_choices(job):
            if not allowance.covers_free(lightest):
                allowance.has_refused = True
                return
            yield choice

    def _take(self, submitter: Submitter, batch: _Batch, choice: Choice) -> None:
        if not self._policy.fills_pool:
            self._pool.charge(submitter.name, choice.offer.weight)
        if leftovers := self._match(batch, choice):
            schedd = batch.demand.request.schedd
            self._unfilled.append(_Leftovers(submitter, schedd, choice.place, leftovers))
            if self._policy.is_depth_first:
                self._fill()

    def _match(self, batch: _Batch, choice: Choice) -> KnownSlot | None:
        batch.left -= 1
        batch.demand.left -= 1
        match, leftovers = self._pool.take(batch.demand.request, choice)
        self.matches.append(match)
        if self._policy.fills_pool:
            self._pool.charge(match.submitter, weight_of(match.slot))
        return leftovers

    # Leftovers

    def _fill(self) -> None:
        """Give the leftovers to their submitters' jobs, one job for each slot in turn."""
        fillers = deque(map(self._filler, self._unfilled))
        self._unfilled = []
        while fillers:
            filler = fillers.popleft()
            if next(filler, False):
                fillers.append(filler)

    def _filler(self, leftovers: _Leftovers) -> Iterator[bool]:
        """Fill one slot. It yields after each job."""
        submitter, schedd, place, slot = leftovers
        batches = submitter.batches if self._policy.claims_leftovers else ()
        for batch in batches:
            request = batch.demand.request
            # The schedd starts no job with concurrency limits that a cycle has not counted.
            if not batch.left or request.schedd != schedd or "ConcurrencyLimits" in request.job:
                continue
            job = Candidate(self._pool.as_matched(submitter.name, request.job))
            while batch.left and (choice := self._leftover(leftovers, request, job, slot)):
                if (rest := self._match(batch, choice)) is None:
                    return
                slot = rest
                yield True
        if self._policy.fills_pool:
            self._pool.offer_again(place, slot)
        else:
            self._unused.append(leftovers._replace(slot=slot))

    def _leftover(
        self, leftovers: _Leftovers, request: SlotRequest, job: Candidate, slot: KnownSlot
    ) -> Choice | None:
        submitter, reached = leftovers.submitter, list(self._pool.limits_reached(request))
        if self._policy.fills_pool:
            is_barred = bool(reached or self._beyond_quota(submitter, request))
        else:
            is_barred = any(limit.cause is Cause.MAX_JOBS_RUNNING for limit in reached)
        if is_barred or submitter.work > MOST_WORK:
            return None
        work_before = self._matcher.excess_work
        choice = self._pool.choice(submitter.name, job, leftovers.place, slot)
        submitter.work += self._matcher.excess_work - work_before
        return choice

    # Rejections

    def _rejection(self, demand: _Demand) -> Rejection:
        pool, request = self._pool, demand.request
        if limit := next(pool.limits_reached(request), demand.passed_over):
            return limit
        if quota := pool.quota_reached(request.submitter):
            return quota
        submitter = self.submitters[request.submitter]
        if submitter.work > MOST_WORK:
            return Rejection(Cause.COSTLY_MATCHING)
        if not pool.has_offers:
            return Rejection(Cause.NO_MATCH)
        choice = self._next(submitter, demand, self._any_free(submitter, request))
        if choice is None:
            return Rejection(Cause.NO_MATCH)
        if quota := self._beyond_quota(submitter, request):
            return quota
        is_untouched = choice.offer is pool.offers[choice.place]
        return Rejection(Cause.FAIR_SHARE if is_untouched else Cause.WAITING_FOR_CYCLE)

    def _beyond_quota(self, submitter: Submitter, request: SlotRequest) -> Rejection | None:
        if submitter.quota is None:
            return None
        group = self._policy.groups.of(submitter.name)
        in_use, needed = self._pool.group_use[group], self._pool.job_weight(request.job)
        if in_use + needed <= submitter.quota:
            return None
        return Rejection(Cause.GROUP_QUOTA, submitter.quota, in_use, needed, group.name)

    def _any_free(self, submitter: Submitter, request: SlotRequest) -> Iterator[Choice]:
        job = Candidate(self._pool.as_matched(submitter.name, request.job))
        yield from self._pool.free_choices(job)


def _submitters(view: CycleView, demands: Sequence[_Demand]) -> dict[str, Submitter]:
    found = {name: Submitter(name, is_asked=False) for name in view.bystanders}
    for name in *view.submitters, *(request.submitter for request in view.requests):
        found[name] = Submitter(name, is_asked=True)
    batches = [
        (demand.request.schedd, place, _Batch(demand, count))
        for demand in demands
        for place, count in demand.request.batches or [(0, demand.left)]
    ]
    for _, _, batch in sorted(batches, key=lambda each: each[:2]):
        found[batch.demand.request.submitter].batches.append(batch)
    return found


def _is_allowed(choice: Choice, allowance: Allowance, *, is_repeat: bool) -> bool:
    """Whether the allowance covers a choice.

    `is_repeat` says that a job like this one has just been matched. HTCondor then takes the next
    slot from a list that it has kept, and tests it differently.
    """
    weight, preemption = choice.offer.weight, choice.cost[0]
    if preemption is Preemption.NONE:
        return allowance.covers_free(weight)
    if is_repeat:
        return allowance.covers(weight) or allowance.covers_free(weight)
    return preemption is Preemption.BY_RANK or allowance.covers(weight)
