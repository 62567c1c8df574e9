"""The schedd's side of a claim: turning a match into one, noticing its loss, and giving it back."""

import math
from dataclasses import dataclass, field
from enum import auto
from typing import Protocol

from minicondor.classad import Ad
from minicondor.events import records
from minicondor.protocol import claims as messages
from minicondor.protocol.negotiation import Match
from minicondor.runtime.moments import Moment
from minicondor.scheduling.matching import Candidate
from minicondor.states import State, moved, require

from .announcer import Announcer
from .context import Context
from .job import Job, Location
from .store import StoredClaim


class ClaimPhase(State):
    MATCHED = auto()
    REQUESTED = auto()
    HELD = auto()
    RELEASING = auto()
    """It waits for the startd's ClaimEnded."""
    OVER = auto()


MATCHED, REQUESTED, HELD, RELEASING, OVER = ClaimPhase

_NEXT = {
    MATCHED: (REQUESTED, RELEASING),
    REQUESTED: (HELD, RELEASING, OVER),
    HELD: (RELEASING, OVER),
    RELEASING: (OVER,),
    OVER: (),
}

WORN_OUT = "it is being preempted, or CLAIM_WORKLIFE has passed"


@dataclass(eq=False, slots=True)
class ScheddClaim:
    id: str
    slot: Candidate
    submitter: str
    since: Moment
    is_dedicated: bool
    phase: ClaimPhase
    startd: str = field(init=False)
    name: str = field(init=False)
    """The slot's."""
    wants_cycle: bool = False
    """Whether to ask for a cycle once the startd has taken the claim back."""
    reusable_until: Moment = math.inf
    """As the startd said when the claim's last job ended."""

    def __post_init__(self) -> None:
        self.startd = messages.startd_of(self.slot.ad)
        self.name = self.slot.ad.string("Name")

    @property
    def is_over(self) -> bool:
        return self.phase is RELEASING or self.phase is OVER

    @property
    def location(self) -> Location:
        return Location(self.startd, self.id, self.slot.ad)

    def stored(self, job: Job) -> StoredClaim:
        return StoredClaim(job.id[1], self.id, self.slot.ad, self.submitter, self.since)

    def enter(self, phase: ClaimPhase) -> None:
        self.phase = moved(_NEXT, self.phase, phase)


class ClaimListener(Protocol):
    def claim_granted(self, claim: ScheddClaim) -> None: ...

    def claim_failed(self, claim: ScheddClaim) -> None:
        """It was refused, or has been lost, or its startd would not run a job on it."""

    def claim_released(self, claim: ScheddClaim) -> None:
        """The collector now shows its slot as free."""


class Claims:
    def __init__(
        self,
        context: Context,
        state: dict[str, ScheddClaim],
        announcer: Announcer,
        listener: ClaimListener,
    ) -> None:
        self._context = context
        self._runtime = context.runtime
        self._claims = state
        self._announcer = announcer
        self._listener = listener
        self._runtime.serve(
            {
                messages.ClaimGranted: self._granted,
                messages.ClaimDenied: lambda message: self._ended(message.claim_id, message.reason),
                messages.ClaimEnded: lambda message: self._ended(message.claim_id, "it is over"),
                messages.StageDenied: self._stage_denied,
                messages.IsClaimHeld: self._is_held,
            }
        )

    def from_match(self, match: Match) -> ScheddClaim | None:
        """A claim to request or give back. None if a negotiator has granted its id before."""
        if match.claim_id in self._claims:
            # The negotiator had a stale ad. To act on the match would lose the claim.
            self._runtime.emit(records.MatchIgnored("its claim is ours already"))
            self._announcer.try_again()
            return None
        slot, now = Candidate(match.slot), self._runtime.now()
        is_dedicated = match.submitter == self._context.policy.dedicated_scheduler
        claim = self._claims[match.claim_id] = ScheddClaim(
            match.claim_id, slot, match.submitter, now, is_dedicated, MATCHED
        )
        return claim

    def from_store(self, stored: StoredClaim, *, is_dedicated: bool) -> ScheddClaim:
        """Take over a claim of an earlier schedd's."""
        slot = Candidate(stored.slot)
        claim = self._claims[stored.id] = ScheddClaim(
            stored.id, slot, stored.submitter, stored.since, is_dedicated, HELD
        )
        return claim

    def request(self, claim: ScheddClaim, match: Match, job: Ad) -> None:
        claim.enter(REQUESTED)
        schedd, name = self._runtime.name, self._context.policy.name
        request = messages.RequestClaim(
            claim.id, job, claim.submitter, schedd, name, match.groups, match.evicts
        )
        self._runtime.tell(claim.startd, request)

    def release(self, claim: ScheddClaim, reason: str, *, wants_cycle: bool = True) -> None:
        """Give a claim back, or decline a match."""
        claim.enter(RELEASING)
        claim.wants_cycle = wants_cycle
        self._runtime.emit(records.ClaimReleased(claim.name, reason))
        self._runtime.tell(claim.startd, messages.ReleaseClaim(claim.id, self._runtime.name))

    def job_ended(self, message: messages.Ended) -> None:
        if claim := self._claims.get(message.claim_id):
            claim.reusable_until = self._runtime.now() + message.reusable_for

    def startd_lost(self, startd: str) -> None:
        for claim in [claim for claim in self._claims.values() if claim.startd == startd]:
            self._ended(claim.id, f"cannot reach {startd}")

    def check(self, in_use: set[str]) -> None:
        """`in_use` are the ids of the claims that the two schedulers have."""
        for claim_id, claim in self._claims.items():
            require(claim.phase not in (MATCHED, OVER), f"the claim on {claim.name} is in hand")
            require(
                claim.is_over or claim_id in in_use, f"a scheduler has the claim on {claim.name}"
            )

    def _granted(self, message: messages.ClaimGranted) -> None:
        claim = self._claims.get(message.claim_id)
        if claim and claim.phase is REQUESTED:
            claim.enter(HELD)
            claim.slot, claim.name = Candidate(message.slot), message.slot.string("Name")
            claim.since = self._runtime.now()
            self._runtime.emit(records.Claimed(claim.name, claim.submitter))
            self._listener.claim_granted(claim)

    def _ended(self, claim_id: str, reason: str) -> None:
        claim = self._claims.pop(claim_id, None)
        if claim is None:
            return
        before = claim.phase
        claim.enter(OVER)
        if before is RELEASING:
            self._listener.claim_released(claim)
            if claim.wants_cycle:
                self._announcer.ask_for_cycle("a slot was freed")
            return
        was_held = before is HELD
        self._runtime.emit(
            records.ClaimLost(claim.name) if was_held else records.ClaimRefused(claim.name, reason)
        )
        self._announcer.try_again()
        self._listener.claim_failed(claim)

    def _stage_denied(self, message: messages.StageDenied) -> None:
        claim = self._claims.get(message.claim_id)
        if claim and claim.phase is HELD:
            self._runtime.emit(records.ClaimFailed(claim.name, message.reason))
            # To match the slot again at once would spin.
            self.release(claim, "the startd would not run the job on it", wants_cycle=False)
            self._announcer.try_again()
            self._listener.claim_failed(claim)

    def _is_held(self, message: messages.IsClaimHeld) -> None:
        if message.claim_id not in self._claims:
            self._runtime.tell(message.startd, messages.DisownClaim(message.claim_id))
