"""What the charts of the page are drawn from. Times are seconds from the start of the run."""

from collections.abc import Sequence
from itertools import pairwise

from .figures import Report, Run
from .job_classes import By
from .job_figures import JobFigures, Use
from .tables import dividing, shown_classes, shown_uses
from .wait_kinds import Wait, Waited, WaitedInTurns

_MOST_CLASSES = 8
_MOST_STEPS = 2000
"""The use of cores is averaged over so many steps, if it changes more often."""

_STATES: dict[Wait | Use | str, tuple[str, str]] = {
    Use.USEFUL: ("ran", "ran"),
    Use.STILL_RUNNING: ("still-running", "ran, and had not ended"),
    Use.LOST: ("evicted", "ran, and was cut short"),
    "held": ("held", "was on hold"),
    **{wait: (wait.code, f"waited {wait.value}") for wait in Wait},
}
"""What a job can be doing: a code, and words that follow "It"."""
_STATE_NUMBERS = {state: number for number, state in enumerate(_STATES)}


def page_data(runs: Sequence[Run]) -> dict[str, object]:
    reports, uses = [run.report for run in runs], shown_uses(runs)
    kinds = dividing(runs) or [By.USER]
    return {
        "states": [
            {"code": code, "words": words, "waits": isinstance(s, Wait), "runs": isinstance(s, Use)}
            for s, (code, words) in _STATES.items()
        ],
        "uses": [{"code": use.name.lower(), "words": use.value} for use in uses],
        "shown": {by.value: shown_classes(reports, by, _MOST_CLASSES) for by in kinds},
        "runs": [_run_data(run, uses) for run in runs],
    }


def _run_data(run: Run, uses: Sequence[Use]) -> dict[str, object]:
    report = run.report
    hours = report.core_use.between(0, report.duration)
    sizes = {each.cores: c.name for c in report.classes[By.SIZE].values() for each in c.jobs}
    return {
        "label": run.label,
        "title": run.title,
        "duration": report.duration,
        "coreHours": [hours[use] / 3600 for use in uses],
        "use": _use_over_time(report, uses),
        "classes": {
            by.value: [
                {"name": each.name, "meanWait": each.totals.mean_wait, "starved": each.is_starved}
                for each in classes.values()
            ]
            for by, classes in report.classes.items()
        },
        "jobs": [_job_row(each, sizes[each.cores]) for each in report.jobs],
    }


def _use_over_time(report: Report, uses: Sequence[Use]) -> dict[str, object]:
    levels = [report.core_use.levels[use] for use in uses]
    times = sorted({report.duration, *(time for level in levels for time in level.times)})
    if len(times) > _MOST_STEPS:
        times = [report.duration * step / _MOST_STEPS for step in range(_MOST_STEPS + 1)]
    cores = [
        [round(level.area(start, end) / (end - start), 2) for start, end in pairwise(times)]
        for level in levels
    ]
    return {"times": times, "cores": cores}


def _wait_span(waited: Waited) -> tuple[float, ...]:
    span = waited.start, waited.end, _STATE_NUMBERS[waited.wait]
    return (*span, True) if isinstance(waited, WaitedInTurns) else span


def _job_row(figures: JobFigures, size: str) -> list[object]:
    """In the order that `readJob` in page.js takes. A span is a start, an end and a state."""
    job = figures.job
    spans = sorted(
        [
            *map(_wait_span, figures.waits),
            *((start, end, _STATE_NUMBERS[use]) for start, end, use in figures.runs),
            *((start, end, _STATE_NUMBERS[s]) for start, end, s in job.spans if s in _STATES),
        ]
    )
    names = job.id, figures.user, figures.group, size
    real_wait = figures.real.wait if figures.real else None
    return [*names, figures.cores, job.status, job.submitted, figures.wait, real_wait, spans]
