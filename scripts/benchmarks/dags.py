"""DAGs: a chain and a fan beside real DAGMan at its quickest, and the loading of a large one."""

import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from comparison import HERE, HTCONDOR, MINICONDOR, POOL_CONFIG, launch
from workloads import TERMINATED, Figures, await_slots, condor, expect, logged, stopwatch

CHAIN, FAN, LARGE = 200, 1000, 100_000

# A cycle of 0 s hangs HTCondor's DAGMan. It will not run under /tmp unless it is not strict.
QUICKEST_DAGMAN = """
DAGMAN_USER_LOG_SCAN_INTERVAL = 1
DAGMAN_MAX_SUBMITS_PER_INTERVAL = 1000
DAGMAN_AGGRESSIVE_SUBMIT = True
DAGMAN_USE_STRICT = 0
"""


def _write(shape: str, nodes: int) -> None:
    names = [f"N{number}" for number in range(nodes)]
    lines = [f"JOB {name} node.sub" for name in names]
    if shape == "chain":
        lines += (f"PARENT N{number} CHILD N{number + 1}" for number in range(nodes - 1))
    else:
        middle = " ".join(names[1:-1])
        lines += [f"PARENT N0 CHILD {middle}", f"PARENT {middle} CHILD {names[-1]}"]
    Path("x.dag").write_text("\n".join([*lines, ""]))
    Path("node.sub").write_text("executable = /bin/true\nlog = jobs.log\nqueue\n")


def _run(shape: str, nodes: int) -> float:
    """Beside a pool: the seconds from the submit until DAGMan has exited."""
    _write(shape, nodes)
    await_slots()
    elapsed = stopwatch()
    condor("submit_dag", "x.dag")
    condor("wait", "x.dag.dagman.log")
    seconds = elapsed()
    expect("DAGMan's exit code", json.loads(Path("x.dag.metrics").read_text())["exitcode"], 0)
    expect("jobs that ended", len(logged(TERMINATED)), nodes)
    return seconds


def _measure(launcher: list[str], config: str, shape: str, nodes: int) -> float:
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch, contextlib.chdir(scratch):
        Path("pool.config").write_text(POOL_CONFIG + (HERE / "tuned.config").read_text() + config)
        command = "sh", "-c", 'echo ready; exec "$@"', "sh", sys.executable, __file__
        with launch([*launcher, "-c", f"{scratch}/pool.config"], *command, shape, str(nodes)):
            pass
        return float(Path("seconds").read_text())


def _load() -> float:
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch, contextlib.chdir(scratch):
        _write("chain", LARGE)
        tool = Path(sys.executable).with_name("mc_submit_dag")
        elapsed = stopwatch()
        subprocess.run([tool, "-no_submit", "x.dag"], check=True, capture_output=True)
        return elapsed()


def figures(*, htcondor: bool) -> Figures:
    """The pools take turns. The chain has one round, since HTCondor's takes seven minutes."""
    for shape, nodes, rounds in ("chain", CHAIN, 1), ("fan", FAN, 5):
        ours, theirs = [], []
        for _ in range(rounds):
            ours.append(_measure(MINICONDOR, "", shape, nodes))
            if htcondor:
                theirs.append(_measure(HTCONDOR, QUICKEST_DAGMAN, shape, nodes))
        yield f"{shape}_{nodes}.time", median(ours), "s"
        if htcondor:
            yield f"{shape}_{nodes}.time on HTCondor", median(theirs), "s"
    yield f"load_{LARGE}.time", _load(), "s"


if __name__ == "__main__":
    Path("seconds").write_text(str(_run(sys.argv[1], int(sys.argv[2]))))
