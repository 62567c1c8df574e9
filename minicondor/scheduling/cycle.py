"""One negotiation cycle: who gets which slot, and why the others get none.

Slots are dealt in rounds, to submitters in order of priority. A submitter's *allowance* is their
share of the pool less what they hold, and shares are inverse to priorities. Whoever could not use
more drops out, and the rest share the whole pool afresh in the next round. So a cycle may end with
slots free, when each share that is left is a fraction of one.

A partitionable slot is matched once, and all that is free in it counts against the allowance. Its
*leftovers* go to the same submitter's other jobs. HTCondor's schedd does that as it claims the
slot. Here it is planned with the cycle, so that one plan tells who starts.

When costly expressions have used up the work that one submitter may cause, their other requests
wait for the next cycle, which goes on from the matches that are remembered.
"""

import heapq
import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from minicondor.jobs.universes import is_gang
from minicondor.protocol.negotiation import Match, SlotRequest

from .causes import Cause, Rejection
from .fair_share import Allowance, shares
from .matching import MOST_WORK, Candidate, Matcher
from .negotiation import Choice, CycleView, Negotiation, Preemption
from .policy import NegotiatorPolicy
from .slot_table import KnownSlot


class CyclePlan(NamedTuple):
    matches: Sequence[Match] = ()
    rejections: Sequence[tuple[SlotRequest, Rejection]] = ()
    offered: int = 0
    """How many slots were on offer."""
    significant: frozenset[str] = frozenset()
    """The job attributes that were read. Unless the jobs behind each request agree on all of
    these, the plan is void: they must be regrouped, and the cycle planned again."""
    in_use: Mapping[str, float] = {}
    """What each submitter is charged for until the next cycle."""
    satisfied: frozenset[str] = frozenset()
    """The schedds at which some submitter's turn matched all their remaining jobs."""

    @property
    def is_unfinished(self) -> bool:
        return any(rejection.cause is Cause.COSTLY_MATCHING for _, rejection in self.rejections)


def plan_cycle(policy: NegotiatorPolicy, view: CycleView, matcher: Matcher) -> CyclePlan:
    """Decide a cycle. `matcher` comes from `matcher_for`, and may be kept for later cycles."""
    return _Cycle(policy, view, matcher).run()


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
class _Submitter:
    name: str
    is_asked: bool
    """Their ad shows idle jobs."""
    batches: deque[_Batch] = field(default_factory=deque)
    work: int = 0


class _Leftovers(NamedTuple):
    submitter: _Submitter
    place: int
    slot: KnownSlot


class _Cycle:
    def __init__(self, policy: NegotiatorPolicy, view: CycleView, matcher: Matcher) -> None:
        self._policy = policy
        self._matcher = matcher
        self._pool = Negotiation(policy, view, matcher)
        self._least_weight = 0.0 if policy.fills_pool else view.slots.least_weight()
        self._demands = [_Demand(request, request.count) for request in view.requests]
        self._submitters = _submitters(view, self._demands)
        self._matches: list[Match] = []
        self._satisfied: set[str] = set()
        self._unfilled: list[_Leftovers] = []
        self._unused: list[_Leftovers] = []

    def run(self) -> CyclePlan:
        self._deal()
        self._fill()
        for _, place, slot in self._unused:
            self._pool.offer_again(place, slot)
        rejections = [(d.request, self._rejection(d)) for d in self._demands if d.left]
        # A limit can turn a request down before any match has read its name.
        significant = frozenset([*self._pool.job_attributes(), "concurrencylimits"])
        return CyclePlan(
            self._matches,
            rejections,
            len(self._pool.offers),
            significant if self._demands else frozenset(),
            self._pool.in_use,
            frozenset(self._satisfied),
        )

    # Rounds

    def _deal(self) -> None:
        pool, present = self._pool, list(self._submitters.values())
        if not self._policy.considers_preemption:
            present = [submitter for submitter in present if submitter.is_asked]
        is_first = True
        while present and pool.has_offers:
            share = shares({s.name: pool.priority(s.name) for s in present}, pool.total_weight)
            if is_first:
                present.sort(key=lambda submitter: self._precedence(submitter.name, share))
            matches = len(self._matches)
            staying = self._round(present, share, is_first=is_first)
            if len(staying) == len(present) and len(self._matches) == matches:
                break
            present, is_first = staying, False

    def _precedence(self, name: str, share: Mapping[str, float]) -> tuple[float, float, str]:
        """Of two submitters with one priority, the one who has less of their share goes first."""
        held = self._pool.in_use.get(name, 0.0)
        return self._pool.priority(name), held / (max(share[name], held) or math.inf), name

    def _round(
        self, present: list[_Submitter], share: Mapping[str, float], *, is_first: bool
    ) -> list[_Submitter]:
        """Give each submitter a turn, and return those who could use more."""
        in_use = self._pool.in_use

        def due(name: str) -> float:
            return max(share[name] - in_use.get(name, 0.0), 0.0)

        left_to_deal = sum(map(due, share))
        staying = []
        for submitter in present:
            if not (submitter.is_asked and self._pool.has_offers):
                continue
            most = min(due(submitter.name), left_to_deal)
            if most < self._least_weight and not is_first:
                staying.append(submitter)
                continue
            held = in_use.get(submitter.name, 0.0)
            may_exceed = is_first and self._policy.considers_preemption
            if self._turn(submitter, Allowance(most), may_exceed=may_exceed):
                staying.append(submitter)
            if self._policy.fills_pool:
                self._fill()
            left_to_deal -= in_use.get(submitter.name, 0.0) - held
        return staying

    def _turn(self, submitter: _Submitter, allowance: Allowance, *, may_exceed: bool) -> bool:
        """Match a submitter's jobs in order, and say whether their allowance held them back.

        With `may_exceed`, a slot whose RANK prefers a job can be taken beyond the allowance.
        """
        batches, rejected, matches = submitter.batches, set[_Demand](), len(self._matches)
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
                    allowance.spend(choice.offer.weight, is_free=not choice.offer.holder)
                    choices = choices if allowance.is_spent == was_spent else None
                else:
                    rejected.add(demand)
        if not (rejected or any(batch.left for batch in batches)):
            won = self._matches[matches:]
            self._satisfied.update(match.schedd for match in won if not is_gang(match.job))
        return allowance.is_spent or allowance.has_refused

    def _next(
        self, submitter: _Submitter, demand: _Demand, choices: Iterator[Choice]
    ) -> Choice | None:
        if submitter.work > MOST_WORK or any(self._pool.limits_reached(demand.request)):
            return None
        work_before = self._matcher.excess_work
        choice = next(choices, None)
        submitter.work += self._matcher.excess_work - work_before
        return choice

    def _choices(
        self, submitter: _Submitter, demand: _Demand, allowance: Allowance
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
        """It stops once the allowance can cover none of the rest."""
        lightest = self._pool.lightest(job)
        for choice in self._pool.free_choices(job):
            if not allowance.covers_free(lightest):
                allowance.has_refused = True
                return
            yield choice

    def _take(self, submitter: _Submitter, batch: _Batch, choice: Choice) -> None:
        offer = choice.offer
        self._pool.charge(submitter.name, offer.weight)
        if offer.holder:
            self._pool.charge(offer.holder, -offer.weight)
        if leftovers := self._match(batch, choice):
            self._unfilled.append(_Leftovers(submitter, choice.place, leftovers))

    def _match(self, batch: _Batch, choice: Choice) -> KnownSlot | None:
        batch.left -= 1
        batch.demand.left -= 1
        match, leftovers = self._pool.take(batch.demand.request, choice)
        self._matches.append(match)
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
        submitter, place, slot = leftovers
        for batch in submitter.batches:
            # The schedd starts no job with concurrency limits that a cycle has not counted.
            if not batch.left or "ConcurrencyLimits" in batch.demand.request.job:
                continue
            job = Candidate(self._pool.as_matched(submitter.name, batch.demand.request.job))
            while batch.left and (choice := self._leftover(leftovers, batch.demand, job, slot)):
                if (rest := self._match(batch, choice)) is None:
                    return
                slot = rest
                yield True
        if self._policy.fills_pool:
            self._pool.charge(submitter.name, -slot.weight)
            self._pool.offer_again(place, slot)
        else:
            self._unused.append(_Leftovers(submitter, place, slot))

    def _leftover(
        self, leftovers: _Leftovers, demand: _Demand, job: Candidate, slot: KnownSlot
    ) -> Choice | None:
        submitter, place, _ = leftovers
        limits = self._pool.limits_reached(demand.request)
        if submitter.work > MOST_WORK or any(r.cause is Cause.MAX_JOBS_RUNNING for r in limits):
            return None
        work_before = self._matcher.excess_work
        choice = self._pool.choice(submitter.name, job, place, slot)
        submitter.work += self._matcher.excess_work - work_before
        return choice

    # Rejections

    def _rejection(self, demand: _Demand) -> Rejection:
        pool, request = self._pool, demand.request
        if limit := next(pool.limits_reached(request), demand.passed_over):
            return limit
        submitter = self._submitters[request.submitter]
        if submitter.work > MOST_WORK:
            return Rejection(Cause.COSTLY_MATCHING)
        if not pool.has_offers:
            return Rejection(Cause.NO_MATCH)
        choice = self._next(submitter, demand, self._any_free(submitter, request))
        if choice is None:
            return Rejection(Cause.NO_MATCH)
        is_untouched = choice.offer is pool.offers[choice.place]
        return Rejection(Cause.FAIR_SHARE if is_untouched else Cause.WAITING_FOR_CYCLE)

    def _any_free(self, submitter: _Submitter, request: SlotRequest) -> Iterator[Choice]:
        job = Candidate(self._pool.as_matched(submitter.name, request.job))
        yield from self._pool.free_choices(job)


def _submitters(view: CycleView, demands: Sequence[_Demand]) -> dict[str, _Submitter]:
    found = {name: _Submitter(name, is_asked=False) for name in view.bystanders}
    for name in *view.submitters, *(request.submitter for request in view.requests):
        found[name] = _Submitter(name, is_asked=True)
    batches = [
        (demand.request.schedd, place, _Batch(demand, count))
        for demand in demands
        for place, count in demand.request.batches or [(0, demand.left)]
    ]
    for _, _, batch in sorted(batches, key=lambda each: each[:2]):
        found[batch.demand.request.submitter].batches.append(batch)
    return found


def _is_allowed(choice: Choice, allowance: Allowance, *, is_repeat: bool) -> bool:
    """`is_repeat` says that a job like this one has just been matched.

    HTCondor then takes the next slot from a list that it has kept, and tests it differently.
    """
    weight, preemption = choice.offer.weight, choice.cost[0]
    if preemption is Preemption.NONE:
        return allowance.covers_free(weight)
    if is_repeat:
        return allowance.covers(weight) or allowance.covers_free(weight)
    return preemption is Preemption.BY_RANK or allowance.covers(weight)
