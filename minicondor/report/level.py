"""A quantity that changes in steps over time, such as the number of cores in use."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, pairwise

Stretch = tuple[float, float]
"""A start and an end."""


class Level:
    """It is 0 until something is added. Add everything before reading it."""

    def __init__(self, stretches: Iterable[Stretch] = ()) -> None:
        """Each of `stretches` adds 1."""
        self._changes: dict[float, int] = {0.0: 0}
        for start, end in stretches:
            self.add(1, start, end)

    def add(self, amount: int, start: float, end: float = math.inf) -> None:
        changes = self._changes
        changes[start] = changes.get(start, 0) + amount
        if end != math.inf:
            changes[end] = changes.get(end, 0) - amount

    @cached_property
    def times(self) -> list[float]:
        """Time 0, and each at which the level changes."""
        return sorted(time for time, change in self._changes.items() if change or not time)

    @cached_property
    def _heights(self) -> list[int]:
        return list(accumulate(self._changes[time] for time in self.times))

    @cached_property
    def _areas(self) -> list[float]:
        steps = zip(pairwise(self.times), self._heights, strict=False)
        return [0.0, *accumulate((end - start) * height for (start, end), height in steps)]

    def at(self, time: float) -> int:
        return self._heights[bisect_right(self.times, time) - 1]

    def area(self, start: float, end: float) -> float:
        """The level times the time, as cores make core-seconds."""
        return self._area_until(end) - self._area_until(start)

    def area_in(self, stretches: Iterable[Stretch]) -> float:
        return math.fsum(self.area(start, end) for start, end in stretches)

    def _area_until(self, time: float) -> float:
        step = bisect_right(self.times, time) - 1
        return self._areas[step] + (time - self.times[step]) * self._heights[step]

    def at_least(self, height: int) -> list[Stretch]:
        """The stretches in which the level is this high, or higher."""
        stretches, since = [], None
        for time, now in zip(self.times, self._heights, strict=True):
            if since is None and now >= height:
                since = time
            elif since is not None and now < height:
                stretches.append((since, time))
                since = None
        return stretches
