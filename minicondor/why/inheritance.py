"""Claims that are made for other jobs. A job may run on one although no cycle would match it."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.scheduling.matching import Candidate

from .mismatch import Suitability
from .pool_view import PoolView

NOTE = "It can start only by inheriting a dynamic slot made for another of your jobs."


def may_inherit(view: PoolView, job: Ad) -> bool:
    """Whether the job may suit a dynamic slot that is yet to be made, but not its parent."""
    candidate, to_come = Candidate(job), view.slots_to_come(view.submitter(job))
    usable = set(map(id, may_match(view, job, [each.slot for each in to_come])))
    return any(
        id(carved.ad) in usable
        and view.misfit(candidate, parent) is not None
        and may_match(view, other, [parent])
        for other, parent, carved in to_come
    )


def may_match(view: PoolView, job: Ad, slots: Sequence[Candidate]) -> list[Ad]:
    """The slots that match now, or may once a test that changes by itself comes out otherwise."""
    suitability = Suitability(view, job, slots, "slot")
    is_any_unsuited = len(suitability.suited) < len(slots)
    return [*suitability.suited, *(suitability.hopeful if is_any_unsuited else ())]
