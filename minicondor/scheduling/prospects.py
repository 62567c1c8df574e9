"""Whether the pool could run a job if it had nothing else to do."""

from collections.abc import Iterable, Iterator, Sequence

from minicondor.classad import Ad, parse
from minicondor.jobs.universes import is_gang

from . import carving
from .gangs import gang_of
from .limits import Limits
from .matching import Candidate, Matcher
from .placement import Gang, Verdict, place
from .seating import Seat, Standing


def emptied(slots: Iterable[Candidate]) -> Iterator[Candidate]:
    """The slots as they would be with nothing running."""
    for slot in slots:
        if carving.is_dynamic(ad := slot.ad):
            continue
        if carving.is_partitionable(ad):
            ad = carving.undivided(ad)
        # HTCondor's slots advertise `Requirements = false` while they change hands or drain.
        if ad.get("Requirements") is False and "Start" in ad:
            ad = Ad({"Requirements": parse("START")}, ad)
        yield slot if ad is slot.ad else Candidate(ad)


def misfit(matcher: Matcher, job: Candidate, slot: Candidate) -> Ad | None:
    """The ad that does not match: the slot's, or that of the dynamic slot made for the job."""
    fit = matcher.fit(job, slot)
    if fit is None:
        return slot.ad
    if fit.takes is None:
        return None
    carved = carving.dynamic_slot(slot.ad, fit.takes)
    return None if matcher.fit(job, Candidate(carved)) else carved


def could_seat(matcher: Matcher, gang: Gang, slots: Sequence[Candidate]) -> bool:
    seats = [Seat(str(index), slot, Standing.IDLE) for index, slot in enumerate(slots)]
    return next(place(matcher, [gang], seats, [], fifo=True)).verdict is Verdict.START


def could_run(procs: Sequence[Ad], slots: Iterable[Ad], limits: Limits, scheduler: str) -> bool:
    """`procs` start together. It reads no more slots than it must, give or take a half."""
    job, matcher = Candidate(procs[0]), Matcher()
    empty = emptied(map(Candidate, slots))
    if not is_gang(job.ad):
        allowed = not limits.exceeded(job.ad.string("ConcurrencyLimits"))
        return allowed and any(misfit(matcher, job, slot) is None for slot in empty)
    gang, seen = gang_of(procs), []
    for slot in empty:
        if slot.ad.string("DedicatedScheduler") == scheduler:
            seen.append(slot)
            if len(seen).bit_count() == 1 and could_seat(matcher, gang, seen):
                return True
    return could_seat(matcher, gang, seen)
