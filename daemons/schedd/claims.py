"""The schedd's side of a claim: turning a match into one, noticing its loss, and giving it back."""

from collections.abc import Callable
from contextlib import suppress

from minicondor.classad import Ad
from minicondor.protocol.claims import (
    IsClaimHeld,
    ReleaseClaim,
    RequestClaim,
    WatchClaim,
    startd_of,
)
from minicondor.protocol.message import Refused, Unreachable
from minicondor.protocol.negotiation import Grant
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.matching import Candidate

from .announcer import Announcer


class Claim:
    def __init__(self, claim_id: str, slot: Ad, submitter: str, since: float) -> None:
        self.id = claim_id
        self.startd = startd_of(slot)
        self.submitter = submitter
        self.since = since
        self.slot = Candidate(slot)
        self.over = False

    @property
    def name(self) -> str:
        return self.slot.ad.string("Name")


class Claimer:
    def __init__(self, runtime: Runtime, announcer: Announcer) -> None:
        self._runtime = runtime
        self._announcer = announcer
        self._held: set[str] = set()
        """The ids of the claims that we have, or have asked for."""

    def novel(self, grant: Grant) -> Grant:
        """A negotiator with a stale ad may grant an id again. To act on it would lose the claim."""
        matches = tuple(match for match in grant.matches if match.claim_id not in self._held)
        if len(matches) < len(grant.matches):
            self._runtime.log.info("ignored a match", reason="its claim is ours already")
            self._announcer.claim_refused()
        return Grant(grant.submitter, matches)

    async def request(self, claim: Claim, job: Ad, on_lost: Callable[[Claim], None]) -> bool:
        """Say whether the startd granted the claim, which may wait for a preemption."""
        self._held.add(claim.id)
        try:
            request = RequestClaim(claim.id, job, claim.submitter)
            claim.slot = Candidate(await self._runtime.call(request, claim.startd))
        except (Refused, Unreachable) as error:
            self._held.discard(claim.id)
            self._runtime.log.info("claim refused", slot=claim.name, reason=str(error))
            self._announcer.claim_refused()
            claim.over = True
            return False
        claim.since = self._runtime.now()
        self._runtime.log.info("claimed", slot=claim.name, submitter=claim.submitter)
        self.watch(claim, on_lost)
        return True

    def watch(self, claim: Claim, on_lost: Callable[[Claim], None]) -> None:
        async def watch() -> None:
            with suppress(Refused, Unreachable):
                await self._runtime.call(WatchClaim(claim.id), claim.startd)
            self._held.discard(claim.id)
            if not claim.over:
                claim.over = True
                self._runtime.log.info("lost claim", slot=claim.name)
                on_lost(claim)
                self._announcer.claim_refused()

        self._held.add(claim.id)
        self._runtime.spawn(watch())

    def is_held(self, query: IsClaimHeld) -> bool:
        return query.claim_id in self._held

    async def release(self, claim: Claim, reason: str) -> None:
        """Also declines a match that was never claimed."""
        claim.over = True
        self._runtime.log.info("released claim", slot=claim.name, reason=reason)
        with suppress(Refused, Unreachable):
            await self._runtime.call(ReleaseClaim(claim.id), claim.startd)

    def abandon(self, claim: Claim) -> None:
        """Release a claim that the startd will not honour. To match it again at once would spin."""
        claim.over = True
        self._runtime.spawn(self.release(claim, "the startd would not run the job on it"))
        self._announcer.claim_refused()

    def give_back(self, claim: Claim, reason: str) -> None:
        """Release a claim, and let others know that the slot is free."""

        async def work() -> None:
            await self.release(claim, reason)
            self._announcer.opportunity("a slot was freed")

        claim.over = True
        self._runtime.spawn(work())
