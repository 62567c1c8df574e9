"""The tables of a report: those of one run, and those with a column for each of several."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from minicondor.durations import format_duration

from .figures import Report, Run
from .job_classes import By, JobClass, worst_served_first
from .job_figures import Totals, Use
from .periods import Period, period_length, periods_of, shares
from .section import Alarming, Section, percent

_HEADINGS = ("jobs", "never started", "mean wait", "median wait", "95th percentile", "longest wait")
_ALWAYS_SHOWN = (Use.USEFUL, Use.LOST, Use.CLAIMED_IDLE, Use.DRAINING, Use.FREE)
_MOST_OVER_TIME = 3
"""Classes that have columns, or tables, of their own among the periods."""


def tables(runs: Sequence[Run], most: int) -> list[Section]:
    """A table has the `most` largest classes, and then those that fare worst."""
    if len(runs) > 1:
        return list(_comparison(runs, most))
    report = runs[0].report
    sections = [_classes(report, by, most) for by in dividing(runs) or [By.USER]]
    return [*sections, _over_time(runs)]


def dividing(runs: Sequence[Run]) -> list[By]:
    """The ways of classing jobs that give more than one class."""
    return [by for by in By if any(len(run.report.classes[by]) > 1 for run in runs)]


def shown_uses(runs: Sequence[Run]) -> list[Use]:
    fractions = [run.report.use_fractions() for run in runs]
    return [use for use in Use if use in _ALWAYS_SHOWN or any(each[use] for each in fractions)]


def shown_classes(reports: Sequence[Report], by: By, most: int) -> list[str]:
    """The largest, the starved, and in each run the worst served and who loses most by it."""
    first = reports[0].classes[by]
    names = list(dict.fromkeys(name for report in reports for name in report.classes[by]))
    shown = set(names if by is By.SIZE else names[:most])
    for report in reports:
        classes = worst_served_first(report.classes[by].values())
        shown.update(each.name for each in classes[:1])
        shown.update([each.name for each in classes if each.is_starved][:most])
        if common := [each for each in classes if each.name in first]:
            shown.add(max(common, key=lambda each: wait_change(first[each.name], each)).name)
    return [name for name in names if name in shown]


def wait_change(before: JobClass, after: JobClass) -> float:
    return after.totals.mean_wait - before.totals.mean_wait


def _classes(report: Report, by: By, most: int) -> Section:
    classes = report.classes[by]
    rows = [[by.value, "share", "contested", *_HEADINGS]]
    for each in map(classes.__getitem__, shown_classes([report], by, most)):
        label = _marked(each.name, each)
        rows.append(
            [label, percent(each.share), percent(each.contested_share), *_cells(each.totals)]
        )
    if len(classes) > 1:
        rows.append([f"all {len(classes):,}", "", "", *_cells(report.totals)])
    if all(each.contested_share is None for each in classes.values()):
        rows = [[*row[:2], *row[3:]] for row in rows]
    return Section(f"By {by.value}", table=rows)


def _cells(totals: Totals) -> list[str]:
    waits = totals.mean_wait, totals.median_wait, totals.p95_wait, totals.max_wait
    return [f"{totals.jobs:,}", f"{totals.never_started:,}", *map(format_duration, waits)]


def _marked(text: str, each: JobClass) -> str:
    return Alarming(f"{text} (starved)") if each.is_starved else text


def _over_time(runs: Sequence[Run]) -> Section:
    report = runs[0].report
    length = period_length(report.duration)
    whole = periods_of(report.jobs, report.duration, length)
    columns = [
        ["from", *(format_duration(each.start) for each in whole)],
        ["submitted", *(f"{each.submitted:,}" for each in whole)],
        ["their mean wait", *map(_mean_wait, whole)],
    ]
    for heading, use in ("useful", Use.USEFUL), ("still running", Use.STILL_RUNNING):
        if use in shown_uses(runs):
            columns.append([heading, *(percent(_fraction(report, use, each)) for each in whole)])
    for by, name in _followed(runs):
        own = periods_of(report.classes[by][name].jobs, report.duration, length)
        columns.append([f"share of {name}", *map(percent, shares(own, whole))])
    return Section("Over time", table=list(zip(*columns, strict=True)))


def _fraction(report: Report, use: Use, period: Period) -> float:
    used = report.core_use.between(period.start, period.end)[use]
    return used / (report.cores * (period.end - period.start) or 1)


def _mean_wait(period: Period) -> str:
    return "-" if period.mean_wait is None else format_duration(period.mean_wait)


def _followed(runs: Sequence[Run]) -> list[tuple[By, str]]:
    """The classes whose shares are shown over time: the largest groups, else sizes, else users."""
    for by in By.GROUP, By.SIZE, By.USER:
        classes = sorted(runs[0].report.classes[by].values(), key=lambda each: -each.share)
        if len(classes) > 1:
            return [(by, each.name) for each in classes[:_MOST_OVER_TIME]]
    return []


def _comparison(runs: Sequence[Run], most: int) -> Iterator[Section]:
    reports, labels = [run.report for run in runs], [run.label for run in runs]
    yield Section("The whole pool", table=[[", ".join(runs[-1].settings), *labels], *_whole(runs)])

    def table(title: str, by: By, cell: Callable[[JobClass], str]) -> Section:
        rows = [[f"{title} by {by.value}", *labels]]
        for name in shown_classes(reports, by, most):
            found = (report.classes[by].get(name) for report in reports)
            rows.append([name, *(cell(each) if each else "-" for each in found)])
        if left := len({name for each in reports for name in each.classes[by]}) - len(rows) + 1:
            rows.append([f"and {left:,} more", *[""] * len(runs)])
        return Section(rows[0][0].capitalize(), table=rows)

    for by in dividing(runs):
        yield table("mean wait", by, lambda c: _marked(format_duration(c.totals.mean_wait), c))
        yield table(
            "share (contested)", by, lambda c: f"{percent(c.share)} ({percent(c.contested_share)})"
        )
    yield from _compared_over_time(runs)


def _whole(runs: Sequence[Run]) -> Iterator[Sequence[str]]:
    reports = [run.report for run in runs]
    yield from zip(_HEADINGS, *(_cells(report.totals) for report in reports), strict=True)
    yield ["length of the run", *(format_duration(report.duration) for report in reports)]
    yield ["cycles", *(f"{len(report.cycles):,}" for report in reports)]
    fractions = [report.use_fractions() for report in reports]
    for use in shown_uses(runs):
        yield [f"core-hours {use.value}", *(percent(each[use]) for each in fractions)]
    for cause in dict.fromkeys(cause for report in reports for cause in report.causes):
        means = (report.causes.get(cause, 0) / (len(report.jobs) or 1) for report in reports)
        yield [f"mean wait for {cause.code}", *map(format_duration, means)]


def _compared_over_time(runs: Sequence[Run]) -> Iterator[Section]:
    reports = [run.report for run in runs]
    length = period_length(max(report.duration for report in reports))
    wholes = [periods_of(report.jobs, report.duration, length) for report in reports]
    starts = [format_duration(each.start) for each in max(wholes, key=len)]

    def table(title: str, heading: str, columns: Sequence[Sequence[str]]) -> Section:
        rows = [
            row for row in zip_longest(starts, *columns, fillvalue="-") if set(row[1:]) != {"-"}
        ]
        return Section(title, table=[[heading, *(run.label for run in runs)], *rows])

    if len(reports[0].jobs) > 1:
        waits = [list(map(_mean_wait, whole)) for whole in wholes]
        yield table("Mean wait over time", "mean wait if submitted from", waits)
    for by, name in _followed(runs)[:1]:
        columns = []
        for report, whole in zip(reports, wholes, strict=True):
            each = report.classes[by].get(name)
            own = periods_of(each.jobs if each else (), report.duration, length)
            columns.append(list(map(percent, shares(own, whole))))
        yield table(f"Share of {name} over time", f"share of {name} from", columns)
