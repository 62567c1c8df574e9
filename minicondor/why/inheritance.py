"""Claims that were made for other jobs. A job may run on one although no cycle would match it."""

from collections.abc import Sequence
from itertools import islice

from minicondor.classad import Ad
from minicondor.scheduling import carving
from minicondor.scheduling.matching import Candidate

from .pool_view import PoolView

NOTE = "It can start only by inheriting a dynamic slot made for another of your jobs."
_MOST_KINDS = 40


def may_inherit(view: PoolView, job: Ad) -> bool:
    """Whether the job suits a dynamic slot that another idle job of its submitter's may be given,
    although it does not suit the partitionable slot that this would come from.
    """
    submitter, candidate, matcher = view.submitter(job), Candidate(job), view.matcher
    others = view.idle_by_submitter.get(submitter, ())
    if len(others) < 2:
        return False
    requests = "requirements", "requestcpus", "requestmemory", "requestdisk"
    rivals = _kinds(others, (*requests, *matcher.job_attributes))
    divided = [slot.ad for slot in view.emptied if carving.is_partitionable(slot.ad)]
    for slot in _kinds(divided, matcher.slot_attributes):
        if view.misfit(candidate, slot) is None:
            continue
        for rival in rivals:
            fit = matcher.fit(rival, slot)
            if fit and fit.takes and view.misfit(rival, slot) is None:
                carved = Candidate(carving.dynamic_slot(slot.ad, fit.takes))
                if matcher.fit(candidate, carved):
                    return True
    return False


def _kinds(ads: Sequence[Ad], names: Sequence[str]) -> list[Candidate]:
    """One of each set of ads that agree on these attributes."""
    distinct = {ad.signature(names): ad for ad in ads}
    return [Candidate(ad) for ad in islice(distinct.values(), _MOST_KINDS)]
