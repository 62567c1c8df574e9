"""How much of each concurrency limit the running jobs used, over time."""

from collections import defaultdict

from minicondor.scenario.play import Playback
from minicondor.scheduling.causes import Rejection
from minicondor.scheduling.limits import units

from .level import Level

_SCALE = 1000
"""A job may use a fraction of a limit, and a Level counts in whole numbers."""
_TIME_TO_START = 1.0
"""Seconds after a cycle by which the jobs that it matched are taken to be running."""


class LimitUse:
    def __init__(self, playback: Playback) -> None:
        self._levels: defaultdict[str, Level] = defaultdict(Level)
        for job in playback.timeline.jobs:
            size = playback.sizes[job.id]
            for name, each in units(size.limits).items():
                for start, end, status in job.spans:
                    if status == "running":
                        self._levels[name].add(round(each * size.nodes * _SCALE), start, end)

    def unused_time(self, rejection: Rejection, cycle: float, next_cycle: float) -> float:
        """For how long the limit that a cycle found full then went unused, on average.

        Only what the next cycle handed out again counts, since only that waited for the cycle.
        """
        level = self._levels[rejection.limit]
        refilled = level.at(next_cycle + _TIME_TO_START)
        unused = (refilled * (next_cycle - cycle) - level.area(cycle, next_cycle)) / _SCALE
        return min(unused / rejection.in_use, next_cycle - cycle) if rejection.in_use else 0.0
