"""Claims that are made for other jobs. A job may run on one although no cycle would match it."""

from minicondor.classad import Ad
from minicondor.scheduling.matching import Candidate

from .mismatch import Suitability
from .pool_view import PoolView

NOTE = "It can start only by inheriting a dynamic slot made for another of your jobs."


def may_inherit(view: PoolView, job: Ad) -> bool:
    """Whether the job suits a dynamic slot that is yet to be made, but not that slot's parent."""
    candidate = Candidate(job)
    return any(
        view.matcher.fit(candidate, carved)
        and view.misfit(candidate, parent) is not None
        and _may_match(view, other, parent)
        for other, parent, carved in view.slots_to_come(view.submitter(job))
    )


def _may_match(view: PoolView, job: Ad, slot: Candidate) -> bool:
    """Now, or once a test that changes by itself comes out otherwise."""
    suitability = Suitability(view, job, [slot], "slot")
    return bool(suitability.suited or suitability.hopeful)
