"""Times the whole `mc_why` command on live pools of up to 10,000 slots, and on saved listings."""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from minicondor import SyncPool

NODES, SLOTS_EACH = 100, 100
RUNS = 3

POOL = f"""
NUM_CPUS = {SLOTS_EACH}
SLOT_TYPE_1 = cpus=1
NUM_SLOTS_TYPE_1 = {SLOTS_EACH}
DedicatedScheduler = "DedicatedScheduler@$(FULL_HOSTNAME)"
STARTD_ATTRS = DedicatedScheduler Rack HasLicence
START = TARGET.Project =!= "night" || (KeyboardIdle > 86400 && LoadAvg < 0.3)
"""
JOBS = {
    "conflicting-requirements": "requirements = HasLicence && Rack > 4",
    "slot-policy": '+Project = "night"',
    "gang-too-large": f"universe = parallel\nmachine_count = {NODES * SLOTS_EACH + 1}",
}


def figures() -> Iterator[tuple[str, float, str]]:
    """For each source, the slowest of three kinds of idle job, each at its best of three runs."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "pool.config").write_text(POOL + "".join(map(_node, range(1, NODES + 1))))
        with SyncPool.live(config_files=[folder / "pool.config"], nodes=NODES, cwd=folder) as pool:
            jobs = {
                cause: pool.submit(f"executable = /bin/true\n{lines}\nqueue")[0]
                for cause, lines in JOBS.items()
            }
            (folder / "jobs").write_text(pool.run("mc_q -long").stdout)
            (folder / "slots").write_text(pool.run("mc_status -long").stdout)
            for source, flags in ("live", ""), ("saved", "--jobs jobs --slots slots"):
                slowest = max(
                    min(_seconds(pool, f"mc_why --json {flags} {job}", cause) for _ in range(RUNS))
                    for cause, job in jobs.items()
                )
                yield f"mc_why, {NODES * SLOTS_EACH:,} {source} slots", slowest, "s"
    for nodes, slots in (2, 2), (10, 20), (NODES, SLOTS_EACH):
        yield f"mc_why with a start time, {nodes * slots:,} slots", _with_time(nodes, slots), "s"


def _with_time(nodes: int, slots: int) -> float:
    """The best of three answers for a job that waits only for a cycle."""
    config = f"NUM_CPUS = {slots}\nSLOT_TYPE_1 = cpus=1\nNUM_SLOTS_TYPE_1 = {slots}\n"
    config += f"MEMORY = {slots * 1024}\nNEGOTIATOR_CYCLE_DELAY = 3000\n"
    with tempfile.TemporaryDirectory() as name:
        file = Path(name, "pool.config")
        file.write_text(config)
        with SyncPool.live(config_files=[file], nodes=nodes, cwd=name) as pool:
            [job] = pool.submit("executable = /bin/true\nqueue")
            command = f"mc_why --json {job}"
            return min(_seconds(pool, command, "waiting-for-cycle") for _ in range(RUNS))


def _node(number: int) -> str:
    """No two nodes have the same memory."""
    knobs = {
        "MEMORY": SLOTS_EACH * (1024 + number),
        "Rack": number // 10,
        "HasLicence": number < 30,
    }
    return "".join(f"node{number}.{knob} = {value}\n" for knob, value in knobs.items())


def _seconds(pool: SyncPool, command: str, cause: str) -> float:
    began = time.perf_counter()
    done = pool.run(command)
    elapsed = time.perf_counter() - began
    if done.status or json.loads(done.stdout)["cause"] != cause:
        raise RuntimeError(f"{command} did not answer {cause}: {done.stderr or done.stdout}")
    return elapsed
