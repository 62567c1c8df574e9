"""What a pass of the dedicated scheduler starts from: the gangs in order, and the seats."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId

from . import carving
from .matching import Candidate
from .placement import Gang
from .seating import Part, Seat, Standing


def turn(job: Ad) -> tuple[int, JobId]:
    """Jobs are served by priority, and then in order of submission."""
    return -job.integer("JobPrio"), (job.integer("ClusterId"), job.integer("ProcId"))


def gang_of(procs: Sequence[Ad]) -> Gang:
    parts = [Part(Candidate(proc.copy()), proc.integer("MaxHosts")) for proc in procs]
    return Gang(turn(procs[0])[1], parts, procs[0].boolean("WantParallelSchedulingGroups"))


def survey(
    claims: Iterable[Seat], slots: Iterable[Candidate], scheduler: str
) -> tuple[list[Seat], list[Seat]]:
    """The seats that there are now, and those that an empty pool would have."""
    empty_pool = list(filter(None, (empty_seat(slot, scheduler) for slot in slots)))
    return present_seats(claims, empty_pool), empty_pool


def empty_seat(slot: Candidate, scheduler: str) -> Seat | None:
    """A slot as it would be with nothing running, if it is dedicated to this scheduler."""
    ad = slot.ad
    if ad.string("DedicatedScheduler") != scheduler or carving.is_dynamic(ad):
        return None
    whole = Candidate(carving.undivided(ad)) if carving.is_partitionable(ad) else slot
    return Seat(ad.string("Name"), whole, Standing.UNCLAIMED)


def present_seats(claims: Iterable[Seat], empty_pool: Iterable[Seat]) -> list[Seat]:
    """The scheduler's claims, and what they leave of the pool."""
    seats = list(claims)
    ours: defaultdict[str, list[Ad]] = defaultdict(list)
    for seat in seats:
        ours[carving.parent_name(seat.slot.ad)].append(seat.slot.ad)
    for seat in empty_pool:
        if seat.key not in ours:
            seats.append(seat)
        elif carving.is_partitionable(ad := seat.slot.ad):
            for part in ours[seat.key]:
                ad = carving.remainder(ad, carving.resources(part))
            seats.append(Seat(seat.key, Candidate(ad), Standing.UNCLAIMED))
    return seats
