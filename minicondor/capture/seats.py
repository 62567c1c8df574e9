"""Matches that put captured jobs back on the slots where they ran."""

import re
from typing import cast

from minicondor.classad import Ad
from minicondor.daemons.startd.daemon import StartdState
from minicondor.jobs.universes import is_gang
from minicondor.protocol.message import SCHEDD
from minicondor.protocol.negotiation import Match
from minicondor.scheduling.autoclusters import submitter_of
from minicondor.scheduling.policy import negotiator_policy, schedd_policy
from minicondor.sim.pool import SimulatedPool


class Seats:
    """The slots of a pool that has run nothing yet."""

    def __init__(self, pool: SimulatedPool) -> None:
        self._dedicated_scheduler = schedd_policy(pool.config).dedicated_scheduler
        self._groups = negotiator_policy(pool.config).groups
        self._offers = {
            name.lower(): (slot.ad, list(slot.claim_ids))
            for state in pool.states("startd").values()
            for name, slot in cast(StartdState, state).machine.slots.items()
        }

    def match(self, job: Ad, slot_name: str) -> Match | None:
        """None if the pool has no such slot, or has given it away. The startd may yet refuse."""
        name = slot_name.lower()
        if name not in self._offers:
            name = re.sub(r"_\d+(?=@)", "", name, count=1)  # A dynamic slot's parent.
        slot, claim_ids = self._offers.get(name, (None, None))
        if slot is None or not claim_ids:
            return None
        submitter = self._dedicated_scheduler if is_gang(job) else submitter_of(job)
        group = self._groups.of(submitter).name
        groups = (group, group) if self._groups.are_used else None
        return Match(SCHEDD, submitter, job.copy(), slot, claim_ids.pop(), groups)
