"""How long something lasts, such as a job's run or its wait, going by the cases seen so far.

A case that still goes on shows only that it takes at least so long. Leaving those out would make
every guess too short, so they count as in Kaplan and Meier's estimate of survival.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import neg
from typing import NamedTuple


class Case(NamedTuple):
    seconds: float
    goes_on: bool
    weight: float = 1


class Survival:
    def __init__(self, cases: Iterable[Case], own_weight: float = 1) -> None:
        """`own_weight` is that of the case that is asked about, which may outlast them all."""
        self.lengths: list[float] = []
        """Of the cases that have ended, the shortest first."""
        self._longer = [1.0]
        """After a first 1, the share of cases that outlast each of those. It stays above 0."""
        ordered = sorted(cases)
        at_risk = own_weight + sum(case.weight for case in ordered)
        for seconds, goes_on, weight in ordered:
            if not goes_on:
                self.lengths.append(seconds)
                self._longer.append(self._longer[-1] * (1 - weight / at_risk))
            at_risk -= weight

    def outlasted_by(self, share: float, age: float) -> tuple[float, float | None]:
        """The length that this share of cases exceed, of those that reach the age, and None.

        If that is more than any has lasted: the longest, and the share that is meant of those
        that outlast it.
        """
        lengths, longer = self.lengths, self._longer
        wanted = share * longer[bisect_right(lengths, age) if age else 0]
        if lengths and longer[-1] <= wanted:
            return lengths[bisect_left(longer, -wanted, key=neg) - 1], None
        return max([age, *lengths[-1:]]), wanted / longer[-1]
