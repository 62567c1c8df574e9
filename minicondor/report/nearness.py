"""How near a replay's waits come to those that really happened."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean, median

from minicondor.durations import format_duration
from minicondor.plurals import count
from minicondor.streams import printable

from .figures import Report
from .job_figures import p95
from .section import Section

_CLOSE, _ROUGH = 0.1, 0.5
"""Errors in a mean wait, as fractions of the real one."""
_SLACK = 10.0
"""An error of so few seconds is none: where a cycle falls decides more."""
_FEWEST = 0.05
"""The share of the jobs that a size or a user must have to bear on the verdict."""
_MOST_ROWS = 4
_HEADINGS = ("", "jobs", "mean wait", "really", "median", "really", "95th percentile", "really")

_Waits = list[tuple[float, float]]
"""Each job's replayed wait, and its real one."""


def nearness(report: Report, notes: Iterable[str]) -> Section:
    every: _Waits = []
    by_size: defaultdict[str, _Waits] = defaultdict(list)
    by_user: defaultdict[str, _Waits] = defaultdict(list)
    for job in report.jobs:
        if job.real and job.real.wait is not None:
            for waits in every, by_size[count(job.cores, "core")], by_user[printable(job.user)]:
                waits.append((job.wait, job.real.wait))
    title = "How near the replay comes"
    if not every:
        return Section(title, ["The capture shows no real waits to check the replay by.", *notes])
    parts = dict([*_furthest_off(by_size), *_furthest_off(by_user)])
    rows = [_row(label, waits) for label, waits in {"all jobs": every, **parts}.items()]
    return Section(title, [_verdict(every, parts), *notes], [_HEADINGS, *rows])


def _verdict(every: _Waits, parts: dict[str, _Waits]) -> str:
    ours, real = (format_duration(fmean(side)) for side in zip(*every, strict=True))
    means = f"jobs wait {ours} on average, and really waited {real}"
    if _error(every) > _ROUGH:
        return f"The replay is far from what happened: {means}. Do not decide anything by it."
    large = (label for label, waits in parts.items() if len(waits) >= _FEWEST * len(every))
    worst = max(large, key=lambda label: _error(parts[label]), default=None)
    if worst and _error(parts[worst]) > _ROUGH:
        return f"The replay is near overall, but far off for {worst}: {means}."
    if _error(every) > _CLOSE:
        return f"The replay is only roughly what happened: {means}. Trust only large changes."
    return f"The replay is close to what happened: {means}."


def _error(waits: _Waits) -> float:
    ours, real = map(fmean, zip(*waits, strict=True))
    difference = abs(ours - real)
    return difference / max(real, 1) if difference > _SLACK else 0


def _furthest_off(parts: dict[str, _Waits]) -> list[tuple[str, _Waits]]:
    """Those with the most waiting, in all, that the replay adds or lacks."""
    ordered = sorted(parts.items(), key=lambda part: -abs(sum(a - b for a, b in part[1])))
    return sorted(ordered[:_MOST_ROWS]) if len(parts) > 1 else []


def _row(label: str, waits: _Waits) -> list[str]:
    sides = list(zip(*waits, strict=True))
    figures = (measure(side) for measure in (fmean, median, p95) for side in sides)
    return [label, f"{len(waits):,}", *map(format_duration, figures)]
