"""Plays a capture's history on a copy of its site."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from random import Random
from typing import NamedTuple

from minicondor.capture.copy import SiteCopy, Standing
from minicondor.capture.jobs import CapturedJob
from minicondor.capture.lengths import Guesses
from minicondor.capture.site import CapturedSite
from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.jobs.codes import format_id
from minicondor.why.wording import count

from .play import Playback, Player, size_of
from .reading import scenario_of

_LONGEST_TAIL = 30 * 86400
"""Seconds that jobs get to end in, after the last came. A policy may evict them for ever."""


class Replayed(NamedTuple):
    playback: Playback
    real: dict[str, tuple[str, float | None]]
    """By its id in the copy, each job's real id and wait."""


class Replay:
    def __init__(self, site: CapturedSite) -> None:
        if "history" not in site.capture.listings:
            raise UserError(
                f"{site.capture.name} has no history.txt: save `condor_history -long` as that"
            )
        self._site = site
        self._begins = begins = site.beginning
        present = [job for job in site.jobs if job.ended is None or job.ended >= begins]
        self._jobs = jobs = [job for job in present if job.wants_slot]
        self._left_out = len(present) - len(jobs)
        if not jobs:
            raise UserError(f"{site.capture.name} has no job that ran on a slot or waited for one")
        early = [job for job in jobs if job.queued < begins]
        self._standing = Standing(
            [job for job in early if job.started is not None and job.started < begins],
            [job for job in early if job.started is None or job.started >= begins],
        )
        self._unfinished = sum(job.ended is None for job in jobs)
        # Drawn once, so that every policy is tried on the same jobs.
        guesses = Guesses(site.lengths, Random(0), site.now)
        self._lengths = {job: guesses.length_of(job) for job in jobs}

    def play(self, config: Config, seed: int, progress: Callable[[float], None]) -> Replayed:
        site, begins = self._site, self._begins
        copy = SiteCopy(site, config, begins, seed)
        with closing(copy.pool) as pool:
            player = Player(scenario_of(site.capture.name, {"pool": {"until": 0}}), pool)
            player.begin()
            copy.restore(self._standing, requeue=True)
            copy.release(self._lengths.__getitem__)
            for date, (coming, going) in self._moves():
                pool.advance_to(copy.time_of(date))
                copy.submit(coming)
                copy.remove(going)
                progress((date - begins) / (site.now - begins or 1))
            if self._unfinished:
                end = copy.time_of(site.now)
                pool.advance_to(end)
            else:
                last_move = pool.time
                copy.run_out(last_move + _LONGEST_TAIL)
                end = min(max(copy.last_exit + 1, last_move), pool.time)
            real = {}
            for job_id, job in copy.jobs.items():
                player.sizes[format_id(job_id)] = size_of(job.ad, job_id, config)
                real[format_id(job_id)] = job.name, self._real_wait(job, copy.lead / 2)
            return Replayed(player.playback(end), real)

    def notes(self) -> Iterator[str]:
        """Sentences on where the replay departs from what happened."""
        running, idle = map(len, self._standing[:2])
        if running or idle:
            yield (
                f"It begins with {count(running, 'job')} running and {idle:,} idle, "
                "whose waits before then are not counted."
            )
        if self._unfinished:
            yield (
                f"It ends when the capture was taken, with {count(self._unfinished, 'job')} still "
                "in the queue, whose lengths are guessed."
            )
        if self._left_out:
            yield f"Left out: {count(self._left_out, 'job')} that stayed on hold or took no slot."
        if again := sum(job.earlier_run_time() > 0 for job in self._jobs):
            yield (
                f"Of {count(again, 'job')} that ran more than once, only the last run is played, "
                "unless the policy evicts it."
            )
        if nodes := sum("DAGManJobId" in job.ad for job in self._jobs):
            yield f"The {count(nodes, 'job')} of DAGs come when they did, not after their parents."
        yield from self._site.notes

    def _moves(self) -> list[tuple[float, tuple[list[CapturedJob], list[CapturedJob]]]]:
        """By date, the jobs that were submitted, and those that were removed before they ran."""
        moves: defaultdict[float, tuple[list[CapturedJob], list[CapturedJob]]]
        moves = defaultdict(lambda: ([], []))
        for job in self._jobs:
            if job.queued >= self._begins:
                moves[job.queued][0].append(job)
            if job.started is None and job.ended is not None:
                moves[job.ended][1].append(job)
        return sorted(moves.items())

    def _real_wait(self, job: CapturedJob, lead: float) -> float | None:
        """A job that was idle at the beginning is submitted to the copy `lead` seconds before."""
        wait = job.wait(self._begins, self._site.now)
        return wait + lead if wait is not None and job.queued < self._begins else wait
