"""Where a simulated day's time goes: the messages that a job takes, and each daemon's share."""

import gc
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path
from types import FrameType
from typing import Any
from unittest.mock import patch

from simulation import DAY, write_scenario
from workloads import Figures

from minicondor.report.figures import Report
from minicondor.runtime.simulated.network import Network
from minicondor.scenario.play import play
from minicondor.scenario.reading import read_scenario

_JOBS = 20_000
_DAEMONS = ("schedd", "startd", "negotiator", "collector")


def _play(path: Path) -> None:
    scenario = read_scenario(str(path))
    Report(play(scenario, scenario.config(None, [])))


def _daemon_of(frame: FrameType | None) -> str:
    while frame:
        folder = Path(frame.f_code.co_filename).parent.name
        if folder in _DAEMONS:
            return folder
        frame = frame.f_back
    return "rest"


def _shares(path: Path) -> Figures:
    daemons: Counter[str] = Counter()
    functions: Counter[object] = Counter()

    def sample(_: int, frame: FrameType | None) -> None:
        daemons[_daemon_of(frame)] += 1
        functions[frame and frame.f_code] += 1

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, 0.01, 0.01)
    began = time.process_time()
    _play(path)
    per_job = (time.process_time() - began) / _JOBS
    signal.setitimer(signal.ITIMER_PROF, 0)
    for name in *_DAEMONS, "rest":
        yield name, 1000 * per_job * daemons[name] / daemons.total(), "ms a job"
    yield "costliest_function", 100 * max(functions.values()) / functions.total(), "%"


def _messages(path: Path) -> int:
    count, arrive = 0, Network._arrive

    def counted(*arguments: Any) -> None:
        nonlocal count
        count += 1
        arrive(*arguments)

    with patch.object(Network, "_arrive", counted):
        _play(path)
    return count


def figures() -> Figures:
    gc.disable()  # As `minicondor sim` does.
    for name, gangs in ("day", 0.0), ("day_with_gangs", 0.1):
        with tempfile.TemporaryDirectory() as folder:
            path = write_scenario(Path(folder), 1000, _JOBS, DAY, gangs)
            yield f"{name}.messages", _messages(path) / _JOBS, "a job"
            gc.collect()
            for part, value, unit in _shares(path):
                yield f"{name}.{part}", value, unit
            gc.collect()
    gc.enable()
