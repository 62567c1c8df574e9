"""A run's figures: for each job, each user and the pool, as data, JSON and CSV."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import IO, NamedTuple

from minicondor.events.rendering import entry_of
from minicondor.runtime.simulated.world import EPOCH
from minicondor.scenario.play import JobSize, Playback
from minicondor.timeline.reading import JobHistory

from .wait_kinds import Wait
from .waits import explain_waits


class RealJob(NamedTuple):
    """The job of a real pool that a replayed job stands for."""

    id: str
    wait: float | None
    """None if it is not known, or cannot be compared with the replay's."""


class JobFigures(NamedTuple):
    job: JobHistory
    size: JobSize
    user: str
    wait: float
    """All of its idle time, up to the end of the run. Time on hold is not waiting."""
    run_time: float
    causes: dict[Wait, float]
    real: RealJob | None

    @property
    def cores(self) -> int:
        return self.size.nodes * self.size.cpus


class Totals(NamedTuple):
    jobs: int
    completed: int
    never_started: int
    mean_wait: float
    median_wait: float
    p95_wait: float
    max_wait: float
    core_seconds: float


class Report:
    def __init__(self, playback: Playback, real: Mapping[str, RealJob] | None = None) -> None:
        """With `real`, jobs are named by their real ids."""
        self.playback = playback
        waits = explain_waits(playback)
        self.jobs = [
            JobFigures(
                replace(job, id=real[job.id].id) if real and job.id in real else job,
                playback.sizes[job.id],
                job.submitter.rpartition("@")[0],
                _time_as(job, "idle"),
                _time_as(job, "running"),
                waits[job.id],
                real.get(job.id) if real else None,
            )
            for job in playback.timeline.jobs
        ]
        by_user = defaultdict(list)
        for figures in self.jobs:
            by_user[figures.user].append(figures)
        self.totals = _totals(self.jobs)
        totals = ((user, _totals(own)) for user, own in by_user.items())
        self.users = dict(sorted(totals, key=lambda item: (-item[1].core_seconds, item[0])))
        capacity = playback.cores * playback.timeline.duration
        self.utilisation = round(self.totals.core_seconds / (capacity or 1), 6)

    def share(self, user: str) -> float:
        """Of the core time that all jobs used."""
        used = self.users[user].core_seconds if user in self.users else 0
        return round(used / (self.totals.core_seconds or 1), 6)

    def causes(self) -> dict[Wait, float]:
        """All jobs' waits, the longest cause first."""
        total: defaultdict[Wait, float] = defaultdict(float)
        for figures in self.jobs:
            for cause, seconds in figures.causes.items():
                total[cause] += seconds
        return dict(sorted(total.items(), key=lambda item: -item[1]))

    def data(self, *, logs: bool) -> dict[str, object]:
        playback = self.playback
        data: dict[str, object] = {
            "jobs": list(map(_job_data, self.jobs)),
            "cycles": [cycle._asdict() for cycle in playback.timeline.cycles],
            "commands": [
                {
                    "at": command.at,
                    "command": command.text,
                    "exit": result.status,
                    "stdout": result.stdout,
                    "stderr": result.stderr,
                    "ended": ended,
                }
                for command, ended, result in playback.commands
            ],
            "summary": {
                **self.totals._asdict(),
                "until": playback.timeline.duration,
                "cores": playback.cores,
                "utilisation": self.utilisation,
                "waited_for": _coded(self.causes()),
            },
            "users": [
                {"user": user, **totals._asdict(), "share": self.share(user)}
                for user, totals in self.users.items()
            ],
        }
        if logs:
            data["logs"] = [
                {**entry_of(each), "time": round(each.time - EPOCH, 6)} for each in playback.story
            ]
        return data


def write_csv(file: IO[str], reports: dict[str, Report], knob: str | None) -> None:
    """A row for each job. With `knob`, a first column holds its value: the key of `reports`."""
    writer = csv.writer(file)
    writer.writerow([*([_as_text(knob)] if knob else []), *_COLUMNS])
    for value, report in reports.items():
        lead = [_as_text(value)] if knob else []
        writer.writerows([*lead, *row] for row in _rows(report.jobs))


_COLUMNS = (
    *("cluster", "proc", "trace_job", "user", "cores", "status", "submitted", "started"),
    *("finished", "starts", "wait", "run_time", "main_cause"),
)


def _rows(jobs: Iterable[JobFigures]) -> Iterator[list[object]]:
    for figures in jobs:
        job, causes = figures.job, figures.causes
        yield [
            # A spreadsheet would read the ids 1.1 and 1.10 as the same number.
            *job.id.split("."),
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
            max(causes, key=causes.__getitem__).code if causes else None,
        ]


def _as_text(cell: str) -> str:
    """Keeps a spreadsheet from running a cell as a formula."""
    is_formula = cell.lstrip()[:1] in ("=", "+", "-", "@") and not cell[1:].isdecimal()
    return f"'{cell}" if is_formula else cell


def _job_data(figures: JobFigures) -> dict[str, object]:
    job = figures.job
    return {
        "id": job.id,
        "status": job.status,
        "submitted": job.submitted,
        "starts": job.starts,
        "finished": job.finished,
        "user": figures.user,
        "cores": figures.cores,
        "wait": figures.wait,
        "waited_for": _coded(figures.causes),
        **({"real_wait": figures.real.wait} if figures.real else {}),
    }


def _coded(causes: dict[Wait, float]) -> dict[str, float]:
    return {cause.code: round(seconds, 6) for cause, seconds in causes.items()}


def _time_as(job: JobHistory, status: str) -> float:
    return round(math.fsum(s.end - s.start for s in job.spans if s.status == status), 6)


def _totals(jobs: Sequence[JobFigures]) -> Totals:
    waits = sorted(figures.wait for figures in jobs) or [0.0]
    return Totals(
        jobs=len(jobs),
        completed=sum(figures.job.status == "completed" for figures in jobs),
        never_started=sum(not figures.job.starts for figures in jobs),
        mean_wait=round(math.fsum(waits) / len(waits), 6),
        median_wait=(waits[(len(waits) - 1) // 2] + waits[len(waits) // 2]) / 2,
        p95_wait=waits[math.ceil(0.95 * len(waits)) - 1],
        max_wait=waits[-1],
        core_seconds=round(math.fsum(figures.run_time * figures.cores for figures in jobs), 6),
    )
