"""Claims that are made for other jobs. A job may run on one although no cycle would match it."""

from minicondor.classad import Ad
from minicondor.scheduling.matching import Candidate

from .pool_view import PoolView

NOTE = "It can start only by inheriting a dynamic slot made for another of your jobs."


def may_inherit(view: PoolView, job: Ad) -> bool:
    """Whether the job suits a dynamic slot that is yet to be made, but not that slot's parent."""
    candidate = Candidate(job)
    return any(
        view.matcher.fit(candidate, carved) and view.misfit(candidate, parent) is not None
        for parent, carved in view.slots_to_come(view.submitter(job))
    )
