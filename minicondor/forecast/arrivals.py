"""Guesses the jobs that are yet to be submitted: those of the history, from some point on.

The next days may be busier or quieter than the last. So each draw scales the history's jobs to the
load of one of its days.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice
from operator import attrgetter
from random import Random
from statistics import fmean

from minicondor.capture.jobs import CapturedJob
from minicondor.capture.site import CapturedSite

from .outlook import HORIZON

_DAY = 86400


class Arrivals:
    def __init__(self, site: CapturedSite) -> None:
        self._now = site.now
        span = site.now - site.beginning if "history" in site.capture.listings else 0
        self._days = int(span // _DAY) if span >= 2 * _DAY else 0
        self.span = self._days * _DAY or span
        """The seconds of history that are drawn from."""
        # The job that a history begins with says nothing of the rate, so it is left out.
        self.jobs = [
            job
            for job in site.jobs
            if job.queued > site.now - self.span
            and job.wants_slot
            and (job.started is not None or job.ended is None)
        ]
        self._loads = [0.0] * self._days
        """The core-seconds that were submitted on each day."""
        for job in self.jobs if self._days else ():
            day = min(int((site.now - job.queued) // _DAY), self._days - 1)
            length = site.lengths.outlasted_by(0.5, job, 0) if job.length is None else job.length
            self._loads[day] += job.cores * length

    @property
    def repeat(self) -> bool:
        """Whether jobs keep coming. A history of under two days is no pattern, and comes once."""
        return bool(self._days and self.jobs)

    def draw(self, chance: Random) -> Iterator[tuple[float, list[CapturedJob]]]:
        """Each date, with the jobs that come then. A history of days keeps their time of day."""
        back = _DAY * chance.randint(1, self._days) if self._days else chance.uniform(0, self.span)
        scale = chance.choice(self._loads) / fmean(self._loads) if any(self._loads) else 1
        for turn in range(HORIZON // int(self.span) + 2 if self._days else 2):
            shift = back + turn * self.span
            first = bisect_left(self.jobs, self._now - shift, key=attrgetter("queued"))
            for queued, jobs in groupby(islice(self.jobs, first, None), key=attrgetter("queued")):
                date = queued + shift
                if self.repeat or date < self._now + self.span:
                    together = list(jobs)
                    for _ in range(int(scale + chance.random())):
                        yield date, [replace(job, queued=date) for job in together]
