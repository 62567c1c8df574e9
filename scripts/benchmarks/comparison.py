"""The same workloads on minicondor and on real HTCondor, each in a fresh pool of eight slots."""

import contextlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from workloads import SLOTS, WORKLOADS, Figures, expect, stopwatch

from minicondor.runtime.live import family

HERE = Path(__file__).resolve().parent
MINICONDOR = [str(Path(sys.executable).with_name("minicondor")), "run"]
HTCONDOR = [str(HERE.parent / "with-htcondor")]
ROUNDS = 7

POOL_CONFIG = f"""
NUM_CPUS = {SLOTS}
MEMORY = {SLOTS * 1024}
SLOT_TYPE_1 = cpus=1, memory=1024
SLOT_TYPE_1_PARTITIONABLE = False
NUM_SLOTS_TYPE_1 = {SLOTS}
DedicatedScheduler = "DedicatedScheduler@$(FULL_HOSTNAME)"
STARTD_ATTRS = $(STARTD_ATTRS), DedicatedScheduler
RANK = Scheduler =?= $(DedicatedScheduler)
"""

# With a backlog of gangs, HTCondor 23.9.6's schedd crashes unless it recounts its jobs this often.
GANG_BACKLOG_CONFIG = """
SCHEDD_INTERVAL = 1
SCHEDD_MIN_INTERVAL = 1
"""

# One cycle, begun on demand, never cut short, and published as soon as it ends.
NEGOTIATION_CONFIG = """
NEGOTIATOR_INTERVAL = 3600
NEGOTIATOR_CYCLE_DELAY = 0
NEGOTIATOR_MIN_INTERVAL = 0
NEGOTIATOR_MAX_TIME_PER_SUBMITTER = 3600
NEGOTIATOR_UPDATE_AFTER_CYCLE = True
SCHEDD_MIN_INTERVAL = 0
SCHEDD_INTERVAL_TIMESLICE = 1
SCHEDD_NEGOTIATE_TIMESLICE = 1
"""

WORKLOAD_CONFIG = {"gang_throughput": GANG_BACKLOG_CONFIG, "negotiation": NEGOTIATION_CONFIG}


@contextlib.contextmanager
def launch(launcher: Sequence[str], *command: str) -> Iterator[subprocess.Popen[str]]:
    """Return once the command, which runs beside a fresh pool, has printed "ready"."""
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+") as said,
        subprocess.Popen(
            [*launcher, *command], stdin=pipe, stdout=pipe, stderr=said, text=True
        ) as process,
    ):
        if "ready\n" in (process.stdout or ()):
            yield process
        process.communicate()
        said.seek(0)
        expect(f"the exit status, after {said.read()[-1000:]!r}", process.returncode, 0)


def startup(launcher: Sequence[str]) -> Figures:
    elapsed = stopwatch()
    with launch(launcher, "echo", "ready"):
        yield "ready", elapsed(), "s"


def idle_memory(launcher: Sequence[str]) -> Figures:
    """The launcher and all that it has started, bar the command, after three idle seconds."""
    with launch(launcher, "sh", "-c", "echo ready; exec cat") as process:
        time.sleep(3)
        sizes: Counter[str] = Counter()
        for pid in family.descend([process.pid]):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if Path(f"/proc/{pid}/cmdline").read_bytes() != b"cat\0":
                    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
                    sizes.update({name: int(n) for name, n in re.findall(r"(\w+): +(\d+)", rollup)})
    yield "pss", sizes["Pss"] / 1024, "MiB"


def _inside(name: str) -> Callable[[Sequence[str]], Figures]:
    def run(launcher: Sequence[str]) -> Figures:
        command = (
            "sh",
            "-c",
            'echo ready; exec "$@"',
            "sh",
            sys.executable,
            str(HERE / "workloads.py"),
        )
        with launch(launcher, *command, name):
            pass
        yield from json.loads(Path("figures.json").read_text())

    return run


def _measure(name: str, launcher: Sequence[str]) -> Figures:
    run = {"startup": startup, "idle_memory": idle_memory}.get(name) or _inside(name)
    config = POOL_CONFIG + (HERE / "tuned.config").read_text() + WORKLOAD_CONFIG.get(name, "")
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch, contextlib.chdir(scratch):
        Path("pool.config").write_text(config)
        yield from run([*launcher, "-c", f"{scratch}/pool.config"])


def figures(*, htcondor: bool) -> Figures:
    """Medians. The two pools take turns, so that a change in the machine's load touches both."""
    launchers = {"": MINICONDOR} | ({" on HTCondor": HTCONDOR} if htcondor else {})
    for name in "startup", "idle_memory", *WORKLOADS:
        found: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        for _ in range(ROUNDS):
            for where, launcher in launchers.items():
                for figure, value, unit in _measure(name, launcher):
                    found[f"{name}.{figure}{where}", unit].append(value)
        for (label, unit), values in sorted(found.items()):
            yield label, statistics.median(values), unit
