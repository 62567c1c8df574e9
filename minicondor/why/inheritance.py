"""How other jobs can let one start that an empty pool would never run.

It may run on a claim that was made for them, or in what they leave of a partitionable slot.
"""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import id_of
from minicondor.jobs.universes import is_gang
from minicondor.scheduling import carving
from minicondor.scheduling.limits import units
from minicondor.scheduling.matching import Candidate
from minicondor.scheduling.slot_table import holder_of

from .mismatch import Suitability
from .pool_view import PoolView

NOTE = "It can start only by inheriting a dynamic slot made for another of your jobs."
NOTE_ON_LEFTOVERS = "It can start only if other jobs leave little enough of a partitionable slot."


def may_inherit(view: PoolView, job: Ad) -> bool:
    """Whether the job may suit a dynamic slot that is yet to be made, but not its parent."""
    to_come = view.slots_to_come(view.submitter(job))
    usable = set(map(id, may_match(view, job, [each.slot for each in to_come])))
    return any(
        id(each.slot.ad) in usable
        and not may_match(view, job, [each.parent])
        and may_match(view, each.made_for, [each.parent])
        for each in to_come
    )


def may_suit_leftovers(view: PoolView, job: Ad) -> bool:
    """Whether other jobs may shrink a partitionable slot until it suits, as for `Memory < 1500`."""
    names = view.deciding_attributes()
    unlike = (other for other in view.idle if other.signature(names) != job.signature(names))
    if not (view.parts or view.idle_elsewhere or any(id_of(j) != id_of(job) for j in unlike)):
        return False
    smallest = [_just_enough(slot.ad, job) for slot in view.partitionable_kinds()]
    return bool(may_match(view, job, smallest))


def _just_enough(slot: Ad, job: Ad) -> Candidate:
    """A partitionable slot with no more left than the job requests."""
    return Candidate(Ad(carving.resources(carving.as_requested(slot, job)), slot))


def may_match(view: PoolView, job: Ad, slots: Sequence[Candidate]) -> list[Ad]:
    """The slots that match now, or may once a test that changes by itself comes out otherwise."""
    suitability = Suitability(view, job, slots, "slot")
    is_any_unsuited = len(suitability.suited) < len(slots)
    return [*suitability.suited, *(suitability.hopeful if is_any_unsuited else ())]


def way_past_limit(view: PoolView, job: Ad, limit: str) -> str | None:
    """How a job may start although it needs more than a concurrency limit allows, if it may."""
    if is_gang(job) and _may_use_other_gangs_claims(view, job, limit):
        return "It can start only on claims that are made for another proc or parallel job."
    if not is_gang(job) and _has_claim_under(view, job):
        return "It can start only on a claim that you had before the limit was lowered."
    return None


def _has_claim_under(view: PoolView, job: Ad) -> bool:
    """Whether the submitter holds a claim that is charged to this job's limits already."""
    wanted, submitter = units(job.string("ConcurrencyLimits")), view.submitter(job)
    return any(
        holder_of(slot) == submitter and units(slot.string("ConcurrencyLimits")) == wanted
        for slot in view.snapshot.slots
    )


def _may_use_other_gangs_claims(view: PoolView, gang: Ad, limit: str) -> bool:
    """Whether a gang might run on another gang's claims, which its own limit does not count."""
    snapshot, procs = view.snapshot, set(map(id_of, view.procs(gang)))
    return (
        not snapshot.all_rivals
        or any(is_gang(job) and id_of(job) not in procs for job in snapshot.jobs)
        or len(procs) > 1
        or any(
            holder_of(slot) == view.scheduler(gang)
            and limit not in units(slot.string("ConcurrencyLimits"))
            for slot in snapshot.slots
        )
    )
