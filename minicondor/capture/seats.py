"""Finds a captured slot in a copy: to put a job back on it, or to drain it again."""

import re
from collections.abc import Iterable
from typing import NamedTuple, cast

from minicondor.classad import Ad
from minicondor.config.schedd_name import schedds
from minicondor.daemons.startd.daemon import StartdState
from minicondor.jobs.universes import is_gang
from minicondor.protocol.draining import GRACEFUL, RESUME, STAY, Drain
from minicondor.protocol.negotiation import Match
from minicondor.scheduling.autoclusters import submitter_of
from minicondor.scheduling.defrag import defrag_policy
from minicondor.scheduling.policy import DEDICATED_PREFIX, negotiator_policy
from minicondor.sim.pool import SimulatedPool


class _Seat(NamedTuple):
    startd: str
    slot: Ad
    claim_ids: list[str]


class Seats:
    """The slots of a pool that has run nothing yet."""

    def __init__(self, pool: SimulatedPool) -> None:
        self._config = pool.config
        self._seats = {
            name.lower(): _Seat(startd, slot.ad, list(slot.claim_ids))
            for startd, state in pool.states("startd").items()
            for name, slot in cast(StartdState, state).machine.slots.items()
        }

    def match(self, schedd: str, job: Ad, slot_name: str) -> Match | None:
        """None if the pool has no such slot, or has given it away. The startd may yet refuse."""
        seat = self._find(slot_name)
        if seat is None or not seat.claim_ids:
            return None
        dedicated = DEDICATED_PREFIX + schedds(self._config)[schedd]
        submitter = dedicated if is_gang(job) else submitter_of(job)
        groups = negotiator_policy(self._config).groups
        group = groups.of(submitter).name
        both = (group, group) if groups.are_used else None
        return Match(schedd, submitter, job.copy(), seat.slot, seat.claim_ids.pop(), both)

    def drains(self, slots: Iterable[Ad]) -> dict[str, Drain]:
        """By startd. No ad says what follows a drain, so only defrag's machines come back."""
        defrags = Drain(GRACEFUL, defrag_policy(self._config).reason, RESUME)
        drains = {}
        for slot in slots:
            if seat := self._find(slot.string("Name")):
                reason = slot.string("DrainReason")
                by_hand = Drain(GRACEFUL, reason, STAY)
                drains[seat.startd] = defrags if reason.startswith("Defrag") else by_hand
        return drains

    def _find(self, name: str) -> _Seat | None:
        """A dynamic slot's seat is its parent's."""
        name = name.lower()
        return self._seats.get(name) or self._seats.get(re.sub(r"_\d+(?=@)", "", name, count=1))
