"""The slots as a pass of the dedicated scheduler sees them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

from minicondor.classad import Ad

from . import carving
from .matching import Candidate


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


def unclaimed(claims: Iterable[GangSlot], empty_pool: Mapping[str, GangSlot]) -> list[GangSlot]:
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
    return list(left.values())
