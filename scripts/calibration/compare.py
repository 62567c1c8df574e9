"""Plays a recorded workload in `minicondor sim`, and holds the result against the recordings."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from minicondor.scenario.play import play
from minicondor.scenario.reading import scenario_of
from minicondor.timeline.reading import JobHistory

TOLERANCE = 0.02
LEAST_TOLERANCE = 2.0
"""Seconds. HTCondor's timers count in whole ones."""


class Figures(NamedTuple):
    mean_wait: float
    makespan: float


class Comparison(NamedTuple):
    """Of one figure."""

    simulated: float
    recorded: list[float]

    @property
    def error(self) -> float:
        return self.simulated - fmean(self.recorded)

    @property
    def spread(self) -> float:
        return max(self.recorded) - min(self.recorded)

    @property
    def agrees(self) -> bool:
        allowed = max(TOLERANCE * fmean(self.recorded), LEAST_TOLERANCE, self.spread)
        return abs(self.error) <= allowed

    def __str__(self) -> str:
        real = fmean(self.recorded)
        return f"{real:7.1f} s {self.error / real:+7.1%} (spread {self.spread / real:5.1%})"


def compare(folder: Path) -> list[Comparison]:
    """The mean wait, and the makespan."""
    recordings = [json.loads(path.read_text()) for path in sorted(folder.glob("recorded-*.json"))]
    recorded = zip(*map(_recorded_figures, recordings), strict=True)
    jobs = simulate(folder)
    if unfinished := [job.id for job in jobs if job.status != "completed"]:
        sys.exit(f"{folder}: in the simulation, job {unfinished[0]} did not complete")
    simulated = _figures([(job.submitted, job.finished or 0, _not_running(job)) for job in jobs])
    return [Comparison(ours, list(real)) for ours, real in zip(simulated, recorded, strict=True)]


def simulate(folder: Path) -> Sequence[JobHistory]:
    pool = {
        "profile": "htcondor-23",
        "files": [str(folder.resolve() / "pool.config")],
        "until": 7200,
    }
    steps = json.loads((folder / "workload.json").read_text())
    scenario = scenario_of(str(folder / "workload.json"), {"pool": pool, "step": steps})
    return play(scenario, scenario.config()).timeline.jobs


def _not_running(job: JobHistory) -> float:
    """A recording does not tell a held job from an idle one, so both count as waiting."""
    return sum(span.end - span.start for span in job.spans if span.status != "running")


def _recorded_figures(recording: Any) -> Figures:
    return _figures([(job["submit"], job["end"], _wait(job)) for job in recording["jobs"]])


def _wait(job: Any) -> float:
    """All the time that a recorded job was idle, after evictions too."""
    idle_since = [job["submit"], *job["evictions"]]
    return float(sum(start - since for since, start in zip(idle_since, job["starts"], strict=True)))


def _figures(jobs: list[tuple[float, float, float]]) -> Figures:
    submits, ends, waits = zip(*jobs, strict=True)
    return Figures(fmean(waits), max(ends) - min(submits))
