"""Finding a slot for every node of one gang."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import compress
from operator import attrgetter

from minicondor.records import frozen

from .carving import dynamic_slot, remainder
from .gang_slots import GangSlot
from .matching import Candidate, Matcher


@frozen
class Proc:
    """One proc of a gang, with the number of nodes that it asks for."""

    job: Candidate
    nodes: int


@frozen
class Placement:
    by_proc: Sequence[Sequence[GangSlot]]
    """For each proc, a slot for each node. A partitionable slot may stand more than once."""
    remainders: Mapping[str, Candidate]
    """What is left of the partitionable slots among them."""


def place_nodes(
    matcher: Matcher, procs: Sequence[Proc], slots: Sequence[GangSlot]
) -> Placement | None:
    placer = _Placer(matcher, procs, slots)
    for index in sorted(range(len(procs)), key=placer.difficulty):
        if not all(placer.place_node(index) for _ in range(procs[index].nodes)):
            return None
    return Placement(placer.placed, placer.remainders)


def room_for(matcher: Matcher, procs: Sequence[Proc], slots: Sequence[GangSlot]) -> int:
    """How many of the nodes can be placed."""
    placer = _Placer(matcher, procs, slots)
    for index in sorted(range(len(procs)), key=placer.difficulty):
        while len(placer.placed[index]) < procs[index].nodes and placer.place_node(index):
            pass
    return sum(map(len, placer.placed))


class _Placer:
    """Bipartite matching for whole slots, and largest first for partitionable ones."""

    def __init__(self, matcher: Matcher, procs: Sequence[Proc], slots: Sequence[GangSlot]) -> None:
        self._matcher = matcher
        self._procs = procs
        self._suitable = [self._rank(proc, slots) for proc in procs]
        self._untried = [deque(suitable) for suitable in self._suitable]
        self._holder: dict[str, int] = {}
        self.placed: list[list[GangSlot]] = [[] for _ in procs]
        self.remainders: dict[str, Candidate] = {}

    def _rank(self, proc: Proc, slots: Sequence[GangSlot]) -> list[GangSlot]:
        """The slots that suit a proc, in the order in which it would take them."""
        fits = self._matcher.fit_each(proc.job, [slot.candidate for slot in slots])
        suitable = list(compress(slots, fits))
        if len({*map(id, fits)}) > 1:  # Slots of one kind share a Fit, and so need no ranking.
            ranked = sorted(
                zip(filter(None, fits), suitable, strict=True), key=lambda p: p[0].order
            )
            suitable = [slot for _, slot in ranked]
        return sorted(suitable, key=attrgetter("tenure"))

    def difficulty(self, index: int) -> tuple[int, int, int]:
        """Sorts the procs that are hardest to place first."""
        job = self._procs[index].job.ad
        return (
            len(self._suitable[index]),
            -job.integer("RequestCpus"),
            -job.integer("RequestMemory"),
        )

    def place_node(self, index: int, asked: set[int] | None = None) -> bool:
        return self._take_free(index) or self._take_from_another(index, asked or {index})

    def _take_free(self, index: int) -> bool:
        job, untried = self._procs[index].job, self._untried[index]
        while untried:
            slot = untried[0]
            if slot.key not in self._holder and self._occupy(index, job, slot):
                self.placed[index].append(slot)
                return True
            untried.popleft()
        return False

    def _occupy(self, index: int, job: Candidate, slot: GangSlot) -> bool:
        left = self.remainders.get(slot.key, slot.candidate)
        fit = self._matcher.fit(job, left)
        if fit is None:
            return False
        if fit.takes is None:
            self._holder[slot.key] = index
        elif self._matcher.fit(job, Candidate(dynamic_slot(left.ad, fit.takes))):
            self.remainders[slot.key] = Candidate(remainder(left.ad, fit.takes))
        else:
            return False
        return True

    def _take_from_another(self, index: int, asked: set[int]) -> bool:
        for slot in self._suitable[index]:
            other = self._holder.get(slot.key)
            if other is not None and other not in asked:
                asked.add(other)
                if self.place_node(other, asked):
                    self.placed[other].remove(slot)
                    self.placed[index].append(slot)
                    self._holder[slot.key] = index
                    return True
        return False
