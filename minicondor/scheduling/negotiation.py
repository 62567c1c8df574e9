"""One negotiation cycle: who gets which slot."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from minicondor.protocol.negotiation import Match, SlotRequest

from .carving import dynamic_slot, remainder
from .matching import Candidate, Fit, Matcher


@dataclass(frozen=True, slots=True)
class Offer:
    slot: Candidate
    claim_ids: Sequence[str]
    """One for a static slot; for a partitionable one, one for each job that it could take."""


@dataclass(frozen=True, slots=True)
class Bid:
    submitter: str
    in_use: float
    """The weight of the slots that the submitter holds already."""
    requests: Sequence[SlotRequest]


@dataclass(slots=True)
class Award:
    matches: list[Match] = field(default_factory=list)
    rejected: list[SlotRequest] = field(default_factory=list)


def negotiate(
    matcher: Matcher, bids: Sequence[Bid], offers: Sequence[Offer]
) -> Mapping[str, Award]:
    """Each slot in turn goes to the submitter who holds least, so that shares even out."""
    left = dict(enumerate(offers))
    awards = {bid.submitter: Award() for bid in bids}
    turns = [
        (bid.in_use, bid.submitter, _matches(matcher, bid, left, awards[bid.submitter]))
        for bid in bids
    ]
    heapq.heapify(turns)
    while turns:
        in_use, submitter, matches = heapq.heappop(turns)
        if match := next(matches, None):
            awards[submitter].matches.append(match)
            heapq.heappush(turns, (in_use + match.slot.number("SlotWeight", 1), submitter, matches))
    return awards


def _matches(matcher: Matcher, bid: Bid, left: dict[int, Offer], award: Award) -> Iterator[Match]:
    for request in bid.requests:
        best = _best_first(matcher, Candidate(request.job), left)
        for _ in range(request.count):
            found = next(best, None)
            if found is None:
                award.rejected.append(request)
                break
            yield _take(left, *found, request)


def _best_first(
    matcher: Matcher, job: Candidate, left: dict[int, Offer]
) -> Iterator[tuple[int, Fit]]:
    """Offers that suit a job, while they are being taken and carved, for other jobs too."""
    ranked = [
        (fit.order, index, fit, offer)
        for index, offer in left.items()
        if (fit := matcher.fit(job, offer.slot))
    ]
    heapq.heapify(ranked)
    while ranked:
        _, index, fit, offer = heapq.heappop(ranked)
        if left.get(index) is offer:
            yield index, fit
        if (rest := left.get(index)) and (refit := matcher.fit(job, rest.slot)):
            heapq.heappush(ranked, (refit.order, index, refit, rest))


def _take(left: dict[int, Offer], index: int, fit: Fit, request: SlotRequest) -> Match:
    offer = left.pop(index)
    slot = offer.slot.ad
    if fit.takes is None:
        return Match(request.job, slot, offer.claim_ids[0])
    if len(offer.claim_ids) > 1:
        left[index] = Offer(Candidate(remainder(slot, fit.takes)), offer.claim_ids[1:])
    return Match(request.job, dynamic_slot(slot, fit.takes), offer.claim_ids[0])
