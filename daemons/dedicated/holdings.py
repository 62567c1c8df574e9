"""The claims that the dedicated scheduler holds, and letting go of those it has no use for."""

from collections.abc import Mapping
from dataclasses import dataclass

from minicondor.config import Config
from minicondor.jobs.codes import JobId
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.scheduling import carving
from minicondor.scheduling.seating import Seat, Standing

from ..schedd.claims import Claim, Claimer


@dataclass(slots=True)
class Holding:
    claim: Claim
    unused: Alarm
    standing: Standing = Standing.LIMBO
    idle_since: float = 0.0
    kept_for: JobId | None = None


class Holdings:
    def __init__(self, runtime: Runtime, config: Config, claimer: Claimer) -> None:
        self._runtime = runtime
        self._claimer = claimer
        self._config = config
        self._held: dict[str, Holding] = {}

    def add(self, claim: Claim) -> None:
        def give_back() -> None:
            self.drop(claim)
            self._claimer.give_back(claim, "unused for UNUSED_CLAIM_TIMEOUT")

        self._held[claim.id] = Holding(claim, Alarm(self._runtime, give_back))

    def drop(self, claim: Claim) -> None:
        if holding := self._held.pop(claim.id, None):
            holding.unused.cancel()

    def rest(self, claim: Claim) -> None:
        """The claim is idle. Its time runs from now, but it is safe until the next `keep`."""
        if claim.over:
            self.drop(claim)
        else:
            holding = self._held[claim.id]
            holding.standing, holding.idle_since = Standing.IDLE, self._runtime.now()

    def use(self, key: str) -> Claim:
        holding = self._held[key]
        holding.standing, holding.kept_for = Standing.BUSY, None
        holding.unused.cancel()
        return holding.claim

    def keep(self, wanted: Mapping[str, JobId]) -> None:
        """Keep these idle claims for the gangs that wait on them, and start the others' clocks."""
        for key, holding in self._held.items():
            if holding.standing is Standing.IDLE:
                self._keep_for(holding, wanted.get(key))

    def forget(self, gangs: set[JobId]) -> None:
        for holding in self._held.values():
            if holding.kept_for in gangs:
                self._keep_for(holding, None)

    def _keep_for(self, holding: Holding, gang: JobId | None) -> None:
        now, timeout = self._runtime.now(), self._config.number("UNUSED_CLAIM_TIMEOUT")
        if holding.kept_for:
            holding.idle_since = now
        holding.kept_for = gang
        if gang:
            holding.unused.cancel()
        elif timeout and holding.unused.due is None:
            holding.unused.set(holding.idle_since + timeout - now)

    def any_idle(self) -> bool:
        return any(holding.standing is Standing.IDLE for holding in self._held.values())

    def spare_dynamic_slots(self) -> list[Claim]:
        return [
            holding.claim
            for holding in self._held.values()
            if holding.standing is Standing.IDLE
            and not holding.kept_for
            and carving.is_dynamic(holding.claim.slot.ad)
        ]

    def seats(self) -> list[Seat]:
        return [Seat(key, held.claim.slot, held.standing) for key, held in self._held.items()]

    def releases(self) -> dict[str, float]:
        """By slot, when each unused claim will be let go."""
        return {
            holding.claim.slot.ad.string("Name"): holding.unused.due
            for holding in self._held.values()
            if holding.unused.due is not None
        }
