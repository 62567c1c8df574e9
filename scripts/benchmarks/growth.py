"""A live pool with a long queue, and one with many nodes."""

import json
import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workloads import UNMATCHED_JOB, Figures, expect, stopwatch

from minicondor import SyncPool

SUBMISSIONS = 5


@contextmanager
def _pool(nodes: int | None = None) -> Iterator[SyncPool]:
    with tempfile.TemporaryDirectory() as folder, SyncPool.live(nodes=nodes, cwd=folder) as pool:
        yield pool


def _timed(pool: SyncPool, command: str) -> tuple[float, str]:
    elapsed = stopwatch()
    done = pool.run(command)
    expect(f"{command}, which said {done.stderr!r}", done.status, 0)
    return elapsed(), done.stdout


def _pids(pool: SyncPool, daemon: str = "") -> set[int]:
    listed = json.loads(pool.run([sys.executable, "-Pm", "minicondor", "ps", "--json"]).stdout)
    return {each["pid"] for each in listed if daemon in ("", each["daemon"])}


def _size(pids: set[int], field: str) -> float:
    texts = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(re.findall(rf"^{field}: +(\d+)", text, re.M)[0]) for text in texts) / 1024


def _cpu_seconds(pids: set[int]) -> float:
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def _long_queue(jobs: int) -> Figures:
    with _pool() as pool:
        elapsed = stopwatch()
        for _ in range(SUBMISSIONS):
            pool.submit(f"{UNMATCHED_JOB}queue {jobs // SUBMISSIONS}")
        yield "submit", elapsed(), "s"
        yield "schedd_resident", _size(_pids(pool, "schedd"), "Rss"), "MiB"
        yield "mc_q", _timed(pool, "mc_q")[0], "s"
        [schedd] = _pids(pool, "schedd")
        os.kill(schedd, signal.SIGKILL)
        seconds, totals = _timed(pool, "mc_q -totals")
        expect("the queue after a restart", f"{jobs} idle" in totals, True)
        yield "restart", seconds, "s"
        yield "mc_rm", _timed(pool, "mc_rm -all")[0], "s"
        expect("the queue after mc_rm", _timed(pool, "mc_q -af ProcId")[1], "")


def _many_nodes(nodes: int) -> Figures:
    elapsed = stopwatch()
    with _pool(nodes) as pool:
        yield "ready", elapsed(), "s"
        elapsed = stopwatch()
        [gang] = pool.submit(
            f"universe = parallel\nexecutable = /bin/true\nmachine_count = {nodes}\n"
            '+ParallelShutdownPolicy = "WAIT_FOR_ALL"\nqueue'
        )
        pool.wait(gang, "completed")
        yield "gang_of_all", elapsed(), "s"
        pids = _pids(pool)
        time.sleep(5)
        before = _cpu_seconds(pids)
        time.sleep(20)
        yield "idle_cpu", 100 * (_cpu_seconds(pids) - before) / 20, "% of a core"
        yield "pss", _size(pids, "Pss"), "MiB"


def figures() -> Figures:
    runs = {f"{jobs}_jobs": _long_queue(jobs) for jobs in (10_000, 100_000)}
    runs |= {f"{nodes}_nodes": _many_nodes(nodes) for nodes in (20, 200)}
    for size, run in runs.items():
        yield from ((f"{size}.{name}", value, unit) for name, value, unit in run)
