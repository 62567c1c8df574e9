"""Plays a recorded workload in `minicondor sim`, and holds the result against the recordings."""

import json
import sys
import tempfile
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from minicondor.cli import sim
from minicondor.cli.arguments import make_parser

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
    jobs = simulate(folder)["jobs"]
    if unfinished := [job["id"] for job in jobs if job["status"] != "completed"]:
        sys.exit(f"{folder}: in the simulation, job {unfinished[0]} did not complete")
    simulated = _figures([(job["submitted"], job["finished"], job["wait"]) for job in jobs])
    return [Comparison(ours, list(real)) for ours, real in zip(simulated, recorded, strict=True)]


def simulate(folder: Path) -> Any:
    pool = {
        "profile": "htcondor-23",
        "files": [str(folder.resolve() / "pool.config")],
        "until": 7200,
    }
    steps = json.loads((folder / "workload.json").read_text())
    lines = []
    for title, table in [("[pool]", pool), *(("[[step]]", step) for step in steps)]:
        lines += [title, *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
    with tempfile.TemporaryDirectory() as scratch:
        scenario = Path(scratch, "workload.toml")
        scenario.write_text("\n".join(lines))
        with redirect_stdout(StringIO()) as printed:
            sim.main(make_parser().parse_args(["sim", str(scenario), "--json"]))
    return json.loads(printed.getvalue())


def _recorded_figures(recording: Any) -> Figures:
    return _figures([(job["submit"], job["end"], _wait(job)) for job in recording["jobs"]])


def _wait(job: Any) -> float:
    """All the time that a recorded job was idle, after evictions too."""
    idle_since = [job["submit"], *job["evictions"]]
    return float(sum(start - since for since, start in zip(idle_since, job["starts"], strict=True)))


def _figures(jobs: list[tuple[float, float, float]]) -> Figures:
    submits, ends, waits = zip(*jobs, strict=True)
    return Figures(fmean(waits), max(ends) - min(submits))
