"""Plays a capture's history on a copy of its site, for a report."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from minicondor.capture.copy import SiteCopy
from minicondor.capture.past import Past
from minicondor.capture.site import CapturedSite
from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.jobs.codes import format_id
from minicondor.plurals import count

from .play import Playback, Player
from .reading import scenario_of
from .sizes import size_of


class Replayed(NamedTuple):
    playback: Playback
    real: dict[str, tuple[str, float | None]]
    """By its id in the copy, each job's real id and wait."""


class Replay:
    def __init__(self, site: CapturedSite) -> None:
        name = site.capture.name
        if "history" not in site.capture.listings:
            raise UserError(f"{name} has no history.txt: save `condor_history -long` as that")
        self._site = site
        self._past = Past(site, site.beginning)
        if not self._past.jobs:
            raise UserError(f"{name} has no job that ran on a slot or waited for one")

    def play(self, config: Config, seed: int, progress: Callable[[float], None]) -> Replayed:
        site, begins = self._site, self._past.begins
        copy = SiteCopy(site, config, begins, seed)
        with closing(copy.pool):
            player = Player(scenario_of(site.capture.name, {"pool": {"until": 0}}), copy.pool)
            player.begin()
            end = self._past.play(copy, progress)
            real = {}
            for job_id, job in copy.jobs.items():
                player.sizes[format_id(job_id)] = size_of(job.ad, job_id, config)
                wait = job.wait(begins, site.now)
                if wait is not None and job.queued < begins:
                    wait += copy.lead / 2  # The copy gets the idle jobs so much early.
                real[format_id(job_id)] = job.name, wait
            return Replayed(player.playback(end), real)

    def notes(self) -> Iterator[str]:
        """Sentences on where the replay departs from what happened."""
        past = self._past
        running, idle = past.standing.running, past.standing.idle
        if not self._site.capture.listings["history"]:
            yield "The history is empty, so only the jobs in the queue are played."
        if running or idle:
            yield (
                f"It begins with {count(len(running), 'job')} running and {len(idle):,} idle, "
                "whose waits before then are not counted."
            )
        if past.unfinished:
            yield (
                f"It ends when the capture was taken, with {count(past.unfinished, 'job')} still "
                "in the queue, whose lengths are guessed."
            )
        if past.left_out:
            yield f"Left out: {count(past.left_out, 'job')} that stayed on hold or took no slot."
        if again := sum(job.earlier_run_time() > 0 for job in past.jobs):
            yield (
                f"Of {count(again, 'job')} that ran more than once, only the last run is played, "
                "unless the policy evicts it."
            )
        if nodes := sum("DAGManJobId" in job.ad for job in past.jobs):
            yield f"The {count(nodes, 'job')} of DAGs come when they did, not after their parents."
        yield from self._site.notes
