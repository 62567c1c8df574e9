"""Guesses the jobs that are yet to be submitted: those of the history, from some point on."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, groupby
from operator import attrgetter
from random import Random

from minicondor.capture.jobs import CapturedJob
from minicondor.capture.site import CapturedSite

_DAY = 86400


class Arrivals:
    def __init__(self, site: CapturedSite) -> None:
        self._now = site.now
        span = site.now - site.beginning if "history" in site.capture.listings else 0
        self._days = int(span // _DAY) if span >= 2 * _DAY else 0
        self.span = self._days * _DAY or span
        """The seconds of history that are drawn from."""
        self.jobs = [
            job
            for job in site.jobs
            if job.queued > site.now - self.span
            and job.wants_slot
            and (job.started is not None or job.ended is None)
        ]

    @property
    def repeat(self) -> bool:
        """Whether jobs come for ever. A history of under two days is no pattern, and comes once."""
        return bool(self._days and self.jobs)

    def draw(self, chance: Random) -> Iterator[tuple[float, list[CapturedJob]]]:
        """Each date, with the jobs that come then. A history of days keeps their time of day."""
        back = _DAY * chance.randint(1, self._days) if self._days else chance.uniform(0, self.span)
        for turn in count() if self.repeat else range(2):
            shift = back + turn * self.span
            for queued, jobs in groupby(self.jobs, key=attrgetter("queued")):
                date = queued + shift
                if self._now <= date and (self.repeat or date < self._now + self.span):
                    yield date, [replace(job, queued=date) for job in jobs]
