"""One cycle's conversations: get the ads and the requests, decide, and tell the schedd."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from minicondor.classad import Ad, parse
from minicondor.config import Config
from minicondor.protocol.ads import SUBMITTER, QueryAds
from minicondor.protocol.negotiation import GetRequests, Grant
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.carving import is_partitionable, remainder, resources
from minicondor.scheduling.matching import Candidate, Matcher
from minicondor.scheduling.negotiation import Award, Bid, Offer, negotiate

from ..slot_mirror import KnownSlot, SlotMirror

_WANTING = QueryAds(SUBMITTER, parse("IdleJobs > 0"), ("Name",))


@dataclass(frozen=True, slots=True)
class Report:
    matches: int = 0
    rejections: int = 0
    slots: int = 0
    submitters: int = 0


@dataclass(frozen=True, slots=True)
class _Outstanding:
    """A match that may not have reached the startd, or whose claim has not reached us."""

    submitter: str
    slot: Ad
    expires: float


class Matchmaker:
    def __init__(self, runtime: Runtime, config: Config) -> None:
        self._runtime = runtime
        self._match_timeout = config.number("MATCH_TIMEOUT")
        self._matcher = Matcher(
            config.expr("NEGOTIATOR_PRE_JOB_RANK"), config.expr("NEGOTIATOR_POST_JOB_RANK")
        )
        self._mirror = SlotMirror(runtime)
        self._outstanding: dict[str, _Outstanding] = {}

    async def cycle(self) -> Report:
        """Raises Unreachable."""
        submitters = sorted(ad.string("Name") for ad in await self._runtime.call(_WANTING))
        await self._mirror.refresh()
        awards = await self._decide(submitters) if submitters else {}
        for submitter, award in awards.items():
            await self._announce(submitter, award)
        return Report(
            sum(len(award.matches) for award in awards.values()),
            sum(len(award.rejected) for award in awards.values()),
            len(self._mirror.slots),
            len(submitters),
        )

    async def _decide(self, submitters: list[str]) -> Mapping[str, Award]:
        self._forget_settled_matches()
        offers = [offer for slot in self._mirror.slots.values() if (offer := self._offer(slot))]
        in_use = self._usage()
        while True:
            significant = self._matcher.job_attributes
            bids = [
                Bid(name, in_use[name], await self._runtime.call(GetRequests(name, significant)))
                for name in submitters
            ]
            awards = negotiate(self._matcher, bids, offers)
            # Otherwise a slot read something in which the jobs behind one request may differ.
            if self._matcher.job_attributes == significant:
                return awards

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
        if not unspent:
            return None
        if len(unspent) < len(slot.claim_ids) and is_partitionable(candidate.ad):
            for claim_id in slot.claim_ids:
                if match := self._outstanding.get(claim_id):
                    candidate = Candidate(remainder(candidate.ad, resources(match.slot)))
        return Offer(candidate, unspent)

    def _usage(self) -> Counter[str]:
        usage: Counter[str] = Counter()
        for slot in self._mirror.slots.values():
            ad = slot.candidate.ad
            usage[ad.string("AccountingGroup") or ad.string("RemoteUser")] += _weight(ad)
        for match in self._outstanding.values():
            usage[match.submitter] += _weight(match.slot)
        return usage

    async def _announce(self, submitter: str, award: Award) -> None:
        log = self._runtime.log
        for request in award.rejected:
            log.info("rejected", job=_id(request.job), reason="no free slot matches")
        if not award.matches:
            return
        expires = self._runtime.now() + self._match_timeout
        for match in award.matches:
            self._outstanding[match.claim_id] = _Outstanding(submitter, match.slot, expires)
            log.info("matched", job=_id(match.job), slot=match.slot.string("Name"), to=submitter)
        await self._runtime.call(Grant(submitter, tuple(award.matches)))


def _weight(slot: Ad) -> int:
    return slot.integer("SlotWeight", 1)


def _id(job: Ad) -> str:
    return f"{job.integer('ClusterId')}.{job.integer('ProcId')}"
