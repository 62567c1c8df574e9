"""A run cut into a few periods of a round length, to show how waits and shares change."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from minicondor.durations import parse_duration

from .job_figures import JobFigures

_MOST = 8
_LENGTHS = "1s 10s 30s 1m 2m 5m 10m 15m 30m 1h 2h 3h 6h 12h 1d 2d 1w 2w 4w 13w 52w 260w"


class Period(NamedTuple):
    """What some jobs did in a period."""

    start: float
    end: float
    submitted: int
    mean_wait: float | None
    """Of the jobs that were submitted in it."""
    core_seconds: float


def period_length(duration: float) -> float:
    return next(each for each in map(parse_duration, _LENGTHS.split()) if each * _MOST >= duration)


def periods_of(jobs: Iterable[JobFigures], duration: float, length: float) -> list[Period]:
    count = max(math.ceil(duration / length), 1)
    submitted, waited, used = [0] * count, [0.0] * count, [0.0] * count
    for figures in jobs:
        index = min(int(figures.job.submitted / length), count - 1)
        submitted[index] += 1
        waited[index] += figures.wait
        for start, end, _ in figures.runs:
            for index in range(int(start / length), min(math.ceil(end / length), count)):
                seconds = min(end, (index + 1) * length) - max(start, index * length)
                used[index] += seconds * figures.cores
    return [
        Period(
            start=index * length,
            end=min((index + 1) * length, duration),
            submitted=submitted[index],
            mean_wait=round(waited[index] / submitted[index], 6) if submitted[index] else None,
            core_seconds=round(used[index], 6),
        )
        for index in range(count)
    ]


def shares(part: Iterable[Period], whole: Iterable[Period]) -> list[float | None]:
    """In each period, some jobs' share of the core time that all used, if they used any."""
    return [
        round(own.core_seconds / every.core_seconds, 6) if every.core_seconds else None
        for own, every in zip(part, whole, strict=True)
    ]
