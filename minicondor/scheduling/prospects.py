"""Whether the pool could run a job if it had nothing else to do."""

from collections.abc import Iterable, Iterator, Sequence

from minicondor.classad import Ad
from minicondor.jobs.universes import is_gang, traits_of
from minicondor.protocol.negotiation import SlotRequest

from . import carving, devices, local
from .fair_share import Account, with_submitter
from .gang_pass import Gang, gang_of, placement_of
from .gang_slots import GangSlot, Tenure
from .matching import Candidate, Fit, Matcher
from .negotiation import CycleView, Negotiation
from .policy import NegotiatorPolicy, schedd_policy
from .slot_table import SlotTable


def emptied(slots: Iterable[Candidate]) -> Iterator[Candidate]:
    """The slots as they would be with nothing running."""
    for slot in slots:
        if (ad := carving.emptied(slot.ad)) is not None:
            yield slot if ad is slot.ad else Candidate(ad)


def claim_fit(matcher: Matcher, job: Candidate, slot: Candidate) -> Fit | None:
    """The match as a startd checks it: by the slot's requirements and devices, and not the job's.

    So, as in HTCondor, a job that needs `Memory >= 1024` of a partitionable slot runs in a smaller
    dynamic one. A gang does not, since the dedicated scheduler matches each claimed slot again.
    """
    fit = matcher.fit(job, slot)
    if fit or is_gang(job.ad):
        return fit
    undemanding = Ad({"Requirements": devices.requirement(slot.ad, job.ad)}, job.ad)
    return matcher.fit(Candidate(undemanding), slot)


def misfit(matcher: Matcher, job: Candidate, slot: Candidate) -> Ad | None:
    """The ad that does not match: the slot's, or that of the dynamic slot made for the job."""
    fit = matcher.fit(job, slot)
    if fit is None:
        return slot.ad
    if fit.takes is None:
        return None
    carved = carving.dynamic_slot(slot.ad, fit.takes)
    return None if claim_fit(matcher, job, Candidate(carved)) else carved


def could_place(matcher: Matcher, gang: Gang, slots: Sequence[Candidate]) -> bool:
    idle = [GangSlot(str(number), slot, Tenure.IDLE) for number, slot in enumerate(slots)]
    return placement_of(matcher, gang, idle) is not None


def could_run(policy: NegotiatorPolicy, procs: Sequence[Ad], slots: Iterable[Ad]) -> bool:
    """Whether an empty pool could run these queued procs, which start together.

    It stops soon after it has seen enough slots, so a job that can run costs little. After a False,
    `why/` has the last word.
    """
    if traits_of(procs[0]).runs_beside_schedd:
        schedd = schedd_policy(policy.config)
        return not local.refusal(schedd, local.host_ad(schedd, {}), procs[0], 0)
    newcomer = policy.priority("", Account(0), 0)
    job, matcher = Candidate(with_submitter(procs[0], newcomer, 0)), Matcher()
    empty = emptied(map(Candidate, filter(policy.sees, slots)))
    if not _is_within_limits(policy, procs):
        return False
    if not is_gang(job.ad):
        return any(misfit(matcher, job, slot) is None for slot in empty)
    gang, scheduler = gang_of(procs), job.ad.string("Scheduler")
    seen: list[Candidate] = []
    next_try = 1
    for slot in empty:
        if slot.ad.string("DedicatedScheduler") == scheduler:
            seen.append(slot)
            if len(seen) == next_try:
                if could_place(matcher, gang, seen):
                    return True
                next_try *= 2
    return could_place(matcher, gang, seen)


def _is_within_limits(policy: NegotiatorPolicy, procs: Sequence[Ad]) -> bool:
    """Whether a cycle in an empty pool would allow each proc its claims."""
    cycle = Negotiation(policy, CycleView(0, SlotTable(), {}), Matcher())
    for job in procs:
        claims = job.integer("MaxHosts") if is_gang(job) else 1
        if any(cycle.limits_reached(SlotRequest("", "", job, claims), claims)):
            return False
    return True
