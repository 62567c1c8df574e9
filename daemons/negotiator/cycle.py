"""One cycle's conversations: get the ads and the requests, decide, and tell the schedd."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from minicondor.classad import Ad, parse
from minicondor.config import Config
from minicondor.protocol.ads import SUBMITTER, QueryAds
from minicondor.protocol.negotiation import GetRequests, Grant
from minicondor.runtime.interface import Runtime
from minicondor.scheduling import offers
from minicondor.scheduling.carving import is_partitionable, remainder, resources
from minicondor.scheduling.census import Census
from minicondor.scheduling.matching import Candidate
from minicondor.scheduling.negotiation import Auction, Award, Bid, Offer, holder_of, weight_of

from ..slot_mirror import KnownSlot, SlotMirror, natural_order
from .accountant import Accountant

_INCARNATION = ("MyAddress", "DaemonStartTime")
_WANTING = QueryAds(SUBMITTER, parse("IdleJobs > 0"), ("Name", "IdleJobs", *_INCARNATION))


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
        self._schedd: object = None
        self._significant: tuple[str, ...] = ()
        self._census = Census()
        self._open: dict[str, Offer] = {}
        """The slots that are free, and those whose claims might be preempted."""
        self.configure()

    def configure(self) -> None:
        self._matcher = offers.matcher_for(self._config)
        for name, slot in self._mirror.slots.items():
            self._note(name, slot, slot)

    async def cycle(self) -> dict[str, int]:
        """Return the cycle's figures, by HTCondor's names for them. Raises Unreachable."""
        wanting = await self._runtime.call(_WANTING)
        submitters = sorted(ad.string("Name") for ad in wanting)
        for name, old, new in await self._mirror.refresh():
            self._note(name, old, new)
        if wanting and (schedd := list(map(wanting[0].get, _INCARNATION))) != self._schedd:
            # A schedd that has restarted knows nothing of the matches that it was granted.
            self._schedd, self._outstanding = schedd, {}
        self._forget_settled_matches()
        self._accountant.observe(self._outlook().usage)
        on_offer = self._on_offer() if submitters else []
        awards = await self._decide(submitters, on_offer) if submitters else {}
        for submitter, award in awards.items():
            await self._announce(submitter, award)
        matches = sum(len(award.matches) for award in awards.values())
        rejections = sum(len(award.rejected) for award in awards.values())
        if matches:
            self._accountant.observe(self._outlook().usage)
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

    def _note(self, name: str, old: KnownSlot | None, new: KnownSlot | None) -> None:
        if old:
            self._census.count(old.candidate.ad, -1)
        self._open.pop(name, None)
        if new:
            ad = new.candidate.ad
            self._census.count(ad)
            holder = holder_of(ad)
            if new.claim_ids and (not holder or offers.may_be_preempted(self._config, ad)):
                self._open[name] = Offer(new.candidate, new.claim_ids, holder)

    def _outlook(self) -> Census:
        """The pool as it will be when the outstanding matches are claimed."""
        census = self._census.copy()
        for match in self._outstanding.values():
            census.count(match.slot)
            slot = self._mirror.slots[match.slot.string("Name")].candidate.ad
            if is_partitionable(slot):
                census.weight -= weight_of(match.slot)
            else:
                census.count(slot, -1)
        return census

    async def _decide(
        self, submitters: list[str], on_offer: Sequence[Offer]
    ) -> Mapping[str, Award]:
        census = self._outlook()
        usage, rules = census.usage, offers.rules_for(self._config, census)
        present = sorted({*submitters, *usage, *(offer.holder for offer in on_offer)} - {""})
        while True:
            bids = {name: self._bid(name, usage.get(name, (0, 0.0))[1]) for name in present}
            for name in submitters:
                requests = await self._runtime.call(GetRequests(name, self._significant))
                bids[name] = replace(bids[name], requests=requests)
            limits = offers.limits_for(self._config, census)
            auction = Auction(self._matcher, rules, limits, list(bids.values()), on_offer)
            awards = auction.run()
            if set(auction.job_attributes) <= set(self._significant):
                return awards
            # Something was read in which the jobs behind one request may differ.
            self._significant = tuple(sorted({*self._significant, *auction.job_attributes}))

    def _bid(self, submitter: str, in_use: float) -> Bid:
        priority = self._accountant.priority(submitter)
        return Bid(submitter, priority, in_use, ceiling=self._accountant.ceiling(submitter))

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

    def _on_offer(self) -> list[Offer]:
        left = {
            name: offer
            for name, offer in self._open.items()
            if not offer.holder or offers.is_preemptible(self._config, offer.slot.ad)
        }
        for claim_id, match in self._outstanding.items():
            name = match.slot.string("Name")
            offer = left.pop(name, None)
            if offer and len(offer.claim_ids) > 1:
                rest = Candidate(remainder(offer.slot.ad, resources(match.slot)))
                left[name] = Offer(rest, [each for each in offer.claim_ids if each != claim_id])
        return [left[name] for name in natural_order(left)]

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
