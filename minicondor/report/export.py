"""A run's figures for programs and spreadsheets: JSON and CSV."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from .figures import Report, Run
from .job_classes import By, JobClass
from .job_figures import JobFigures, Use
from .periods import Period, period_length, periods_of, shares
from .wait_kinds import Wait


def report_data(report: Report) -> dict[str, object]:
    periods = _periods(report, report.jobs)
    data: dict[str, object] = {
        "jobs": list(map(_job_data, report.jobs)),
        "cycles": [cycle._asdict() for cycle in report.cycles],
        "commands": [
            {
                "at": command.at,
                "command": command.text,
                "exit": result.status,
                "stdout": result.stdout,
                "stderr": result.stderr,
                "ended": ended,
            }
            for command, ended, result in report.commands
        ],
        "summary": {
            **report.totals._asdict(),
            "until": report.duration,
            "cores": report.cores,
            "utilisation": report.utilisation,
            "waited_for": _coded(report.causes),
            "core_hours": _hours(report.core_use.between(0, report.duration)),
        },
        "periods": [
            {**each._asdict(), "core_hours": _hours(report.core_use.between(each.start, each.end))}
            for each in periods
        ],
    }
    for by in By:
        data[f"{by.value}s"] = [
            _class_data(report, each, periods) for each in report.classes[by].values()
        ]
    if report.dags:
        data["dags"] = [dag.data() for dag in report.dags]
    return data | ({"logs": report.logs} if report.logs else {})


def _periods(report: Report, jobs: Iterable[JobFigures]) -> list[Period]:
    return periods_of(jobs, report.duration, period_length(report.duration))


def _class_data(report: Report, each: JobClass, whole: Sequence[Period]) -> dict[str, object]:
    periods = _periods(report, each.jobs)
    return {
        each.by.value: each.name,
        **each.totals._asdict(),
        "share": each.share,
        "contested_share": each.contested_share,
        "starved": each.is_starved,
        "periods": [
            {"submitted": period.submitted, "mean_wait": period.mean_wait, "share": share}
            for period, share in zip(periods, shares(periods, whole), strict=True)
        ],
    }


def _job_data(figures: JobFigures) -> dict[str, object]:
    job = figures.job
    return {
        "id": job.id,
        "status": job.status,
        "submitted": job.submitted,
        "starts": job.starts,
        "finished": job.finished,
        "user": figures.user,
        "group": figures.group,
        "cores": figures.cores,
        "wait": figures.wait,
        "waited_for": _coded(figures.causes),
        **({"real_wait": figures.real.wait} if figures.real else {}),
    }


def _coded(causes: dict[Wait, float]) -> dict[str, float]:
    return {cause.code: round(seconds, 6) for cause, seconds in causes.items()}


def _hours(core_seconds: dict[Use, float]) -> dict[str, float]:
    return {use.name.lower(): round(seconds / 3600, 9) for use, seconds in core_seconds.items()}


def write_csv(file: IO[str], runs: Sequence[Run]) -> None:
    """A row for each job of each run. The first columns hold the knobs that vary."""
    writer = csv.writer(file)
    writer.writerow([*map(_as_text, runs[0].settings), *_COLUMNS])
    for run in runs:
        lead = list(map(_as_text, run.settings.values()))
        writer.writerows([*lead, *row] for row in _rows(run.report.jobs))


_COLUMNS = (
    *("cluster", "proc", "trace_job", "user", "cores", "status", "submitted", "started"),
    *("finished", "starts", "wait", "run_time", "main_cause", "group"),
)


def _rows(jobs: Iterable[JobFigures]) -> Iterator[list[object]]:
    for figures in jobs:
        job, cause = figures.job, figures.main_cause
        cluster, _, proc = job.id.rpartition(".")
        yield [
            # A spreadsheet would read the ids 1.1 and 1.10 as the same number.
            _as_text(cluster),
            _as_text(proc),
            figures.size.trace_job,
            _as_text(figures.user),
            figures.cores,
            job.status,
            job.submitted,
            job.starts[0] if job.starts else None,
            job.finished,
            len(job.starts),
            figures.wait,
            figures.run_time,
            cause.code if cause else None,
            _as_text(figures.group),
        ]


def _as_text(cell: str) -> str:
    """Keeps a spreadsheet from running a cell as a formula."""
    is_formula = cell.lstrip()[:1] in ("=", "+", "-", "@") and not cell[1:].isdecimal()
    return f"'{cell}" if is_formula else cell
