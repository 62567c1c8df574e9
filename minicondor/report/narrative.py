"""Tells runs as text: who waited, how long, and for what."""

from collections import Counter
from collections.abc import Iterator, Sequence

from minicondor.durations import format_duration
from minicondor.events.rendering import describe
from minicondor.plurals import count
from minicondor.scenario.play import Ran

from .dags import dag_sections
from .figures import Report, Run
from .job_figures import JobFigures
from .tables import tables
from .verdict import core_hours, starvation, verdict

_MOST_JOBS = 8
_LONGEST_WAITS = 3
_MOST_CLASSES = 8
_STATUSES = ("completed", "removed", "running", "held", "idle")


def overview(report: Report) -> str:
    statuses = Counter(figures.job.status for figures in report.jobs)
    ends = ", ".join(f"{statuses[status]:,} {status}" for status in _STATUSES if statuses[status])
    return (
        f"{count(report.cores, 'core')} for {format_duration(report.duration)}; "
        f"{count(len(report.cycles), 'negotiation cycle')}; "
        f"{count(len(report.jobs), 'job')}{f' ({ends})' if ends else ''}."
    )


def narrate(name: str, run: Run) -> Iterator[str]:
    report = run.report
    yield f"{name}: {overview(report)}"
    yield core_hours(report)
    if len(report.jobs) <= _MOST_JOBS:
        for figures in report.jobs:
            yield from _job(figures)
    else:
        yield from starvation(report)
        yield from _crowd(report)
        yield from _tables([run])
    for section in dag_sections(report.dags):
        yield ""
        yield from section.lines()
    for ran in report.commands:
        yield from _command(ran)


def compare(runs: Sequence[Run]) -> Iterator[str]:
    yield from verdict(runs).lines()
    yield from _tables(runs)


def log_lines(report: Report) -> Iterator[str]:
    for entry in report.logs:
        yield f"{entry['time']:10.3f} {describe(entry)}"


def _tables(runs: Sequence[Run]) -> Iterator[str]:
    for section in tables(runs, _MOST_CLASSES):
        yield ""
        yield from section.lines()


def _job(figures: JobFigures) -> Iterator[str]:
    job = figures.job
    size = f", {count(figures.size.nodes, 'node')}" if figures.size.leader else ""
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
        words[3:-3] = [f"... ({count(len(job.starts), 'start')} in all)"]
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
    elif only := figures.main_cause:
        yield f"  It waited {wait} {only.value}."
    else:
        yield "  It did not wait."


def _crowd(report: Report) -> Iterator[str]:
    causes = report.causes
    total = sum(causes.values())
    yield ""
    if not total:
        yield "No job waited."
        return
    yield f"Jobs waited {format_duration(report.totals.mean_wait)} on average:"
    for wait, seconds in causes.items():
        yield f"  {seconds / total:6.1%} {wait.value}"
    yield ""
    yield "The longest waits:"
    for figures in sorted(report.jobs, key=lambda figures: -figures.wait)[:_LONGEST_WAITS]:
        if cause := figures.main_cause:
            yield (
                f"  Job {figures.job.id} ({figures.user}, {count(figures.cores, 'core')}) waited "
                f"{format_duration(figures.wait)}, mostly {cause.value}."
            )


def _command(ran: Ran) -> Iterator[str]:
    command, ended, result = ran
    notes = [f"returned at {_clock(ended)}"] if command.tool == "wait" else []
    notes += [f"exit status {result.status}"] if result.status else []
    yield ""
    yield f"At {_clock(command.at)}: {command.text}" + (f" ({', '.join(notes)})" if notes else "")
    for line in (result.stdout + result.stderr).strip("\n").splitlines():
        yield f"  {line}".rstrip()


def _clock(seconds: float) -> str:
    """Exact, unlike a duration, and as a step's `at` would give it."""
    return f"{seconds:.3f}".rstrip("0").rstrip(".") + "s"
