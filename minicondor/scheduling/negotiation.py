"""The pool during a cycle: what is on offer, who holds what, and which slots a job could have.

A claimed slot can be had by a job that its RANK prefers, or by another submitter's job if
PREEMPTION_REQUIREMENTS allows. Whose turn it is, and for how much, is up to `cycle.py`.
"""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from minicondor.classad import Ad, Reads, Stored, is_true, parse, trace
from minicondor.jobs.universes import is_gang
from minicondor.protocol.negotiation import Match, SlotRequest

from .carving import (
    dynamic_slot,
    enlarged,
    is_dynamic,
    is_partitionable,
    parent_name,
    remainder,
    resources,
    undivided,
)
from .causes import Cause, Rejection
from .fair_share import Account, with_submitter
from .groups import Group
from .limits import limits_of, units
from .matching import Candidate, Fit, Matcher, as_rank
from .policy import NegotiatorPolicy
from .quotas import Quotas
from .slot_index import SlotIndex
from .slot_order import collectors_order, natural_order
from .slot_table import KnownSlot, SlotTable, Usage, as_weight


class CycleView(NamedTuple):
    """All that a cycle decides from."""

    now: float
    slots: SlotTable
    accounts: Mapping[str, Account]
    submitters: Sequence[str] = ()
    """Those whose ads show idle jobs."""
    requests: Sequence[SlotRequest] = ()
    """Each submitter's are in the order in which they are to be served."""
    running: Mapping[str, tuple[int, int]] = {}
    """By schedd: how many jobs count against its MAX_JOBS_RUNNING, and that limit."""
    outstanding: Mapping[str, KnownSlot] = {}
    """By claim id, the earlier matches that no slot's ad shows yet, as they will once claimed."""
    bystanders: Sequence[str] = ()
    """Those whose ads show only running jobs. They have a share in the first round."""
    advertised: Mapping[str, int] = {}
    """By submitter, the idle and running jobs that their schedds last counted."""


class Preemption(IntEnum):
    """What it takes for a job to have a slot, the most preferred first."""

    NONE = 0
    BY_RANK = 1
    BY_PRIORITY = 2


_Cost = tuple[Preemption, float]
"""The preemption that a match needs, and its negated PREEMPTION_RANK."""
_FREE = Preemption.NONE, 0.0


class Choice(NamedTuple):
    """A slot that a job may have. They sort with the best first."""

    order: tuple[float, float, float]
    cost: _Cost
    place: int
    """Its index in `Negotiation.offers`."""
    fit: Fit
    offer: KnownSlot
    joined: tuple[int, ...] = ()
    """The places of the dynamic slots that are evicted to make a partitionable one this large."""

    @property
    def is_free(self) -> bool:
        return self.cost[0] is Preemption.NONE


class _Fitting(NamedTuple):
    free: list[Choice]
    """With the best last. Some may have been taken since."""
    lightest: float
    """The least weight among those."""
    claimed: list[int]
    """The places of the claimed offers that may fit."""


_FEW_KINDS = 50
"""With so few kinds of slot, remembered matches are quicker than the index."""
_FEW_PAIRS = 2000
"""Nor is the index worth making for so few pairs of a slot and a kind of job."""
_AS_REQUESTED = Ad(
    {name: parse(f"TARGET.Request{name}") for name in ("Cpus", "Memory", "Disk", "GPUs")}
)


def matcher_for(policy: NegotiatorPolicy) -> Matcher:
    return Matcher(policy.pre_job_rank, policy.post_job_rank)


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
    names = natural_order(name for name, offer in offers.items() if not offer.holder)
    if len(names) < len(offers):
        listed = collectors_order(view.slots.slots)
        names += [name for name in listed if name in offers and offers[name].holder]
    return [offers[name] for name in names]


class Negotiation:
    """The offers and the usage. They are as the cycle begins, until `take` or `charge`."""

    def __init__(self, policy: NegotiatorPolicy, view: CycleView, matcher: Matcher) -> None:
        self._policy = policy
        self._view = view
        self._matcher = matcher
        self._usage = usage = expected_usage(view.slots, view.outstanding)
        self.total_weight = usage.weight
        if policy.pool_size_constraint:
            slots = view.slots.slots.values()
            self.total_weight = sum(slot.weight for slot in slots if policy.counts_in_size(slot.ad))
        self.in_use: dict[str, float] = {}
        self.group_use = dict.fromkeys(policy.groups.all, 0.0)
        for name, (_, weight) in usage.held.items():
            self.charge(name, weight)
        self.negotiating: Group | None = None
        """The group whose turn it is."""
        self._running = dict(view.running)
        self._priorities: dict[str, float] = {}
        self.offers = _offers(policy, view)
        self._left = dict(enumerate(self.offers))
        self._offered_again: dict[int, None] = {}
        self._reads = Reads()
        self._index: SlotIndex | None = None
        self._found: dict[object, _Fitting] = {}

    @property
    def has_offers(self) -> bool:
        return bool(self._left)

    def priority(self, submitter: str) -> float:
        if submitter not in self._priorities:
            now = self._view.now
            account = self._view.accounts.get(submitter) or Account(now)
            self._priorities[submitter] = self._policy.priority(submitter, account, now)
        return self._priorities[submitter]

    @cached_property
    def quotas(self) -> Quotas:
        policy = self._policy
        return Quotas(policy.groups, self.total_weight, oversubscribe=policy.oversubscribes)

    def floor(self, submitter: str) -> int:
        account = self._view.accounts.get(submitter)
        return account.floor if account else 0

    def group_demand(self) -> dict[Group, float]:
        """The weight of each group's running and idle jobs.

        HTCondor goes by the submitters' ads, which count a job until the schedd's next count.
        """
        jobs = dict(self._usage.held)
        for request in self._view.requests:
            count, weight = jobs.get(request.submitter, (0, 0.0))
            more = request.count * self.job_weight(request.job)
            jobs[request.submitter] = count + request.count, weight + more
        weights = {name: weight for name, (_, weight) in jobs.items()}
        if not self._policy.fills_pool:
            for name, counted in self._view.advertised.items():
                count, weight = jobs.get(name, (0, 0.0))
                weights[name] = weight * counted / count if count else counted
        demand = dict.fromkeys(self._policy.groups.all, 0.0)
        for name, weight in weights.items():
            demand[self._policy.groups.of(name)] += weight
        return demand

    def job_weight(self, job: Ad) -> float:
        """What the job's slot is likely to weigh."""
        return float(as_weight(trace(self._policy.slot_weight, _AS_REQUESTED, job, self._reads)))

    def as_matched(self, submitter: str, job: Ad) -> Ad:
        ad = with_submitter(job, self.priority(submitter), self.in_use.get(submitter, 0.0))
        if self._policy.groups.are_used:
            group = self.negotiating or self._policy.groups.of(submitter)
            ad.update(self._group_facts("Submitter", submitter))
            ad["SubmitterNegotiatingGroup"] = group.name
            ad["SubmitterAutoregroup"] = group.parent is None and group.autoregroups
        return ad

    def quota_reached(self, submitter: str) -> Rejection | None:
        """A quota that leaves a submitter no free slot, whatever other groups want."""
        group = self._policy.groups.of(submitter)
        cap = None if group.autoregroups else self.quotas.tightest_cap(group, self.group_use)
        if cap and int(self.group_use[group] + cap.room) <= self.group_use[group]:
            return Rejection(Cause.GROUP_QUOTA, cap.most, cap.in_use, 1, cap.group.name)
        return None

    def limits_reached(self, request: SlotRequest, claims: int = 1) -> Iterator[Rejection]:
        """Each limit on numbers that keeps a request from having this many more claims."""
        running, most = self._running.get(request.schedd, (0, 1))
        if running >= most and not is_gang(request.job):
            yield Rejection(Cause.MAX_JOBS_RUNNING, most, running, 1)
        yield from self._concurrency_limits(request.job.string("ConcurrencyLimits"), claims)
        account = self._view.accounts.get(request.submitter)
        in_use = self.in_use.get(request.submitter, 0.0)
        if account and 0 <= account.ceiling <= in_use:
            yield Rejection(Cause.SUBMITTER_CEILING, account.ceiling, in_use, 1)

    def limit_on_slot(self, job: Ad, slot: Ad) -> Rejection | None:
        """A concurrency limit that the job would pass on this slot, if there is one."""
        limits = limits_of(job, slot)
        return next(self._concurrency_limits(limits), None) if limits else None

    def cost(self, submitter: str, job: Ad, offer: KnownSlot, fit: Fit) -> _Cost | None:
        """The preemption by which a job that fits may have the slot. None if it may not."""
        if not offer.holder:
            return _FREE
        current = offer.ad.number("CurrentRank")
        by_rank = fit.slot_rank > current
        if not by_rank and (
            fit.slot_rank < current or not self._may_evict(submitter, offer.holder)
        ):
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

    def free_choices(self, job: Candidate) -> Iterator[Choice]:
        """The unclaimed offers that suit a job, best first. They may be taken meanwhile."""
        free, left = self._fitting(job).free, self._left
        while free and left.get(free[-1].place) is not free[-1].offer:
            free.pop()
        choices: Iterator[Choice] = reversed(free.copy())
        if self._offered_again:
            again = (self.choice("", job, at, left[at]) for at in self._offered_again)
            choices = heapq.merge(choices, sorted(filter(None, again)))
        return (choice for choice in choices if left.get(choice.place) is choice.offer)

    def claimed_choices(self, submitter: str, job: Candidate) -> Iterator[Choice]:
        """Likewise, those that it may preempt. That can depend on what has been taken since."""
        left = self._left
        places = (place for place in self._fitting(job).claimed if place in left)
        choices = [self.choice(submitter, job, at, left[at]) for at in places]
        return (
            choice
            for choice in sorted([*filter(None, choices), *self.joined_choices(submitter, job)])
            if choice.place in left and self.cost(submitter, job.ad, choice.offer, choice.fit)
        )

    def joined_choices(self, submitter: str, job: Candidate) -> Iterator[Choice]:
        """The partitionable slots that would suit a job if some dynamic slots were evicted."""
        for place, parts in self._parts.items():
            parent = self._left.get(place)
            if parent and not self._matcher.fit(job, parent):
                still_there = [at for at in parts if at in self._left]
                if choice := self._join(submitter, job, place, still_there):
                    yield choice

    def _join(self, submitter: str, job: Candidate, place: int, parts: list[int]) -> Choice | None:
        parent = self._left[place]
        whole = self._matcher.fit(job, Candidate(undivided(parent.ad)))
        if whole is None:
            return None
        grown, evicted, worst = parent, [], _FREE
        for at in parts:
            part = self._left[at]
            if cost := self.cost(submitter, job.ad, part, whole):
                grown = KnownSlot(enlarged(grown.ad, resources(part.ad)), parent.claim_ids[:1])
                evicted.append(at)
                worst = max(worst, cost)
                if fit := self._matcher.fit(job, grown):
                    return Choice(fit.order, worst, place, fit, grown, tuple(evicted))
        return None

    @cached_property
    def _parts(self) -> dict[int, list[int]]:
        """By a partitionable slot's place, those of its dynamic slots, the least liked first."""
        if not self._policy.joins_slots:
            return {}
        offers, parts = self.offers, dict[int, list[int]]()
        places = {offer.ad.string("Name"): at for at, offer in enumerate(offers)}
        for at in sorted(places.values(), key=lambda at: offers[at].ad.number("CurrentRank")):
            if is_dynamic(offers[at].ad) and parent_name(offers[at].ad) in places:
                parts.setdefault(places[parent_name(offers[at].ad)], []).append(at)
        return parts

    def lightest(self, job: Candidate) -> float:
        """A lower bound on the weights of the job's `free_choices`."""
        again = (self._left[place].weight for place in self._offered_again)
        return min([self._fitting(job).lightest, *again])

    def choice(self, submitter: str, job: Candidate, place: int, offer: KnownSlot) -> Choice | None:
        fit = self._matcher.fit(job, offer)
        if fit and (cost := self.cost(submitter, job.ad, offer, fit)):
            return Choice(fit.order, cost, place, fit, offer)
        return None

    def take(self, request: SlotRequest, choice: Choice) -> tuple[Match, KnownSlot | None]:
        """Make a match, and return it with what is left of a partitionable slot.

        The slot is no longer on offer, and its submitter is not yet charged for it.
        """
        offer, takes = choice.offer, choice.fit.takes
        self._left.pop(choice.place, None)
        self._offered_again.pop(choice.place, None)
        joined = [self._left.pop(place) for place in choice.joined]
        for evicted in [offer] if offer.holder else joined:
            self.charge(evicted.holder, -evicted.weight)
        slot, leftover = offer.ad, None
        if takes is not None:
            if len(offer.claim_ids) > 1:
                leftover = KnownSlot(remainder(slot, takes), offer.claim_ids[1:])
            slot = dynamic_slot(slot, takes)
        taken = self._usage.limits
        for name, amount in units(limits_of(request.job, slot)).items():
            taken[name] = taken.get(name, 0.0) + amount
        if request.schedd in self._running and not is_gang(request.job):
            running, most = self._running[request.schedd]
            self._running[request.schedd] = running + 1, most
        groups = None
        if self.negotiating:
            groups = self._policy.groups.of(request.submitter).name, self.negotiating.name
        evicts = tuple(each.claim_ids[0] for each in joined)
        claim_id = offer.claim_ids[0]
        match = Match(
            request.schedd, request.submitter, request.job, slot, claim_id, groups, evicts
        )
        return match, leftover

    def charge(self, submitter: str, weight: float) -> None:
        self.in_use[submitter] = self.in_use.get(submitter, 0.0) + weight
        self.group_use[self._policy.groups.of(submitter)] += weight

    def offer_again(self, place: int, leftover: KnownSlot) -> None:
        self._left[place], self._offered_again[place] = leftover, None

    def job_attributes(self) -> tuple[str, ...]:
        """The lower-case names that have been read in jobs so far."""
        indexed = self._index.job_attributes if self._index else ()
        if not (indexed or self._reads.target):
            return self._matcher.job_attributes
        return tuple(sorted(self._reads.target.union(self._matcher.job_attributes, indexed)))

    def _may_evict(self, submitter: str, holder: str) -> bool:
        if self._policy.needs_better_priority:
            return self.priority(submitter) < self.priority(holder)
        return submitter != holder

    def _holder_facts(self, submitter: str) -> dict[str, Stored]:
        return {
            "RemoteUserPrio": self.priority(submitter),
            "RemoteUserResourcesInUse": self.in_use.get(submitter, 0.0),
            **(self._group_facts("Remote", submitter) if self._policy.groups.are_used else {}),
        }

    def _group_facts(self, prefix: str, submitter: str) -> dict[str, Stored]:
        group = self._policy.groups.of(submitter)
        return {
            f"{prefix}Group": group.name,
            f"{prefix}GroupQuota": self.quotas.own[group],
            f"{prefix}GroupResourcesInUse": self.group_use[group],
        }

    def _concurrency_limits(self, text: str, claims: int = 1) -> Iterator[Rejection]:
        for name, each in units(text).items():
            allowed, in_use = self._policy.limit(name), self._usage.limits.get(name, 0.0)
            if in_use + each * claims > allowed:
                yield Rejection(Cause.CONCURRENCY_LIMIT, allowed, in_use, each * claims, name)

    def _fitting(self, job: Candidate) -> _Fitting:
        if found := self._found.get(self._signature(job)):
            return found
        left = self._left
        pairs = len(self.offers) * (len(self._found) + 1)
        if self._matcher.slot_kinds > _FEW_KINDS and pairs > _FEW_PAIRS:
            self._index = self._index or SlotIndex([offer.ad for offer in self.offers])
            left = {place: left[place] for place in self._index.passing(job.ad) if place in left}
        claimed = [place for place, offer in left.items() if offer.holder]
        if claimed or self._offered_again:
            left = {at: o for at, o in left.items() if not (o.holder or at in self._offered_again)}
        if self._policy.joins_slots:
            claimed = [place for place in claimed if not is_dynamic(self.offers[place].ad)]
        fits = zip(left.items(), self._matcher.fit_each(job, left.values()), strict=True)
        free = [Choice(fit.order, _FREE, place, fit, offer) for (place, offer), fit in fits if fit]
        free.sort(reverse=True)
        lightest = min((choice.offer.weight for choice in free), default=math.inf)
        found = self._found[self._signature(job)] = _Fitting(free, lightest, claimed)
        return found

    def _signature(self, job: Candidate) -> object:
        """Equal for jobs that agree on all that the cycle has read so far."""
        names = self.job_attributes()
        return names, job.ad.signature(names)
