"""One negotiation cycle: who gets which slot, and why the others get none.

Slots are dealt one at a time to whoever is furthest below their share, and shares are inverse to
priorities. A claimed slot can be had by a job that its RANK prefers, or by a submitter of better
priority who is below their share, however slightly, if PREEMPTION_REQUIREMENTS allows.

Each submitter has an allowance of work. When costly expressions have used it up, their other
requests wait for the next cycle, which goes on from the matches that are remembered.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from minicondor.classad import Ad, Reads, Stored, is_true, trace
from minicondor.jobs.universes import is_gang
from minicondor.protocol.negotiation import Match, SlotRequest

from .carving import dynamic_slot, is_partitionable, remainder, resources
from .causes import Cause, Rejection
from .fair_share import Account, with_submitter
from .limits import units
from .matching import ALLOWANCE, Candidate, Fit, Matcher, as_rank
from .policy import NegotiatorPolicy
from .slot_index import SlotIndex
from .slot_table import KnownSlot, SlotTable, Usage, natural_order, weight_of


class CycleView(NamedTuple):
    """All that a cycle decides from."""

    now: float
    slots: SlotTable
    accounts: Mapping[str, Account]
    submitters: Sequence[str] = ()
    """Those who have idle jobs."""
    requests: Sequence[SlotRequest] = ()
    """Each submitter's are in the order in which they are to be served."""
    running: Mapping[str, tuple[int, int]] = {}
    """By schedd: how many jobs count against its MAX_JOBS_RUNNING, and that limit."""
    outstanding: Mapping[str, KnownSlot] = {}
    """By claim id, the earlier matches that no slot's ad shows yet, as they will once claimed."""


class CyclePlan(NamedTuple):
    matches: list[Match]
    rejections: list[tuple[SlotRequest, Rejection]]
    offered: int
    """How many slots were on offer."""
    significant: set[str]
    """The job attributes that were read. Unless the jobs behind each request agree on all of
    these, the plan is void: they must be regrouped, and the cycle planned again."""

    @property
    def is_unfinished(self) -> bool:
        return any(rejection.cause is Cause.COSTLY_MATCHING for _, rejection in self.rejections)


class Preemption(IntEnum):
    """What it takes for a job to have a slot, the most preferred first."""

    NONE = 0
    BY_RANK = 1
    BY_PRIORITY = 2


_Cost = tuple[Preemption, float]
"""The preemption that a match needs, and its negated PREEMPTION_RANK."""
_FREE = Preemption.NONE, 0.0
_Choice = tuple[tuple[float, float, float], _Cost, int, Fit, KnownSlot]
"""A slot that a job may have. They sort with the best first; the integer is its place on offer."""
_FEW_KINDS = 50
"""With so few kinds of slot, remembered matches are quicker than the index."""


def matcher_for(policy: NegotiatorPolicy) -> Matcher:
    return Matcher(policy.pre_job_rank, policy.post_job_rank)


def plan_cycle(policy: NegotiatorPolicy, view: CycleView, matcher: Matcher) -> CyclePlan:
    """Decide a cycle. `matcher` comes from `matcher_for`, and may be kept for later cycles."""
    return Negotiation(policy, view, matcher).run()


def expected_usage(slots: SlotTable, outstanding: Mapping[str, KnownSlot]) -> Usage:
    """The pool's usage as it will be when the outstanding matches are claimed."""
    usage = slots.usage.copy()
    for claimed in outstanding.values():
        usage.count(claimed)
        slot = slots.slots[claimed.ad.string("Name")]
        if is_partitionable(slot.ad):
            usage.weight -= claimed.weight
        else:
            usage.count(slot, -1)
    return usage


def _offers(policy: NegotiatorPolicy, view: CycleView) -> list[KnownSlot]:
    """The slots on offer, less what the outstanding matches will take."""
    offers = view.slots.on_offer(policy)
    for claim_id, claimed in view.outstanding.items():
        name = claimed.ad.string("Name")
        offer = offers.pop(name, None)
        if offer and len(offer.claim_ids) > 1:
            others = [each for each in offer.claim_ids if each != claim_id]
            offers[name] = KnownSlot(remainder(offer.ad, resources(claimed.ad)), others)
    return [offers[name] for name in natural_order(offers)]


class Negotiation:
    """A cycle in progress. Before `run`, its methods tell how things stand as the cycle begins."""

    def __init__(self, policy: NegotiatorPolicy, view: CycleView, matcher: Matcher) -> None:
        self._policy = policy
        self._view = view
        self._matcher = matcher
        self._usage = usage = expected_usage(view.slots, view.outstanding)
        self._in_use = {name: weight for name, (_, weight) in usage.held.items()}
        self._running = dict(view.running)
        self._priorities: dict[str, float] = {}
        self.offers = _offers(policy, view)
        self._left = dict(enumerate(self.offers))
        self._reads = Reads()
        self._index: SlotIndex | None = None
        self._found: dict[object, tuple[list[_Choice], list[int]]] = {}

    def run(self) -> CyclePlan:
        plan = CyclePlan([], [], len(self.offers), set())
        by_submitter: dict[str, list[SlotRequest]] = {}
        for request in self._view.requests:
            by_submitter.setdefault(request.submitter, []).append(request)
        turns = [
            (self._turn(name), name, self._serve(requests, plan))
            for name, requests in by_submitter.items()
        ]
        heapq.heapify(turns)
        while turns:
            _, name, matches = heapq.heappop(turns)
            if match := next(matches, None):
                plan.matches.append(match)
                heapq.heappush(turns, (self._turn(name), name, matches))
        # A limit can turn a request down before any match has read its name.
        plan.significant.update(
            self._job_attributes(), ["concurrencylimits"] if by_submitter else []
        )
        return plan

    def priority(self, submitter: str) -> float:
        if submitter not in self._priorities:
            now = self._view.now
            account = self._view.accounts.get(submitter) or Account(now)
            self._priorities[submitter] = self._policy.priority(submitter, account, now)
        return self._priorities[submitter]

    def as_matched(self, submitter: str, job: Ad) -> Ad:
        return with_submitter(job, self.priority(submitter), self._in_use.get(submitter, 0.0))

    def limits_reached(self, request: SlotRequest, claims: int = 1) -> Iterator[Rejection]:
        """Each limit on numbers that keeps a request from having this many more claims."""
        running, most = self._running.get(request.schedd, (0, 1))
        if running >= most and not is_gang(request.job):
            yield Rejection(Cause.MAX_JOBS_RUNNING, most, running, 1)
        yield from self._concurrency_limits(request.job.string("ConcurrencyLimits"), claims)
        account = self._view.accounts.get(request.submitter)
        in_use = self._in_use.get(request.submitter, 0.0)
        if account and 0 <= account.ceiling <= in_use:
            yield Rejection(Cause.SUBMITTER_CEILING, account.ceiling, in_use, 1)

    def cost(self, submitter: str, job: Ad, offer: KnownSlot, fit: Fit) -> _Cost | None:
        """The preemption by which a job that fits may have the slot. None if it may not."""
        if not offer.holder:
            return _FREE
        current = offer.ad.number("CurrentRank")
        by_rank = fit.slot_rank > current
        if not by_rank and (fit.slot_rank < current or not self._outranks(submitter, offer.holder)):
            return None
        theirs = Ad(self._holder_facts(offer.holder), offer.ad)
        ours = self.as_matched(submitter, job)
        policy = self._policy
        if not (
            by_rank or is_true(trace(policy.preemption_requirements, theirs, ours, self._reads))
        ):
            return None
        rank = as_rank(trace(policy.preemption_rank, theirs, ours, self._reads))
        return Preemption.BY_RANK if by_rank else Preemption.BY_PRIORITY, -rank

    def _outranks(self, submitter: str, holder: str) -> bool:
        """Whether a submitter has the better priority, and is below their share."""
        priority = self.priority(submitter)
        is_below_share = self._in_use.get(submitter, 0.0) < self._pie / priority - 1e-9
        return priority < self.priority(holder) and is_below_share

    @cached_property
    def _pie(self) -> float:
        """The share of a submitter whose priority is 1."""
        holders = (offer.holder for offer in self.offers if offer.holder)
        present = sorted({*self._view.submitters, *self._usage.held, *holders})
        return self._usage.weight / (sum(1 / self.priority(name) for name in present) or 1)

    def _holder_facts(self, submitter: str) -> dict[str, Stored]:
        return {
            "RemoteUserPrio": self.priority(submitter),
            "RemoteUserResourcesInUse": self._in_use.get(submitter, 0.0),
        }

    def _concurrency_limits(self, text: str, claims: int = 1) -> Iterator[Rejection]:
        for name, each in units(text).items():
            allowed, in_use = self._policy.limit(name), self._usage.limits.get(name, 0.0)
            if in_use + each * claims > allowed:
                yield Rejection(Cause.CONCURRENCY_LIMIT, allowed, in_use, each * claims, name)

    def _turn(self, submitter: str) -> float:
        """The lowest is served next. Counting half a slot ahead rounds a share to whole slots."""
        return (self._in_use.get(submitter, 0.0) + 0.5) * self.priority(submitter)

    def _serve(self, requests: Sequence[SlotRequest], plan: CyclePlan) -> Iterator[Match]:
        """Make one submitter's matches, each when their turn comes."""
        spent = 0
        for request in requests:
            passed_over: list[Rejection] = []
            best = self._best_first(request, passed_over)
            for _ in range(request.count):
                rejection = next(self.limits_reached(request), None)
                if not rejection and spent > ALLOWANCE:
                    rejection = Rejection(Cause.COSTLY_MATCHING)
                work_before = self._matcher.excess_work
                found = None if rejection else next(best, None)
                spent += self._matcher.excess_work - work_before
                if found:
                    yield self._take(request, *found)
                    continue
                rejection = rejection or next(iter(passed_over), Rejection(Cause.NO_MATCH))
                plan.rejections.append((request, rejection))
                break

    def _best_first(
        self, request: SlotRequest, passed_over: list[Rejection]
    ) -> Iterator[tuple[int, Fit]]:
        """The offers that suit a request. Other requests may take and carve them meanwhile.

        A job's limits may depend on the slot. Those that rule a slot out go into `passed_over`.
        """
        submitter = request.submitter
        job = Candidate(self.as_matched(submitter, request.job))
        free, claimed = self._fitting(job)
        choices = [*free, *filter(None, (self._choice(submitter, job, at) for at in claimed))]
        if claimed:
            heapq.heapify(choices)
        while choices:
            _, _, place, fit, offer = heapq.heappop(choices)
            if self._left.get(place) is offer:
                if not self.cost(submitter, job.ad, offer, fit):
                    continue
                limits = job.ad.string("ConcurrencyLimits", "", offer.ad)
                if limits and (reached := next(self._concurrency_limits(limits), None)):
                    passed_over.append(reached)
                    continue
                yield place, fit
            # What is left of a partitionable slot is on offer in its place.
            if choice := self._choice(submitter, job, place):
                heapq.heappush(choices, choice)

    def _fitting(self, job: Candidate) -> tuple[list[_Choice], list[int]]:
        """The free offers that fit, best first, and the places of claimed ones that may."""
        if found := self._found.get(self._signature(job)):
            return found
        left = self._left
        if self._matcher.slot_kinds > _FEW_KINDS:
            self._index = self._index or SlotIndex([offer.ad for offer in self.offers])
            left = {place: left[place] for place in self._index.passing(job.ad) if place in left}
        claimed = [place for place, offer in left.items() if offer.holder]
        if claimed:
            left = {place: offer for place, offer in left.items() if not offer.holder}
        fits = zip(left.items(), self._matcher.fit_each(job, left.values()), strict=True)
        free = sorted(
            [(fit.order, _FREE, place, fit, offer) for (place, offer), fit in fits if fit]
        )
        self._found[self._signature(job)] = free, claimed
        return free, claimed

    def _job_attributes(self) -> tuple[str, ...]:
        indexed = self._index.job_attributes if self._index else ()
        if not (indexed or self._reads.target):
            return self._matcher.job_attributes
        return tuple(sorted(self._reads.target.union(self._matcher.job_attributes, indexed)))

    def _signature(self, job: Candidate) -> object:
        """Equal for jobs that agree on all that the cycle has read so far."""
        names = self._job_attributes()
        return names, job.ad.signature(names)

    def _choice(self, submitter: str, job: Candidate, place: int) -> _Choice | None:
        offer = self._left.get(place)
        fit = offer and self._matcher.fit(job, offer)
        if offer and fit and (cost := self.cost(submitter, job.ad, offer, fit)):
            return fit.order, cost, place, fit, offer
        return None

    def _take(self, request: SlotRequest, place: int, fit: Fit) -> Match:
        offer = self._left.pop(place)
        slot, weight = offer.ad, offer.weight
        if fit.takes is not None:
            if len(offer.claim_ids) > 1:
                self._left[place] = KnownSlot(remainder(slot, fit.takes), offer.claim_ids[1:])
            slot = dynamic_slot(slot, fit.takes)
            weight = weight_of(slot)
        self._in_use[request.submitter] = self._in_use.get(request.submitter, 0.0) + weight
        if offer.holder:
            self._in_use[offer.holder] = self._in_use.get(offer.holder, 0.0) - weight
        taken = self._usage.limits
        for name, amount in units(request.job.string("ConcurrencyLimits", "", slot)).items():
            taken[name] = taken.get(name, 0.0) + amount
        if request.schedd in self._running and not is_gang(request.job):
            running, most = self._running[request.schedd]
            self._running[request.schedd] = running + 1, most
        return Match(request.schedd, request.submitter, request.job, slot, offer.claim_ids[0])
