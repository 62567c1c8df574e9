"""One negotiation cycle: who gets which slot.

Slots are dealt one at a time to whoever is furthest below their share, and shares are inverse to
priorities. A claimed slot can be had by a job that its RANK prefers, or by a submitter of better
priority who is below their share, however slightly, if PREEMPTION_REQUIREMENTS allows.
"""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from minicondor.classad import Ad, Reads, Stored, is_true, trace
from minicondor.protocol.negotiation import Match, SlotRequest

from .carving import dynamic_slot, remainder
from .limits import Limits
from .matching import Candidate, Fit, Matcher, as_rank
from .sieve import Sieve


@dataclass(frozen=True, slots=True)
class Offer:
    slot: Candidate
    claim_ids: Sequence[str]
    """One for a static slot; for a partitionable one, one for each job that it could take."""
    holder: str = ""
    """The submitter who would be preempted."""


@dataclass(frozen=True, slots=True)
class Bid:
    """A submitter who wants slots, or just holds some."""

    submitter: str
    priority: float
    in_use: float
    """The weight of the slots that they hold."""
    requests: Sequence[SlotRequest] = ()
    ceiling: float = math.inf


@dataclass(frozen=True, slots=True)
class Rules:
    total_weight: float
    preemption_requirements: Stored = False
    preemption_rank: Stored = 0


@dataclass(slots=True)
class Award:
    matches: list[Match] = field(default_factory=list)
    rejected: list[tuple[SlotRequest, str]] = field(default_factory=list)


class Ground(IntEnum):
    """On what ground a job may have a slot, the most preferred first."""

    FREE = 0
    RANK = 1
    PRIORITY = 2


_FEW_SHAPES = 50
"""With so few kinds of slot, remembered matches are quicker than the sieve."""
_FREE = Ground.FREE, 0.0
_Entry = tuple[tuple[float, ...], int, Fit, Offer]


def submitter_of(job: Ad) -> str:
    user, group = job.string("User"), job.string("AccountingGroup")
    return f"{group}@{user.rpartition('@')[2]}" if group else user


def holder_of(slot: Ad) -> str:
    return slot.string("AccountingGroup") or slot.string("RemoteUser")


def weight_of(slot: Ad) -> float:
    weight = slot.number("SlotWeight", 1)
    return weight if 0 <= weight < math.inf else 1


class Auction:
    def __init__(
        self,
        matcher: Matcher,
        rules: Rules,
        limits: Limits,
        bids: Sequence[Bid],
        offers: Sequence[Offer],
    ) -> None:
        self._matcher = matcher
        self._rules = rules
        self._limits = limits
        self._bids = {bid.submitter: bid for bid in bids}
        self._in_use = {bid.submitter: bid.in_use for bid in bids}
        self._pie = rules.total_weight / (sum(1 / bid.priority for bid in bids) or 1)
        self._left = dict(enumerate(offers))
        self._reads = Reads()
        self._sieve = Sieve([offer.slot.ad for offer in offers])
        self._found: dict[object, tuple[list[_Entry], list[int]]] = {}

    @property
    def job_attributes(self) -> tuple[str, ...]:
        """The names that have been read in jobs."""
        return tuple(
            sorted(
                self._reads.target.union(self._matcher.job_attributes, self._sieve.job_attributes)
            )
        )

    def run(self) -> Mapping[str, Award]:
        awards = {name: Award() for name, bid in self._bids.items() if bid.requests}
        turns = [
            (self._turn(name), name, self._matches(self._bids[name], award))
            for name, award in awards.items()
        ]
        heapq.heapify(turns)
        while turns:
            _, name, matches = heapq.heappop(turns)
            if match := next(matches, None):
                awards[name].matches.append(match)
                heapq.heappush(turns, (self._turn(name), name, matches))
        return awards

    def _turn(self, submitter: str) -> float:
        """Counting half a slot ahead rounds each share to the nearest slot."""
        return (self._in_use[submitter] + 0.5) * self._bids[submitter].priority

    def _matches(self, bid: Bid, award: Award) -> Iterator[Match]:
        for request in bid.requests:
            best = self._best_first(bid, Candidate(request.job))
            limits = request.job.string("ConcurrencyLimits")
            for _ in range(request.count):
                if self._in_use[bid.submitter] >= bid.ceiling:
                    reason = "the submitter is at their ceiling"
                elif limit := self._limits.exceeded(limits):
                    reason = f"concurrency limit {limit} reached"
                elif found := next(best, None):
                    yield self._take(bid, request.job, *found)
                    continue
                else:
                    reason = "no free slot matches"
                award.rejected.append((request, reason))
                break

    def _best_first(self, bid: Bid, job: Candidate) -> Iterator[tuple[int, Fit]]:
        """Offers that suit a job, while they are being taken and carved, for other jobs too."""
        free, claimed = self._fitting(job)
        ranked = [*free, *filter(None, (self._entry(bid, job, index) for index in claimed))]
        heapq.heapify(ranked)
        while ranked:
            _, index, fit, offer = heapq.heappop(ranked)
            if self._left.get(index) is offer:
                if not self.standing(bid, job.ad, offer, fit):
                    continue
                if not self._limits.exceeded(job.ad.string("ConcurrencyLimits", "", offer.slot.ad)):
                    yield index, fit
            if self._left.get(index) is not offer and (entry := self._entry(bid, job, index)):
                heapq.heappush(ranked, entry)

    def _fitting(self, job: Candidate) -> tuple[list[_Entry], list[int]]:
        """The free offers that fit and the claimed ones that may, found once for all like jobs."""
        names = self.job_attributes
        if found := self._found.get((names, job.ad.signature(names))):
            return found
        free: list[_Entry] = []
        claimed = []
        varied = self._matcher.slot_shapes > _FEW_SHAPES
        for index in self._sieve.passing(job.ad) if varied else self._left:
            offer = self._left.get(index)
            if offer and offer.holder:
                claimed.append(index)
            elif offer and (fit := self._matcher.fit(job, offer.slot)):
                free.append((fit.order + _FREE, index, fit, offer))
        names = self.job_attributes
        self._found[names, job.ad.signature(names)] = free, claimed
        return free, claimed

    def _entry(self, bid: Bid, job: Candidate, index: int) -> _Entry | None:
        offer = self._left.get(index)
        fit = offer and self._matcher.fit(job, offer.slot)
        if offer and fit and (standing := self.standing(bid, job.ad, offer, fit)):
            return fit.order + standing, index, fit, offer
        return None

    def standing(self, bid: Bid, job: Ad, offer: Offer, fit: Fit) -> tuple[Ground, float] | None:
        """On what ground a job that fits may have the slot, and how poor a victim it is."""
        if not offer.holder:
            return _FREE
        slot, holder = offer.slot.ad, self._bids[offer.holder]
        current = slot.number("CurrentRank")
        ground = Ground.RANK if fit.slot_rank > current else Ground.PRIORITY
        if ground is Ground.PRIORITY and (
            fit.slot_rank < current
            or holder.priority <= bid.priority
            or self._in_use[bid.submitter] >= self._pie / bid.priority - 1e-9
        ):
            return None
        theirs = Ad(self._facts("Remote", holder), slot)
        ours = Ad(self._facts("Submitter", bid), job)
        rules = self._rules
        if ground is Ground.PRIORITY and not is_true(
            trace(rules.preemption_requirements, theirs, ours, self._reads)
        ):
            return None
        return ground, -as_rank(trace(rules.preemption_rank, theirs, ours, self._reads))

    def _facts(self, side: str, bid: Bid) -> dict[str, Stored]:
        return {
            f"{side}UserPrio": bid.priority,
            f"{side}UserResourcesInUse": self._in_use[bid.submitter],
        }

    def _take(self, bid: Bid, job: Ad, index: int, fit: Fit) -> Match:
        offer = self._left.pop(index)
        slot = offer.slot.ad
        if fit.takes is not None:
            if len(offer.claim_ids) > 1:
                rest = Candidate(remainder(slot, fit.takes))
                self._left[index] = Offer(rest, offer.claim_ids[1:])
            slot = dynamic_slot(slot, fit.takes)
        self._in_use[bid.submitter] += weight_of(slot)
        if offer.holder:
            self._in_use[offer.holder] -= weight_of(slot)
        self._limits.charge(job.string("ConcurrencyLimits", "", slot))
        return Match(job, slot, offer.claim_ids[0])
