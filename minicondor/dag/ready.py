"""The nodes that are ready to be submitted, in order, and the limits that hold them back."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass, field

from .model import Node

_Entry = tuple[int, int, str, str]
"""A node's priority, negated; its turn; its name; and its category."""


@dataclass(eq=False, slots=True)
class ReadyNodes:
    category_limits: dict[str, int]
    heap: list[_Entry] = field(default_factory=list)
    parked: dict[str, list[_Entry]] = field(default_factory=dict)
    """By category, those that were found to be over its limit."""
    queued: Counter[str] = field(default_factory=Counter)
    """By category, how many nodes have jobs in the queue."""
    turns: int = 0

    def add(self, node: Node, *, goes_first: bool) -> None:
        """Among nodes of one priority, the first to be ready is the first to go."""
        self.turns += 1
        turn = -self.turns if goes_first else self.turns
        heapq.heappush(self.heap, (-node.priority, turn, node.name, node.category))

    def first(self) -> str | None:
        """The next node whose category has room. It stays until `drop_first`."""
        while self.heap:
            _, _, name, category = self.heap[0]
            if self.queued[category] < self.category_limits.get(category, math.inf):
                return name
            heapq.heappush(self.parked.setdefault(category, []), heapq.heappop(self.heap))
        return None

    def drop_first(self) -> None:
        heapq.heappop(self.heap)

    def unpark(self, category: str) -> str | None:
        """A category may have room again. Return the node that can now have its turn."""
        if not self.parked.get(category):
            return None
        entry = heapq.heappop(self.parked[category])
        heapq.heappush(self.heap, entry)
        return entry[2]

    def clear(self) -> None:
        self.heap.clear()
        self.parked.clear()
