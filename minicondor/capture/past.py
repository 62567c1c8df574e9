"""What happened at a site from some date on, as it is played to a copy."""

from collections import defaultdict
from collections.abc import Callable
from random import Random

from .copy import SiteCopy, Standing
from .jobs import CapturedJob
from .lengths import Guesses
from .site import CapturedSite

_LONGEST_TAIL = 30 * 86400
"""Seconds that jobs get to end in, after the last came. A policy may evict them for ever."""


class Past:
    def __init__(self, site: CapturedSite, begins: float) -> None:
        self._now = site.now
        self.begins = begins
        present = [job for job in site.jobs if job.ended is None or job.ended >= begins]
        self.jobs = jobs = [job for job in present if job.wants_slot]
        self.left_out = len(present) - len(jobs)
        self.unfinished = sum(job.ended is None for job in jobs)
        early = [job for job in jobs if job.queued < begins]
        self.standing = Standing(
            [job for job in early if job.started is not None and job.started < begins],
            [job for job in early if job.started is None or job.started >= begins],
        )
        # Drawn once, so that every policy is tried on the same jobs.
        self._lengths = {job: job.length or 0.0 for job in jobs}
        if unknown := [job for job in jobs if job.length is None]:
            guesses = Guesses(site.lengths, Random(0), site.now)
            self._lengths.update({job: guesses.length_of(job) for job in unknown})

    def play(self, copy: SiteCopy, progress: Callable[[float], None]) -> float:
        """Play to the capture or, if its queue is empty, to the last ending. Return that time."""
        pool = copy.pool
        copy.restore(self.standing, requeue=True)
        copy.release(self._lengths.__getitem__)
        for date, (coming, going) in self._moves():
            pool.advance_to(copy.time_of(date))
            copy.submit(coming)
            copy.remove(going)
            progress((date - self.begins) / (self._now - self.begins or 1))
        if self.unfinished:
            pool.advance_to(copy.time_of(self._now))
            return pool.time
        last_move = pool.time
        copy.run_out(last_move + _LONGEST_TAIL)
        return min(max(copy.last_exit + 1, last_move), pool.time)

    def _moves(self) -> list[tuple[float, tuple[list[CapturedJob], list[CapturedJob]]]]:
        """By date, the jobs that were submitted, and those that were removed before they ran."""
        moves: defaultdict[float, tuple[list[CapturedJob], list[CapturedJob]]]
        moves = defaultdict(lambda: ([], []))
        for job in self.jobs:
            if job.queued >= self.begins:
                moves[job.queued][0].append(job)
            if job.started is None and job.ended is not None:
                moves[job.ended][1].append(job)
        return sorted(moves.items())
