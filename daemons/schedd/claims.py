"""The schedd's side of a claim: turning a match into one, noticing its loss, and giving it back."""

from collections.abc import Callable
from contextlib import suppress

from minicondor.classad import Ad
from minicondor.protocol.claims import ReleaseClaim, RequestClaim, WatchClaim, startd_of
from minicondor.protocol.message import Refused, Unreachable
from minicondor.protocol.negotiation import Match
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.matching import Candidate

from .announcer import Announcer


class Claim:
    def __init__(self, match: Match, submitter: str, now: float) -> None:
        self.id = match.claim_id
        self.startd = startd_of(match.slot)
        self.submitter = submitter
        self.since = now
        self.slot = Candidate(match.slot)
        self.over = False

    @property
    def name(self) -> str:
        return self.slot.ad.string("Name")


class Claimer:
    def __init__(self, runtime: Runtime, announcer: Announcer) -> None:
        self._runtime = runtime
        self._announcer = announcer

    async def request(self, claim: Claim, job: Ad, on_lost: Callable[[Claim], None]) -> bool:
        """Say whether the startd granted the claim."""
        try:
            request = RequestClaim(claim.id, job, claim.submitter)
            claim.slot = Candidate(await self._runtime.call(request, claim.startd))
        except (Refused, Unreachable) as error:
            claim.over = True
            self._runtime.log.info("claim refused", slot=claim.name, reason=str(error))
            self._announcer.claim_refused()
            return False
        self._runtime.log.info("claimed", slot=claim.name, submitter=claim.submitter)
        self._runtime.spawn(self._watch(claim, on_lost))
        return True

    async def release(self, claim: Claim, reason: str) -> None:
        """Also declines a match that was never claimed."""
        claim.over = True
        self._runtime.log.info("released claim", slot=claim.name, reason=reason)
        with suppress(Refused, Unreachable):
            await self._runtime.call(ReleaseClaim(claim.id), claim.startd)

    def give_back(self, claim: Claim, reason: str) -> None:
        """Release a claim, and let others know that the slot is free."""

        async def work() -> None:
            await self.release(claim, reason)
            self._announcer.slot_freed()

        claim.over = True
        self._runtime.spawn(work())

    async def _watch(self, claim: Claim, on_lost: Callable[[Claim], None]) -> None:
        with suppress(Refused, Unreachable):
            await self._runtime.call(WatchClaim(claim.id), claim.startd)
        if not claim.over:
            claim.over = True
            self._runtime.log.warning("lost claim", slot=claim.name)
            on_lost(claim)
