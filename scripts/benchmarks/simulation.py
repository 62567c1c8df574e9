"""How fast virtual time passes, and how the cost grows with the jobs, the nodes and the time."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workloads import Figures

DAY = 86400
USERS = 20


def write_scenario(
    folder: Path, nodes: int, jobs: int, seconds: int, gangs: float = 0.0, load: float = 0.8
) -> Path:
    """Jobs arrive at random, and ask for `load` of the pool. A share of them are gangs."""
    chance = random.Random(0)
    sizes = [chance.choice((2, 4, 8)) if chance.random() < gangs else 1 for _ in range(jobs)]
    mean_run = load * nodes * seconds / sum(sizes)
    arrivals = sorted(chance.randrange(seconds) for _ in range(jobs))
    with open(folder / "trace.swf", "w") as trace:
        for number, (arrival, size) in enumerate(zip(arrivals, sizes, strict=True), 1):
            run, user = 1 + int(chance.expovariate(1 / mean_run)), chance.randint(1, USERS)
            print(
                number, arrival, -1, run, size, -1, -1, size, -1, -1, 1, user, *[-1] * 6, file=trace
            )
    scenario = folder / "scenario.toml"
    scenario.write_text(
        f'[pool]\nprofile = "htcondor-23"\nnodes = {nodes}\nuntil = {seconds}\n'
        '[workload]\ntrace = "trace.swf"\n'
    )
    return scenario


def _time(scenario: str) -> tuple[float, int]:
    """The seconds that the whole command takes, and how many jobs complete."""
    began = time.monotonic()
    output = subprocess.check_output(
        [sys.executable, "-Pm", "minicondor", "sim", "--json", scenario]
    )
    seconds = time.monotonic() - began
    return seconds, sum(job["status"] == "completed" for job in json.loads(output)["jobs"])


def _play(nodes: int, jobs: int, seconds: int, gangs: float = 0.0, load: float = 0.8) -> float:
    with tempfile.TemporaryDirectory() as folder:
        took, completed = _time(
            str(write_scenario(Path(folder), nodes, jobs, seconds, gangs, load))
        )
    if completed < 0.8 * jobs:
        raise RuntimeError(f"only {completed} of {jobs} jobs completed")
    return took


def figures() -> Figures:
    yield "starved_week", _time("queue-2")[0], "s"
    yield "day", DAY / _play(1000, 20_000, DAY), "x real time"
    yield "day_with_gangs", DAY / _play(1000, 20_000, DAY, gangs=0.1), "x real time"
    base = _play(100, 2000, DAY)
    yield "growth.base", base, "s"
    yield "growth.jobs", _play(100, 20_000, DAY) / base, "x"
    yield "growth.nodes", _play(1000, 2000, DAY, load=0.08) / base, "x"
    yield "growth.time", _play(100, 2000, 10 * DAY) / base, "x"
