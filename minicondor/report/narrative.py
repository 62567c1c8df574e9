"""Tells a run in a few lines: who waited, how long, and for what."""

from collections import Counter
from collections.abc import Iterator, Sequence

from minicondor.durations import format_duration
from minicondor.events.rendering import describe, entry_of
from minicondor.runtime.simulated.world import EPOCH
from minicondor.scenario.play import Ran

from .figures import JobFigures, Report, Totals

_MOST_JOBS = 8
_LONGEST_WAITS = 3
_MOST_USERS = 8
_STATUSES = ("completed", "removed", "running", "held", "idle")


def tell(name: str, report: Report) -> Iterator[str]:
    timeline = report.playback.timeline
    statuses = Counter(figures.job.status for figures in report.jobs)
    ends = ", ".join(f"{statuses[status]:,} {status}" for status in _STATUSES if statuses[status])
    yield (
        f"{name}: {_some(report.playback.cores, 'core')} for {format_duration(timeline.duration)}, "
        f"{report.utilisation:.1%} used; {_some(len(timeline.cycles), 'negotiation cycle')}; "
        f"{_some(len(report.jobs), 'job')}{ends and f' ({ends})'}."
    )
    if len(report.jobs) <= _MOST_JOBS:
        for figures in report.jobs:
            yield from _job(figures)
    else:
        yield from _crowd(report)
        yield ""
        yield from _users(report)
    for ran in report.playback.commands:
        yield from _command(ran)


def compare(knob: str, reports: dict[str, Report]) -> Iterator[str]:
    """A column for each value of the knob."""
    runs = list(reports.values())
    users = list(dict.fromkeys(user for run in runs for user in run.users))
    causes = dict.fromkeys(cause for run in runs for cause in run.causes())
    rows = [[knob, *reports]]
    rows += map(list, zip(_HEADINGS, *(_cells(run.totals) for run in runs), strict=True))
    rows += [
        ["utilisation", *(f"{run.utilisation:.1%}" for run in runs)],
        ["cycles", *(f"{len(run.playback.timeline.cycles):,}" for run in runs)],
    ]
    means = [{c: s / len(run.jobs) for c, s in run.causes().items()} for run in runs]
    rows += (
        [f"mean wait for {cause.code}", *(format_duration(mean.get(cause, 0)) for mean in means)]
        for cause in causes
    )
    if len(users) > 1:
        for user in users[:_MOST_USERS]:
            rows.append([f"share of {user}", *(f"{run.share(user):.1%}" for run in runs)])
    return _table(rows)


def log_lines(report: Report) -> Iterator[str]:
    for logged in report.playback.story:
        yield f"{logged.time - EPOCH:10.3f} {describe(entry_of(logged))}"


def _job(figures: JobFigures) -> Iterator[str]:
    job = figures.job
    size = f", {_some(figures.size.nodes, 'node')}" if figures.size.leader else ""
    moves = [(job.submitted, "submitted")]
    for before, span in zip([None, *job.spans], job.spans, strict=False):
        if before and before.status == "held":
            moves.append((span.start, "released"))
        elif before and span.status == "idle":
            moves.append((span.start, "idle again"))
        if span.status == "held":
            moves.append((span.start, "held"))
    moves = sorted([*moves, *((at, "started") for at in job.starts)], key=lambda move: move[0])
    words = [f"{verb} at {_clock(at)}" for at, verb in moves]
    if len(words) > 7:
        words[3:-3] = [f"... ({_some(len(job.starts), 'start')} in all)"]
    ending = f"still {job.status}"
    if job.finished is not None:
        ending = f"{job.status} at {_clock(job.finished)}"
    yield ""
    yield f"Job {job.id} ({figures.user}{size}): {', '.join(words)}, {ending}."
    wait = format_duration(figures.wait)
    if len(figures.causes) > 1:
        yield f"  It waited {wait}:"
        for cause, seconds in figures.causes.items():
            yield f"  {format_duration(seconds):>7} {cause.value}"
    else:
        reasons = (f"  It waited {wait} {cause.value}." for cause in figures.causes)
        yield next(reasons, "  It did not wait.")


def _crowd(report: Report) -> Iterator[str]:
    causes = report.causes()
    total = sum(causes.values())
    yield ""
    if not total:
        yield "No job waited."
        return
    yield f"Jobs waited {format_duration(report.totals.mean_wait)} on average:"
    for cause, seconds in causes.items():
        yield f"  {seconds / total:6.1%} {cause.value}"
    yield ""
    yield "The longest waits:"
    for figures in sorted(report.jobs, key=lambda figures: -figures.wait)[:_LONGEST_WAITS]:
        if causes := figures.causes:
            yield (
                f"  Job {figures.job.id} ({figures.user}, {_some(figures.cores, 'core')}) waited "
                f"{format_duration(figures.wait)}, mostly "
                f"{max(causes, key=causes.__getitem__).value}."
            )


_HEADINGS = ("jobs", "never started", "mean wait", "median wait", "95th percentile", "longest wait")


def _cells(totals: Totals) -> list[str]:
    waits = totals.mean_wait, totals.median_wait, totals.p95_wait, totals.max_wait
    return [f"{totals.jobs:,}", f"{totals.never_started:,}", *map(format_duration, waits)]


def _users(report: Report) -> Iterator[str]:
    rows = [["user", "share", *_HEADINGS]]
    for user, totals in list(report.users.items())[:_MOST_USERS]:
        rows.append([user, f"{report.share(user):.1%}", *_cells(totals)])
    if len(report.users) > 1:
        rows.append([f"all {len(report.users):,}", "", *_cells(report.totals)])
    return _table(rows)


def _command(ran: Ran) -> Iterator[str]:
    command, ended, result = ran
    notes = [f"returned at {_clock(ended)}"] if command.tool == "wait" else []
    notes += [f"exit status {result.status}"] if result.status else []
    yield ""
    yield f"At {_clock(command.at)}: {command.text}" + (f" ({', '.join(notes)})" if notes else "")
    for line in (result.stdout + result.stderr).strip("\n").splitlines():
        yield f"  {line}".rstrip()


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        yield "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _clock(seconds: float) -> str:
    """Exact, unlike a duration, and as a step's `at` would give it."""
    return f"{seconds:.3f}".rstrip("0").rstrip(".") + "s"


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
