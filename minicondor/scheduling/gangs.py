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
    seats = list(claims)
    ours: defaultdict[str, list[Ad]] = defaultdict(list)
    for seat in seats:
        ours[carving.parent_name(seat.slot.ad)].append(seat.slot.ad)
    empty_pool = []
    for slot in slots:
        ad = slot.ad
        if ad.string("DedicatedScheduler") != scheduler or carving.is_dynamic(ad):
            continue
        name = ad.string("Name")
        if carving.is_partitionable(ad):
            ad = carving.undivided(ad)
            slot = Candidate(ad)
            for part in ours[name]:
                ad = carving.remainder(ad, carving.resources(part))
            seats.append(Seat(name, Candidate(ad), Standing.UNCLAIMED))
        elif name not in ours:
            seats.append(Seat(name, slot, Standing.UNCLAIMED))
        empty_pool.append(Seat(name, slot, Standing.UNCLAIMED))
    return seats, empty_pool
