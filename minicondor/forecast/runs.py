"""Runs a copy of a site several times, each with other guesses, and gathers the starts."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from random import Random

from minicondor.capture.copy import SiteCopy, Standing
from minicondor.capture.jobs import CapturedJob
from minicondor.capture.lengths import BLIND_GUESS, Guesses
from minicondor.capture.site import CapturedSite
from minicondor.classad import Expr, evaluate, unparse
from minicondor.config.reader import excerpt
from minicondor.durations import format_duration
from minicondor.errors import UserError
from minicondor.jobs.codes import JobStatus
from minicondor.scheduling.causes import Cause
from minicondor.why.answer import Answer
from minicondor.why.wording import count

from .arrivals import Arrivals
from .causes import answers
from .doubt import RealWaits, doubt_in, percentiles
from .forks import in_forks
from .outlook import HORIZON, Outlook, Start
from .present import UNSEEN, present

_RUNS, _FEWER_RUNS = 19, 9
"""With either, one run in ten falls below a run that was made, and one in ten above another."""
_MANY_JOBS = 2000
_LEAST_DOUBT = 0.05
_NOT_IDLE = {JobStatus.RUNNING: Cause.RUNNING, JobStatus.HELD: Cause.HELD}


def forecast(
    site: CapturedSite,
    asked: Sequence[CapturedJob],
    runtime: Expr | None = None,
    runs: int | None = None,
    seed: int = 0,
) -> Outlook:
    """`asked` are jobs of the site's, or new ones. `runtime` gives a job's whole length."""
    if "jobs" not in site.capture.listings:
        site.notes.append("The capture has no jobs.txt, so no other job is taken to wait.")
    standing, queued = present(site), set(site.jobs)
    idle = [job for job in asked if job.status is JobStatus.IDLE and job.wants_slot]
    new = [job for job in idle if job not in queued]
    everyone = [*standing.running, *standing.idle, *new]
    told = _told_lengths(runtime, everyone) if runtime else {}
    arrivals = None if runtime else Arrivals(site)
    if runtime and len(told) == len(everyone):
        runs = 1
    runs = runs or (_RUNS if len(everyone) < _MANY_JOBS else _FEWER_RUNS)
    config = site.config()
    copy = SiteCopy(site, config, site.now, seed)
    with closing(copy.pool):
        homeless = copy.restore(standing, requeue=False)
        copy.submit(new)
        why = answers(copy, idle)
        hopeful = [job for job in idle if not why[job].never]

        def run(number: int) -> list[float]:
            chance = Random(f"{seed} {number}")
            guess = Guesses(site.lengths, chance, site.now).length_of
            copy.release(lambda job: told[job] if job in told else guess(job))
            return _starts(copy, hopeful, arrivals.draw(chance) if arrivals else ())

        assumed = [
            *_on_lengths(site, runtime, len(everyone) - len(told)),
            _on_arrivals(arrivals),
            *_on_running(standing, homeless),
            *site.notes,
        ]
        results = in_forks(run, runs) if hopeful else []
    doubt = doubt_in(site, config) if hopeful and not runtime else 0.0
    if doubt >= _LEAST_DOUBT:
        assumed.append(
            f"The copy gets {doubt:.0%} of the latest jobs' waiting wrong. To that extent the "
            "times go by how long similar jobs really waited."
        )
    real = RealWaits(site) if doubt >= _LEAST_DOUBT else None
    times = {
        job: percentiles(played, real.starts(job, runs), doubt)
        if real
        else percentiles(played, (), 0)
        for job, played in zip(hopeful, zip(*results, strict=True), strict=True)
    }
    jobs = [_start(job, why.get(job), times.get(job, ())) for job in asked]
    return Outlook(site.now, runs, jobs, assumed)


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
    return Start(job.name, job.owner, why.cause, middle, earliest, latest)


def _on_lengths(site: CapturedSite, runtime: Expr | None, guessed: int) -> Iterator[str]:
    if runtime:
        rest = f", which gives no length for {count(guessed, 'job')}" if guessed else ""
        yield f"Each job runs for {unparse(runtime)} seconds{rest}."
    if guessed and site.lengths.are_known:
        yield f"Lengths are drawn from the most similar of {site.lengths.ended:,} jobs that ended."
    elif guessed:
        yield (
            "Too few jobs have ended to go by, so lengths are a guess: about twice what jobs have "
            f"run so far or, if none has, {format_duration(BLIND_GUESS)}. --runtime gives them."
        )


def _on_arrivals(arrivals: Arrivals | None) -> str:
    if not (arrivals and arrivals.jobs):
        return "No other job is submitted, and the machines stay as they are."
    span = format_duration(arrivals.span)
    how_long = "" if arrivals.repeat else f" for another {span}"
    return (
        f"Jobs go on coming{how_long} as they did in the last {span} ({len(arrivals.jobs):,} of "
        "them), and the machines stay as they are."
    )


def _on_running(standing: Standing, homeless: Sequence[CapturedJob]) -> Iterator[str]:
    if unseen := sum(job.schedd == UNSEEN for job in standing.running):
        yield f"On {count(unseen, 'slot')} runs a job from a queue that was not seen."
    if homeless:
        yield (
            f"Left out: {count(len(homeless), 'running job')}, such as {homeless[0].name}, "
            "whose slot is not listed or would not take the job now."
        )
