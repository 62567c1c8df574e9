"""Sentences on what a forecast has assumed."""

from collections.abc import Iterator, Sequence

from minicondor.capture.copy import Standing
from minicondor.capture.jobs import CapturedJob
from minicondor.capture.lengths import BLIND_GUESS
from minicondor.capture.site import CapturedSite
from minicondor.classad import Expr, unparse
from minicondor.durations import format_duration
from minicondor.plurals import count

from .arrivals import Arrivals
from .doubt import weight_of_real_waits
from .present import UNSEEN


def on_lengths(site: CapturedSite, runtime: Expr | None, guessed: int) -> Iterator[str]:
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


def on_arrivals(arrivals: Arrivals | None) -> str:
    if not (arrivals and arrivals.jobs):
        return "No other job is submitted, and the machines stay as they are."
    span = format_duration(arrivals.span)
    how_long = "" if arrivals.repeat else f" for another {span}"
    rate = ", in each run at the rate of one of those days" if arrivals.repeat else ""
    return (
        f"Jobs go on coming{how_long} as they did in the last {span} ({len(arrivals.jobs):,} of "
        f"them){rate}, and the machines stay as they are."
    )


def on_doubt(doubt: float) -> Iterator[str]:
    if doubt:
        yield (
            f"The copy gets {doubt:.0%} of the latest jobs' waiting wrong, so the times go "
            f"{weight_of_real_waits(doubt):.0%} by how long similar jobs really waited."
        )


def on_present(
    site: CapturedSite, standing: Standing, homeless: Sequence[CapturedJob]
) -> Iterator[str]:
    if "jobs" not in site.capture.listings:
        yield "The capture has no jobs.txt, so no other job is taken to wait."
    if draining := {slot.string("Machine") for slot in standing.draining}:
        yield f"Of {count(len(draining), 'machine')} being drained, only defrag's come back."
    if unseen := sum(job.schedd == UNSEEN for job in standing.running):
        yield f"On {count(unseen, 'slot')} runs a job from a queue that was not seen."
    if homeless:
        yield (
            f"Left out: {count(len(homeless), 'running job')}, such as {homeless[0].name}, "
            "whose slot is not listed or would not take the job now."
        )
