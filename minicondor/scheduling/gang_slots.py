"""The slots as a pass of the dedicated scheduler sees them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

from minicondor.classad import Ad

from . import carving
from .matching import Candidate
from .slot_table import holder_of


class Tenure(IntEnum):
    """What a slot is to the dedicated scheduler, in the order in which it would rather use them."""

    IDLE = 0
    LIMBO = 1
    """Matched, and being claimed. The word is HTCondor's."""
    UNCLAIMED = 2
    """Not ours, whether or not it runs someone else's job."""
    BUSY = 3


class GangSlot(NamedTuple):
    key: str
    """What tells it from the others: the id of a claim on it, or else its name."""
    candidate: Candidate
    tenure: Tenure
    origin: str = ""
    """For a claim, the name of the static or partitionable slot that it takes all or a part of."""
    is_dynamic: bool = False
    withheld: Mapping[str, int] = {}
    """The resources of a partitionable slot that other jobs have, if no gang may ask for those."""

    def as_requested(self) -> "GangSlot":
        """The slot without what is withheld."""
        if not self.withheld:
            return self
        left = carving.remainder(self.candidate.ad, self.withheld)
        return self._replace(candidate=Candidate(left))

    def with_remainder(self, left: Candidate) -> "GangSlot":
        """The slot after nodes were placed on it `as_requested`, with what is withheld put back."""
        if self.withheld:
            left = Candidate(carving.enlarged(left.ad, self.withheld))
        return self._replace(candidate=left)


def claimed(key: str, slot: Candidate, tenure: Tenure) -> GangSlot:
    return GangSlot(key, slot, tenure, carving.parent_name(slot.ad), carving.is_dynamic(slot.ad))


def dedicated(slot: Candidate, scheduler: str) -> GangSlot | None:
    """A slot as it would be with nothing running, if it is dedicated to this scheduler."""
    if slot.ad.string("DedicatedScheduler") != scheduler:
        return None
    empty = carving.emptied(slot.ad)
    if empty is None:
        return None
    whole = slot if empty is slot.ad else Candidate(empty)
    return GangSlot(empty.string("Name"), whole, Tenure.UNCLAIMED)


def is_foreign(slot: Ad, scheduler: str) -> bool:
    """Whether a slot is a dynamic one that is dedicated to this scheduler, and that another has."""
    is_dedicated = slot.string("DedicatedScheduler") == scheduler
    return is_dedicated and carving.is_dynamic(slot) and holder_of(slot) != scheduler


def unclaimed(
    claims: Iterable[GangSlot], empty_pool: Mapping[str, GangSlot], foreign: Iterable[Ad]
) -> list[GangSlot]:
    """What the scheduler's claims leave of the dedicated slots."""
    left = dict(empty_pool)
    parts: defaultdict[str, list[Ad]] = defaultdict(list)
    for claim in claims:
        if claim.is_dynamic:
            parts[claim.origin].append(claim.candidate.ad)
        else:
            left.pop(claim.origin, None)
    for name in parts.keys() & left.keys():
        ad = left[name].candidate.ad
        for part in parts[name]:
            ad = carving.remainder(ad, carving.resources(part))
        left[name] = GangSlot(name, Candidate(ad), Tenure.UNCLAIMED)
    for part in foreign:
        if parent := left.get(carving.parent_name(part)):
            withheld = Counter(parent.withheld) + Counter(carving.resources(part))
            left[parent.key] = parent._replace(withheld=withheld)
    return list(left.values())
