"""The figures of one job, and the totals of several."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from operator import itemgetter
from typing import NamedTuple

from minicondor.events.records import CheckpointSaved, RunEnded
from minicondor.jobs.codes import format_id
from minicondor.runtime.simulated.world import EPOCH
from minicondor.scenario.play import Playback
from minicondor.scenario.sizes import JobSize
from minicondor.timeline.reading import JobHistory

from .wait_kinds import Wait, Waited
from .waits import explain_waits

NO_GROUP = "<none>"
"""As `condor_userprio` writes it."""


class Use(Enum):
    """What a core can be doing. The names are the keys of `core_hours`."""

    USEFUL = "useful"
    STILL_RUNNING = "in runs that had not ended"
    LOST = "lost to eviction"
    CLAIMED_IDLE = "claimed but idle"
    DRAINING = "draining"
    FREE = "free"
    UNAVAILABLE = "down or in the Owner state"


class Running(NamedTuple):
    start: float
    end: float
    use: Use
    """USEFUL if the job went on to exit or to save a checkpoint, and LOST if it was cut short."""


class RealJob(NamedTuple):
    """The job of a real pool that a replayed job stands for."""

    id: str
    wait: float | None
    """None if it is not known, or cannot be compared with the replay's."""


class JobFigures(NamedTuple):
    job: JobHistory
    size: JobSize
    user: str
    wait: float
    """All of its idle time, up to the end of the run. Time on hold is not waiting."""
    run_time: float
    waits: Sequence[Waited]
    runs: Sequence[Running]
    real: RealJob | None

    @property
    def cores(self) -> int:
        return self.size.nodes * self.size.cpus

    @property
    def group(self) -> str:
        """What the submitter's name has before the user's own, which may hold dots too."""
        name, own = self.user, self.size.user
        if name == own:
            return NO_GROUP
        if name.endswith(f".{own}"):
            return name.removesuffix(f".{own}")
        return name.rpartition(".")[0] or NO_GROUP

    @property
    def causes(self) -> dict[Wait, float]:
        """Seconds by what it waited for, in the order in which those first arose."""
        causes: dict[Wait, float] = {}
        for wait, start, end in self.waits:
            causes[wait] = round(causes.get(wait, 0) + end - start, 6)
        return causes

    @property
    def main_cause(self) -> Wait | None:
        causes = self.causes
        return max(causes, key=causes.__getitem__, default=None)


class Totals(NamedTuple):
    jobs: int
    completed: int
    never_started: int
    mean_wait: float
    median_wait: float
    p95_wait: float
    max_wait: float
    core_seconds: float


def job_figures(playback: Playback, real: Mapping[str, RealJob]) -> dict[str, JobFigures]:
    """By each job's id in the simulated pool. A job that is in `real` bears its real id."""
    waits, outcomes = explain_waits(playback), _outcomes(playback)
    figures = {}
    for job in playback.timeline.jobs:
        size, original = playback.sizes[job.id], real.get(job.id)
        runs = _runs(job, outcomes.get(size.leader or job.id, []))
        figures[job.id] = JobFigures(
            job=replace(job, id=original.id) if original else job,
            size=size,
            user=job.submitter.rpartition("@")[0],
            wait=round(math.fsum(s.end - s.start for s in job.spans if s.status == "idle"), 6),
            run_time=round(math.fsum(run.end - run.start for run in runs), 6),
            waits=waits[job.id],
            runs=runs,
            real=original,
        )
    return figures


def _outcomes(playback: Playback) -> dict[str, list[tuple[float, Use]]]:
    """By job, each time at which its work so far was kept or lost."""
    outcomes = defaultdict(list)
    for time, _, event in playback.story:
        if type(event) is RunEnded:
            exited = event.exit_code is not None or event.signal is not None
            use = Use.USEFUL if exited else Use.LOST
            outcomes[format_id(event.job)].append((round(time - EPOCH, 6), use))
        elif type(event) is CheckpointSaved:
            outcomes[format_id(event.job)].append((round(time - EPOCH, 6), Use.USEFUL))
    return outcomes


def _runs(job: JobHistory, outcomes: Sequence[tuple[float, Use]]) -> list[Running]:
    """Each stretch of running takes the outcome that comes next."""
    undecided = math.inf, Use.LOST if job.status in ("held", "removed") else Use.STILL_RUNNING
    runs: list[Running] = []
    for start, end, status in job.spans:
        while status == "running" and start < end:
            index = bisect_right(outcomes, start, key=itemgetter(0))
            at, use = outcomes[index] if index < len(outcomes) else undecided
            runs.append(Running(start, min(at, end), use))
            start = at
    return runs


def totals_of(jobs: Sequence[JobFigures]) -> Totals:
    waits = sorted(figures.wait for figures in jobs) or [0.0]
    return Totals(
        jobs=len(jobs),
        completed=sum(figures.job.status == "completed" for figures in jobs),
        never_started=sum(not figures.job.starts for figures in jobs),
        mean_wait=round(math.fsum(waits) / len(waits), 6),
        median_wait=(waits[(len(waits) - 1) // 2] + waits[len(waits) // 2]) / 2,
        p95_wait=p95(waits),
        max_wait=waits[-1],
        core_seconds=round(math.fsum(figures.run_time * figures.cores for figures in jobs), 6),
    )


def p95(waits: Sequence[float]) -> float:
    return sorted(waits)[math.ceil(0.95 * len(waits)) - 1]


def causes_of(jobs: Iterable[JobFigures]) -> dict[Wait, float]:
    """The seconds that these jobs waited, by cause, the longest first."""
    total: defaultdict[Wait, float] = defaultdict(float)
    for figures in jobs:
        for wait, start, end in figures.waits:
            total[wait] += end - start
    return dict(sorted(total.items(), key=lambda item: -item[1]))
