"""What the comparison does beside each pool, through the condor_* commands alone.

    workloads.py NAME     writes the figures to figures.json

Each workload checks its outcome. This file needs only the standard library.
"""

import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

Figures = Iterator[tuple[str, float, str]]

SLOTS = 8
GANG_SIZE = 4

VANILLA_JOB = """
executable = /bin/true
log = jobs.log
"""

# By default the other nodes are killed when node 0 exits, perhaps before they have started.
GANG_JOB = f"""{VANILLA_JOB}
universe = parallel
machine_count = {GANG_SIZE}
+ParallelShutdownPolicy = "WAIT_FOR_ALL"
"""

UNMATCHED_JOB = """
executable = /bin/true
arguments = $(Process)
request_memory = 1000000
"""

EXECUTED, TERMINATED, NODE_EXECUTED, NODE_TERMINATED = "001", "005", "014", "015"


class FailureError(Exception):
    """The pool did not do what the workload asked."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise FailureError(f"{what}: expected {wanted!r:.200}, found {found!r:.200}")


def stopwatch() -> Callable[[], float]:
    """Return a function that gives the seconds since now."""
    start = time.monotonic()
    return lambda: time.monotonic() - start


def condor(tool: str, *args: str) -> str:
    done = subprocess.run([f"condor_{tool}", *args], capture_output=True, text=True)
    if done.returncode:
        raise FailureError(
            f"condor_{tool} exited with {done.returncode}: {done.stderr.strip():.500}"
        )
    return done.stdout


def submit(description: str) -> int:
    """Submit one cluster and return its id."""
    Path("job.sub").write_text(description + "\n")
    return int(re.findall(r"submitted to cluster (\d+)", condor("submit", "job.sub"))[0])


def await_slots() -> None:
    while len(slots := condor("status", "-af", "SlotType").split()) < SLOTS:
        time.sleep(0.05)
    expect("slot types", slots, ["Static"] * SLOTS)


def logged(code: str) -> list[tuple[int, int, str]]:
    """Return (cluster, proc, text) for each event of one kind in the job event log."""
    try:
        log = Path("jobs.log").read_text()
    except FileNotFoundError:
        return []
    events = re.findall(rf"^{code} \((\d+)\.(\d+)\.\d+\)(.*?)^\.\.\.$", log, re.M | re.S)
    return [(int(cluster), int(proc), text) for cluster, proc, text in events]


def run_jobs(
    descriptions: list[str], runs_per_job: int, procs: int, started: str, ended: str
) -> tuple[float, float]:
    """Run clusters to their end; return the seconds until the first start and the last end."""
    elapsed = stopwatch()
    clusters = [submit(f"{description}queue {procs}") for description in descriptions]
    while not logged(started):
        time.sleep(0.005)
    first_start = elapsed()
    condor("wait", "jobs.log")
    last_end = elapsed()

    wanted = {(cluster, proc): runs_per_job for cluster in clusters for proc in range(procs)}
    successes = [e for e in logged(ended) if "Normal termination (return value 0)" in e[2]]
    expect("starts per job", dict(Counter(e[:2] for e in logged(started))), wanted)
    expect("successes per job", dict(Counter(e[:2] for e in successes)), wanted)
    return first_start, last_end


def run_vanilla(count: int) -> tuple[float, float]:
    return run_jobs([VANILLA_JOB], 1, count, EXECUTED, TERMINATED)


def run_gangs(count: int) -> tuple[float, float]:
    return run_jobs([GANG_JOB] * count, GANG_SIZE, 1, NODE_EXECUTED, NODE_TERMINATED)


def median_query(repeats: int, wanted: list[str], *args: str) -> float:
    """Return the median milliseconds of a condor_q whose lines, sorted, must be `wanted`."""
    times = []
    for _ in range(repeats):
        elapsed = stopwatch()
        output = condor("q", *args)
        times.append(elapsed() * 1000)
        expect(f"condor_q {' '.join(args)}", sorted(output.splitlines()), sorted(wanted))
    return statistics.median(times)


def first_job() -> Figures:
    """From condor_submit until condor_wait returns, on a fresh pool."""
    yield "time", run_vanilla(1)[1], "s"


def first_gang() -> Figures:
    yield "time", run_gangs(1)[1], "s"


def throughput() -> Figures:
    """`overall` counts from condor_submit; `running` leaves out the wait for the first match."""
    count = 500
    first_start, last_end = run_vanilla(count)
    yield "overall", count / last_end, "jobs/s"
    yield "running", count / (last_end - first_start), "jobs/s"


def gang_throughput() -> Figures:
    """The twenty condor_submit commands are part of the time."""
    count = 20
    yield "overall", count / run_gangs(count)[1], "gangs/s"


def submit_10k() -> Figures:
    elapsed = stopwatch()
    submit(UNMATCHED_JOB + "queue 10000")
    seconds = elapsed()
    expect("idle jobs", condor("q", "-af", "JobStatus").split(), ["1"] * 10000)
    yield "time", seconds, "s"


def q_10k() -> Figures:
    cluster = submit(UNMATCHED_JOB + "queue 10000")
    rows = [f"{cluster} {proc} 1" for proc in range(10000)]
    columns = "-af", "ClusterId", "ProcId", "JobStatus"
    constraint = "-constraint", "JobStatus == 1 && ProcId % 100 == 7"
    yield "all", median_query(5, rows, *columns), "ms"
    yield "constraint", median_query(5, rows[7::100], *constraint, *columns), "ms"


def q_empty() -> Figures:
    times = []
    for _ in range(10):
        elapsed = stopwatch()
        output = condor("q")
        times.append(elapsed() * 1000)
        expect("an empty queue's totals", bool(re.search(r"\b0 jobs;", output)), True)
    yield "time", statistics.median(times), "ms"


def machine_ad(index: int, rng: random.Random) -> str:
    """An unclaimed slot on which Memory + Scratch is always below 70000."""
    memory = rng.randrange(1024, 65536)
    return f"""MyType = "Machine"
TargetType = "Job"
Name = "slot1@node{index}.example.org"
Machine = "node{index}.example.org"
MyAddress = "<127.0.0.1:9>"
StartdIpAddr = "<127.0.0.1:9>"
State = "Unclaimed"
Activity = "Idle"
SlotID = 1
Arch = "{rng.choice(["X86_64", "X86_64", "X86_64", "aarch64"])}"
OpSys = "{rng.choice(["LINUX", "LINUX", "LINUX", "WINDOWS"])}"
Cpus = {rng.choice([1, 2, 4, 8, 16, 32])}
Memory = {memory}
Disk = {rng.randrange(10**6, 10**9)}
Scratch = {rng.randrange(70000 - memory)}
LoadAvg = {rng.random() * 0.4:.3f}
KeyboardIdle = {rng.randrange(7200)}
Site = "site{rng.randrange(20)}"
HasFileTransfer = true
SlotWeight = Cpus
Rank = 0
Start = LoadAvg < 0.35 && KeyboardIdle > 300 && TARGET.RequestMemory <= MY.Memory
Requirements = Start
"""


def job_shape(index: int, rng: random.Random) -> str:
    """A job whose every clause suits many machines, though no machine suits them all."""
    memory = 16384 + 64 * index
    clauses = [
        'Arch == "X86_64"',
        'OpSys == "LINUX"',
        f'Site != "site{rng.randrange(20)}"',
        f"Scratch >= {70000 - memory}",
    ]
    return f"""
request_cpus = {rng.choice([1, 2, 4])}
request_memory = {memory}
requirements = {" && ".join(clauses)}
queue
"""


def negotiation() -> Figures:
    """One cycle of 500 job shapes against 5,000 machines, with no match.

    `time` is the figure to compare: from condor_release until the collector shows a cycle that
    rejected every job. It includes the release and up to one poll (about 0.1 s). HTCondor
    tries every pair; a pool that indexes its machines does less work, so this is not a rate of
    evaluation.
    """
    machines, shapes, rng = 5000, 500, random.Random(0)
    Path("machines.ads").write_text("\n".join(machine_ad(i, rng) for i in range(machines)))
    elapsed = stopwatch()
    condor("advertise", "-multiple", "UPDATE_STARTD_AD", "machines.ads")
    while len(condor("status", "-af", "Name").split()) < machines + SLOTS:
        time.sleep(0.05)
    yield "advertise", elapsed(), "s"

    header = "executable = /bin/true\nshould_transfer_files = YES\nhold = True\n"
    submit(header + "".join(job_shape(i, rng) for i in range(shapes)))
    fields = "Rejections", "TotalSlots", "Matches"
    names = [f"LastNegotiationCycle{field}0" for field in fields]
    elapsed = stopwatch()
    condor("release", "-all")
    while (cycle := condor("status", "-negotiator", "-af", *names).split())[:1] != [str(shapes)]:
        time.sleep(0.05)
    seconds = elapsed()
    expect("slots and matches in the cycle", cycle[1:3], [str(machines + SLOTS), "0"])
    expect("idle jobs", condor("q", "-af", "JobStatus").split(), ["1"] * shapes)
    yield "time", seconds, "s"


WORKLOADS = {
    workload.__name__: workload
    for workload in (
        first_job,
        first_gang,
        throughput,
        gang_throughput,
        submit_10k,
        q_10k,
        q_empty,
        negotiation,
    )
}


if __name__ == "__main__":
    await_slots()
    Path("figures.json").write_text(json.dumps(list(WORKLOADS[sys.argv[1]]())))
