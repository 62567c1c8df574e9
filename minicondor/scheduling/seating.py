"""Finding a slot for every node of one gang."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from .carving import dynamic_slot, remainder
from .matching import Candidate, Matcher


class Standing(IntEnum):
    """What a slot is to the dedicated scheduler, in the order in which it would rather use them."""

    IDLE = 0
    LIMBO = 1
    """Matched, and being claimed."""
    UNCLAIMED = 2
    """Not ours, whether or not it runs someone else's job."""
    BUSY = 3


@dataclass(frozen=True, slots=True)
class Seat:
    key: str
    slot: Candidate
    standing: Standing


@dataclass(frozen=True, slots=True)
class Part:
    """One proc of a gang, with the number of nodes that it asks for."""

    job: Candidate
    nodes: int


@dataclass(frozen=True, slots=True)
class Seating:
    by_part: Sequence[Sequence[Seat]]
    """For each part, a seat for each node. A partitionable slot may stand more than once."""
    remainders: Mapping[str, Candidate]
    """What is left of the partitionable slots among them."""


def seat_gang(matcher: Matcher, parts: Sequence[Part], seats: Sequence[Seat]) -> Seating | None:
    usher = _Usher(matcher, parts, seats)
    for index in sorted(range(len(parts)), key=usher.choosiness):
        if not all(usher.seat_node(index) for _ in range(parts[index].nodes)):
            return None
    return Seating(usher.seated, usher.remainders)


def room_for(matcher: Matcher, parts: Sequence[Part], seats: Sequence[Seat]) -> int:
    """How many of the nodes can be seated."""
    usher = _Usher(matcher, parts, seats)
    for index in sorted(range(len(parts)), key=usher.choosiness):
        while len(usher.seated[index]) < parts[index].nodes and usher.seat_node(index):
            pass
    return sum(map(len, usher.seated))


class _Usher:
    """Bipartite matching for whole slots, and largest first for partitionable ones."""

    def __init__(self, matcher: Matcher, parts: Sequence[Part], seats: Sequence[Seat]) -> None:
        self._matcher = matcher
        self._parts = parts
        self._suitable = [self._rank(part, seats) for part in parts]
        self._untried = [deque(suitable) for suitable in self._suitable]
        self._holder: dict[str, int] = {}
        self.seated: list[list[Seat]] = [[] for _ in parts]
        self.remainders: dict[str, Candidate] = {}

    def _rank(self, part: Part, seats: Sequence[Seat]) -> list[Seat]:
        ranked = [
            (seat.standing, fit.order, index)
            for index, seat in enumerate(seats)
            if (fit := self._matcher.fit(part.job, seat.slot))
        ]
        return [seats[index] for _, _, index in sorted(ranked)]

    def choosiness(self, index: int) -> tuple[int, int, int]:
        job = self._parts[index].job.ad
        return (
            len(self._suitable[index]),
            -job.integer("RequestCpus"),
            -job.integer("RequestMemory"),
        )

    def seat_node(self, index: int, asked: set[int] | None = None) -> bool:
        return self._take_free(index) or self._take_from_another(index, asked or {index})

    def _take_free(self, index: int) -> bool:
        job, untried = self._parts[index].job, self._untried[index]
        while untried:
            seat = untried[0]
            if seat.key not in self._holder and self._occupy(index, job, seat):
                self.seated[index].append(seat)
                return True
            untried.popleft()
        return False

    def _occupy(self, index: int, job: Candidate, seat: Seat) -> bool:
        slot = self.remainders.get(seat.key, seat.slot)
        fit = self._matcher.fit(job, slot)
        if fit is None:
            return False
        if fit.takes is None:
            self._holder[seat.key] = index
        elif self._matcher.fit(job, Candidate(dynamic_slot(slot.ad, fit.takes))):
            self.remainders[seat.key] = Candidate(remainder(slot.ad, fit.takes))
        else:
            return False
        return True

    def _take_from_another(self, index: int, asked: set[int]) -> bool:
        for seat in self._suitable[index]:
            other = self._holder.get(seat.key)
            if other is not None and other not in asked:
                asked.add(other)
                if self.seat_node(other, asked):
                    self.seated[other].remove(seat)
                    self.seated[index].append(seat)
                    self._holder[seat.key] = index
                    return True
        return False
