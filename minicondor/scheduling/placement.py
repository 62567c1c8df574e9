"""One pass of the dedicated scheduler: what to do about each waiting gang.

Gangs are taken in order. One starts if idle claims suffice. Otherwise, if slots that are not ours
would make up the rest, those are requested. Otherwise it has to wait for gangs that are running,
and the pass stops there so that small gangs do not starve a big one, unless the pool could never
run it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from minicondor.classad import Stored
from minicondor.jobs.codes import JobId

from .matching import Matcher
from .seating import Part, Seat, Seating, Standing, seat_gang

GROUP = "ParallelSchedulingGroup"


@dataclass(frozen=True, slots=True)
class Gang:
    id: JobId
    parts: Sequence[Part]
    wants_group: bool = False


class Verdict(Enum):
    START = "it has enough idle claims"
    REQUEST = "it needs slots that are not yet claimed"
    WAIT = "it needs slots that other gangs hold"
    REPARTITION = "dynamic slots that we hold are the wrong size for it"
    NEVER = "the pool's dedicated slots could never run it"


@dataclass(frozen=True, slots=True)
class Decision:
    gang: Gang
    verdict: Verdict
    seats: Sequence[Sequence[Seat]] = ()
    """As in Seating. Idle claims among them are kept for this gang."""
    group: Stored | None = None


_REACH = (
    (Verdict.START, Standing.IDLE),
    (Verdict.REQUEST, Standing.UNCLAIMED),
    (Verdict.WAIT, Standing.BUSY),
)


def place(
    matcher: Matcher,
    gangs: Iterable[Gang],
    seats: Sequence[Seat],
    empty_pool: Sequence[Seat],
    *,
    fifo: bool,
) -> Iterator[Decision]:
    """`empty_pool` is every dedicated slot as it would be with nothing running."""
    for gang in gangs:
        for verdict, reach in _REACH:
            within = [seat for seat in seats if seat.standing <= reach]
            if found := _seat(matcher, gang, within):
                decision = Decision(gang, verdict, found[0].by_part, found[1])
                break
        else:
            possible = _seat(matcher, gang, empty_pool)
            decision = Decision(gang, Verdict.REPARTITION if possible else Verdict.NEVER)
        if found and decision.verdict is not Verdict.WAIT:
            yield decision
            seats = _without(seats, found[0])
        elif fifo and decision.verdict is not Verdict.NEVER:
            yield decision
            return
        else:
            yield replace(decision, seats=())


def _seat(
    matcher: Matcher, gang: Gang, seats: Sequence[Seat]
) -> tuple[Seating, Stored | None] | None:
    groups: dict[Stored | None, list[Seat]] = {}
    if gang.wants_group:
        for seat in seats:
            if group := seat.slot.ad.string(GROUP):
                groups.setdefault(group, []).append(seat)
    else:
        groups[None] = list(seats)
    options = [
        (seating, group)
        for group, members in groups.items()
        if (seating := seat_gang(matcher, gang.parts, members))
    ]
    return min(options, key=lambda option: _cost(option[0]), default=None)


def _cost(seating: Seating) -> int:
    return sum(seat.standing for part in seating.by_part for seat in part)


def _without(seats: Sequence[Seat], seating: Seating) -> list[Seat]:
    """The seats as the next gang finds them: what this one takes is as good as busy."""
    taken = {seat.key for part in seating.by_part for seat in part}

    def after(seat: Seat) -> Seat:
        if seat.key in seating.remainders:
            return replace(seat, slot=seating.remainders[seat.key])
        return replace(seat, standing=Standing.BUSY) if seat.key in taken else seat

    return [after(seat) for seat in seats]
