"""The claims that the dedicated scheduler holds, and letting go of those it has no use for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from minicondor.jobs.codes import JobId
from minicondor.protocol.backdating import BackdateIdleClaim
from minicondor.runtime.alarm import Alarms
from minicondor.runtime.moments import Moment
from minicondor.scheduling.gang_slots import GangSlot, Tenure, claimed

from .claims import WORN_OUT, Claims, ScheddClaim
from .context import Context

_SLACK = 0.001
"""Seconds by which an alarm may be early."""


@dataclass(slots=True)
class DedicatedClaim:
    claim: ScheddClaim
    slot: GangSlot
    idle_since: Moment = 0.0
    kept_for: JobId | None = None
    """The gang that waits for more slots, and will have this one."""


class DedicatedClaims:
    def __init__(self, context: Context, state: dict[str, DedicatedClaim], claims: Claims) -> None:
        self._context = context
        self._held = state
        self._claims = claims
        self._unused: Alarms[str] = Alarms(context.runtime, "unused claim", self._give_back)
        context.runtime.serve({BackdateIdleClaim: self._backdate})

    def add(self, claim: ScheddClaim, tenure: Tenure) -> None:
        self._held[claim.id] = DedicatedClaim(claim, claimed(claim.id, claim.slot, tenure))

    def drop(self, claim_id: str) -> None:
        self._held.pop(claim_id, None)
        self._unused.cancel(claim_id)

    def rest(self, claim_id: str) -> None:
        """Mark a claim as idle. Its unused time runs from now, but no alarm is set until `keep`."""
        held, now = self._held.get(claim_id), self._context.runtime.now()
        if held and held.claim.reusable_until <= now:
            self._give_back(claim_id)
        elif held:
            held.slot = claimed(claim_id, held.claim.slot, Tenure.IDLE)
            held.idle_since = now

    def use(self, claim_id: str) -> ScheddClaim:
        held = self._held[claim_id]
        held.slot, held.kept_for = held.slot._replace(tenure=Tenure.BUSY), None
        self._unused.cancel(claim_id)
        return held.claim

    def keep(self, wanted: Mapping[str, JobId]) -> None:
        """Note which idle claims the waiting gangs have gathered, and set each one's alarm."""
        for held in self._idle():
            self._keep_for(held, wanted.get(held.claim.id))

    def forget(self, gangs: set[JobId]) -> None:
        """Stop keeping claims for gangs that no longer wait."""
        for held in self._held.values():
            if held.kept_for in gangs:
                self._keep_for(held, None)

    def any_idle(self) -> bool:
        return bool(self._idle())

    def spare_dynamic_slots(self) -> list[ScheddClaim]:
        return [held.claim for held in self._idle() if held.slot.is_dynamic and not held.kept_for]

    def slots(self) -> list[GangSlot]:
        return [held.slot for held in self._held.values()]

    def releases(self) -> dict[str, float]:
        """By slot, when each unused claim will be let go."""
        return {self._held[key].claim.name: timer.due for key, timer in self._unused.timers.items()}

    def _backdate(self, request: BackdateIdleClaim) -> None:
        held = self._held.get(request.claim_id)
        if held and held.slot.tenure is Tenure.IDLE:
            held.idle_since = request.since
            self._keep_for(held, held.kept_for)

    def _idle(self) -> list[DedicatedClaim]:
        idle = Tenure.IDLE
        return [held for held in self._held.values() if held.slot.tenure is idle]

    def _keep_for(self, held: DedicatedClaim, gang: JobId | None) -> None:
        policy, key, now = self._context.policy, held.claim.id, self._context.runtime.now()
        if held.kept_for and policy.keeps_gathered_claims:
            held.idle_since = now
        held.kept_for = gang
        due = held.claim.reusable_until
        if policy.unused_claim_timeout and not (gang and policy.keeps_gathered_claims):
            due = min(due, held.idle_since + policy.unused_claim_timeout)
        if due == math.inf:
            self._unused.cancel(key)
        elif due != self._unused.due(key):
            self._unused.set(key, due - now)

    def _give_back(self, claim_id: str) -> None:
        claim = self._held.pop(claim_id).claim
        is_worn_out = claim.reusable_until <= self._context.runtime.now() + _SLACK
        unused = f"unused for {self._context.policy.unused_claim_knob}"
        self._claims.release(claim, WORN_OUT if is_worn_out else unused)
