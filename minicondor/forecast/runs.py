"""Runs a copy of a site several times, each with other guesses, and gathers the starts."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from random import Random

from minicondor.capture.copy import SiteCopy
from minicondor.capture.jobs import CapturedJob
from minicondor.capture.lengths import Guesses
from minicondor.capture.site import CapturedSite
from minicondor.classad import Expr, evaluate, unparse
from minicondor.config.reader import excerpt
from minicondor.errors import UserError
from minicondor.jobs.codes import JobStatus
from minicondor.scheduling.causes import Cause
from minicondor.sim.forks import Forks, Progress
from minicondor.why.answer import Answer

from . import assumptions
from .arrivals import Arrivals
from .causes import answers
from .doubt import doubt_in, percentiles
from .outlook import HORIZON, Outlook, Start
from .present import UNSEEN, present
from .real_waits import RealWaits

_MANY_JOBS = 2000
_NOT_IDLE = {JobStatus.RUNNING: Cause.RUNNING, JobStatus.HELD: Cause.HELD}


def forecast(
    site: CapturedSite,
    asked: Sequence[CapturedJob],
    runtime: Expr | None = None,
    runs: int | None = None,
    seed: int = 0,
    cores: int | None = None,
    progress: Progress = lambda fraction: None,
) -> Outlook:
    """`asked` are jobs of the site's, or new ones. `runtime` gives a job's whole length."""
    standing, queued = present(site), set(site.jobs)
    idle = [job for job in asked if job.status is JobStatus.IDLE and job.wants_slot]
    new = [job for job in idle if job not in queued]
    everyone = [*standing.running, *standing.idle, *new]
    told = _told_lengths(runtime, everyone) if runtime else {}
    guessed, lengths = len(everyone) - len(told), site.lengths
    arrivals = None if runtime else Arrivals(site)
    runs = 1 if runtime and not guessed else runs or _usual_runs(len(everyone))
    config = site.config(more_schedds=[UNSEEN] * any(job.schedd == UNSEEN for job in everyone))
    forks = Forks[list[float]](cores, lambda done: progress(done / (runs + 1)))
    copy = SiteCopy(site, config, site.now, seed)

    def check(progress: Progress) -> list[float]:
        return [doubt_in(site, config, progress) if idle and not runtime else 0.0]

    with closing(forks), closing(copy.pool):
        forks.start(check)  # It takes long, and needs nothing of this copy.
        homeless = copy.restore(standing, requeue=False)
        copy.submit(new)
        why = answers(copy, idle)
        hopeful = [job for job in idle if not why[job].never]

        def run(number: int, _: Progress) -> list[float]:
            chance = Random(f"{seed} {number}")
            guess = Guesses(lengths, chance, site.now).length_of
            copy.release(lambda job: told[job] if job in told else guess(job))
            return _starts(copy, hopeful, arrivals.draw(chance) if arrivals else ())

        doubt, results = 0.0, list[list[float]]()
        if hopeful:
            lengths.prepare(job for job in everyone if job not in told)
            for number in range(runs):
                forks.start(partial(run, number))
            (doubt,), *results = forks.results()
    real = RealWaits(site) if doubt else None
    times = {
        job: percentiles(played, real.starts(job) if real else (), doubt)
        for job, played in zip(hopeful, zip(*results, strict=True), strict=True)
    }
    assumed = [
        *assumptions.on_lengths(site, runtime, guessed),
        assumptions.on_arrivals(arrivals),
        *assumptions.on_doubt(doubt),
        *assumptions.on_present(site, standing, homeless),
        *site.notes,
    ]
    jobs = [_start(job, why.get(job), times.get(job, ())) for job in asked]
    return Outlook(site.now, runs, jobs, assumed)


def _usual_runs(jobs: int) -> int:
    """Of 19 runs or of 9, the 10th and the 90th percentiles are each one run's."""
    return 19 if jobs < _MANY_JOBS else 9


def _told_lengths(runtime: Expr, jobs: Sequence[CapturedJob]) -> dict[CapturedJob, float]:
    values = {job: evaluate(runtime, job.ad) for job in jobs}
    told = {
        job: float(value)
        for job, value in values.items()
        if isinstance(value, int | float) and not isinstance(value, bool) and value >= 0
    }
    if jobs and not told:
        raise UserError(
            f"--runtime {excerpt(unparse(runtime))} is {unparse(values[jobs[0]])} for job "
            f"{jobs[0].name}, and is no job's length: it must give a number of seconds"
        )
    return told


def _starts(
    copy: SiteCopy, jobs: Sequence[CapturedJob], arrivals: Iterable[tuple[float, list[CapturedJob]]]
) -> list[float]:
    """The seconds until each job starts, or infinity."""
    pool, waiting, end = copy.pool, list(jobs), copy.lead + HORIZON

    def have_started() -> bool:
        while waiting and waiting[-1] in copy.starts:
            waiting.pop()
        return not waiting

    for date, newcomers in arrivals:
        if pool.advance_to(min(copy.time_of(date), end), have_started) or pool.time >= end:
            break
        copy.submit(newcomers)
    copy.run_out(end, have_started)
    return [max(copy.starts.get(job, math.inf) - copy.lead, 0) for job in jobs]


def _start(job: CapturedJob, why: Answer | None, times: Sequence[float]) -> Start:
    if why is None:
        is_idle = job.status is JobStatus.IDLE
        cause = Cause.NEEDS_NO_SLOT if is_idle else _NOT_IDLE.get(job.status, Cause.FINISHED)
        return Start(job.name, job.owner, cause)
    if why.never:
        return Start(job.name, job.owner, why.cause, never=True)
    earliest, middle, latest = (round(time, 1) if time < HORIZON else None for time in times)
    # A copy with no delays has started the job before it could be asked.
    cause = Cause.WAITING_FOR_CYCLE if why.cause is Cause.RUNNING else why.cause
    return Start(job.name, job.owner, cause, middle, earliest, latest)
