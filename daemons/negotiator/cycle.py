"""One cycle's conversations: get the ads and the requests, decide, and tell the schedd."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from minicondor.classad import Ad, parse
from minicondor.config import Config
from minicondor.protocol.ads import SUBMITTER, QueryAds
from minicondor.protocol.negotiation import GetRequests, Grant
from minicondor.runtime.interface import Runtime
from minicondor.scheduling import offers
from minicondor.scheduling.carving import is_partitionable, remainder, resources
from minicondor.scheduling.matching import Candidate
from minicondor.scheduling.negotiation import Auction, Award, Bid, Offer

from ..slot_mirror import KnownSlot, SlotMirror
from .accountant import Accountant

_WANTING = QueryAds(SUBMITTER, parse("IdleJobs > 0"), ("Name", "IdleJobs"))


@dataclass(frozen=True, slots=True)
class _Outstanding:
    """A match that may not have reached the startd, or whose claim has not reached us."""

    slot: Ad
    """As it will be once claimed."""
    expires: float


class Matchmaker:
    def __init__(self, runtime: Runtime, config: Config, accountant: Accountant) -> None:
        self._runtime = runtime
        self._config = config
        self._accountant = accountant
        self._mirror = SlotMirror(runtime)
        self._outstanding: dict[str, _Outstanding] = {}
        self._significant: tuple[str, ...] = ()
        self.configure()

    def configure(self) -> None:
        self._matcher = offers.matcher_for(self._config)

    async def cycle(self) -> dict[str, int]:
        """Return the cycle's figures, by HTCondor's names for them. Raises Unreachable."""
        wanting = await self._runtime.call(_WANTING)
        submitters = sorted(ad.string("Name") for ad in wanting)
        await self._mirror.refresh()
        self._forget_settled_matches()
        self._accountant.observe(offers.usage(self._slots()))
        on_offer = [offer for slot in self._mirror.slots.values() if (offer := self._offer(slot))]
        awards = await self._decide(submitters, on_offer) if submitters else {}
        for submitter, award in awards.items():
            await self._announce(submitter, award)
        matches = sum(len(award.matches) for award in awards.values())
        rejections = sum(len(award.rejected) for award in awards.values())
        if matches:
            self._accountant.observe(offers.usage(self._slots()))
        return {
            "Matches": matches,
            "Rejections": rejections,
            "NumJobsConsidered": matches + rejections,
            "NumIdleJobs": sum(ad.integer("IdleJobs") for ad in wanting),
            "NumSchedulers": int(bool(submitters)),
            "ActiveSubmitterCount": len(submitters),
            "TotalSlots": len(self._mirror.slots),
            "TrimmedSlots": len(on_offer),
            "CandidateSlots": len(on_offer),
        }

    def _slots(self) -> list[Ad]:
        """Every slot, as it will be when the outstanding matches are claimed."""
        matched = [match.slot for match in self._outstanding.values()]
        replaced = {slot.string("Name") for slot in matched}
        return matched + [
            slot.candidate.ad for name, slot in self._mirror.slots.items() if name not in replaced
        ]

    async def _decide(
        self, submitters: list[str], on_offer: Sequence[Offer]
    ) -> Mapping[str, Award]:
        slots = self._slots()
        usage = offers.usage(slots)
        rules = offers.rules_for(
            self._config, (s.candidate.ad for s in self._mirror.slots.values())
        )
        present = sorted({*submitters, *usage, *(offer.holder for offer in on_offer)} - {""})
        while True:
            bids = {name: self._bid(name, usage.get(name, (0, 0.0))[1]) for name in present}
            for name in submitters:
                requests = await self._runtime.call(GetRequests(name, self._significant))
                bids[name] = replace(bids[name], requests=requests)
            limits = offers.limits_for(self._config, slots)
            auction = Auction(self._matcher, rules, limits, list(bids.values()), on_offer)
            awards = auction.run()
            if set(auction.job_attributes) <= set(self._significant):
                return awards
            # Something was read in which the jobs behind one request may differ.
            self._significant = tuple(sorted({*self._significant, *auction.job_attributes}))

    def _bid(self, submitter: str, in_use: float) -> Bid:
        ceiling = self._accountant.account(submitter).ceiling
        priority = self._accountant.priority(submitter)
        return Bid(submitter, priority, in_use, ceiling=math.inf if ceiling < 0 else ceiling)

    def _forget_settled_matches(self) -> None:
        """A slot's ad is newer than a match when it no longer offers that claim id."""
        now = self._runtime.now()
        self._outstanding = {
            claim_id: match
            for claim_id, match in self._outstanding.items()
            if match.expires > now
            and (slot := self._mirror.slots.get(match.slot.string("Name")))
            and claim_id in slot.claim_ids
        }

    def _offer(self, slot: KnownSlot) -> Offer | None:
        candidate = slot.candidate
        unspent = [claim_id for claim_id in slot.claim_ids if claim_id not in self._outstanding]
        if len(unspent) < len(slot.claim_ids) and is_partitionable(candidate.ad):
            for claim_id in slot.claim_ids:
                if match := self._outstanding.get(claim_id):
                    candidate = Candidate(remainder(candidate.ad, resources(match.slot)))
        return offers.offer_of(self._config, candidate, unspent)

    async def _announce(self, submitter: str, award: Award) -> None:
        log = self._runtime.log
        for request, reason in award.rejected:
            log.info("rejected", job=_id(request.job), reason=reason)
        if not award.matches:
            return
        expires = self._runtime.now() + self._config.number("MATCH_TIMEOUT")
        for match in award.matches:
            limits = match.job.string("ConcurrencyLimits", "", match.slot)
            claim = {"PreemptingAccountingGroup": submitter, "PreemptingConcurrencyLimits": limits}
            self._outstanding[match.claim_id] = _Outstanding(Ad(claim, match.slot), expires)
            log.info("matched", job=_id(match.job), slot=match.slot.string("Name"), to=submitter)
        await self._runtime.call(Grant(submitter, tuple(award.matches)))


def _id(job: Ad) -> str:
    return f"{job.integer('ClusterId')}.{job.integer('ProcId')}"
