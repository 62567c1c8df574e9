"""Times `minicondor replay` and `minicondor forecast` on made-up captures of a large pool."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from workloads import Figures

DAY, NOW = 86400, 1_767_657_600
CORES_EACH, USERS, LOAD = 40, 20, 0.8
JOBS_A_CORE = 10
MEAN_RUN = LOAD * DAY / JOBS_A_CORE

# Real ads have a hundred attributes or more that scheduling never reads, and some differ by job.
UNREAD = "".join(f'Unread{n} = "the same in every ad, {n}"\n' for n in range(75))
MACHINE = """MyType = "Machine"
Machine = "{host}"
Arch = "X86_64"
OpSys = "LINUX"
Start = true
Requirements = START && Cpus > 0 && TARGET.RequestCpus <= Cpus && TARGET.RequestMemory <= Memory
SlotWeight = Cpus
MachineResources = "Cpus Memory Disk"
Cpus = {cores}
Memory = {memory}
Disk = {memory}
"""
JOB = """MyType = "Job"
ClusterId = {cluster}
ProcId = {proc}
GlobalJobId = "ap.example.org#{cluster}.{proc}#{queued}"
Owner = "user{user}"
User = "user{user}@example.org"
Cmd = "/home/user{user}/analyse"
Args = "input{cluster}.{proc}"
Out = "out{cluster}.{proc}"
Err = "err{cluster}.{proc}"
QDate = {queued}
JobUniverse = 5
RequestCpus = 1
RequestMemory = {memory}
RequestDisk = 100
Requirements = TARGET.Arch == "X86_64" && TARGET.OpSys == "LINUX" && TARGET.Memory >= RequestMemory
"""


class Job(NamedTuple):
    cluster: int
    proc: int
    user: int
    queued: int
    length: int

    def ad(self, **more: object) -> str:
        own = JOB.format(**self._asdict(), memory=512 * (1 + self.user % 4))
        return own + _lines(more) + UNREAD + "\n"


def _lines(attributes: dict[str, object]) -> str:
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in attributes.items())


def _jobs(number: int, first_cluster: int, began: int, seconds: int) -> Iterator[Job]:
    """They come at random, in clusters of ten."""
    chance = random.Random(first_cluster)
    dates = sorted(began + chance.randrange(seconds) for _ in range(number // 10))
    for cluster, queued in enumerate(dates, first_cluster):
        user = chance.randrange(USERS)
        for proc in range(10):
            yield Job(cluster, proc, user, queued, 1 + int(chance.expovariate(1 / MEAN_RUN)))


def _slot(name: str, cores: int, **more: object) -> str:
    own = MACHINE.format(host=name.partition("@")[2], cores=cores, memory=4096 * cores)
    return own + _lines({"Name": name, **more}) + UNREAD + "\n"


def write_capture(folder: Path, cores: int, *, is_busy: bool) -> list[Job]:
    """A day's history. A busy pool also has a job on each core, and two idle: the result."""
    free, ended = 0 if is_busy else CORES_EACH, JOBS_A_CORE * cores
    whole = {"TotalSlotCpus": CORES_EACH, "TotalSlotMemory": 4096 * CORES_EACH}
    hosts = [f"node{n}.example.org" for n in range(cores // CORES_EACH)]
    slots = [_slot(f"slot1@{host}", free, PartitionableSlot=True, **whole) for host in hosts]
    with open(folder / "history.txt", "w") as history:
        for job in _jobs(ended, 1, NOW - 2 * DAY, DAY):
            end = min(job.queued + job.length, NOW)
            history.write(job.ad(JobStatus=4, JobCurrentStartDate=job.queued, CompletionDate=end))
    queue, idle = [], []
    if is_busy:
        for core, job in enumerate(_jobs(cores, ended // 10 + 1, NOW - DAY, DAY // 2)):
            name = f"slot1_{core % CORES_EACH + 1}@{hosts[core // CORES_EACH]}"
            began = NOW - min(job.length, DAY // 2)
            queue.append(job.ad(JobStatus=2, JobCurrentStartDate=began, RemoteHost=name))
            slots.append(_slot(name, 1, DynamicSlot=True, State="Claimed", Activity="Busy"))
        idle = list(_jobs(2 * cores, (ended + cores) // 10 + 1, NOW - 18000, 18000))
        queue += (job.ad(JobStatus=1, ServerTime=NOW) for job in idle)
    (folder / "slots.txt").write_text("".join(slots))
    (folder / "jobs.txt").write_text("".join(queue))
    (folder / "config.txt").write_text(f"MAX_JOBS_RUNNING = {2 * cores}\n")
    return idle


def _run(*words: object) -> tuple[float, float, Any]:
    """The seconds and the GiB that the whole command takes, and the jobs in its answer."""
    began = time.monotonic()
    command = [sys.executable, "-Pm", "minicondor", *map(str, words), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    return time.monotonic() - began, usage.ru_maxrss / 2**20, json.loads(printed)["jobs"]


def _replay(cores: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        write_capture(Path(folder), cores, is_busy=False)
        seconds, memory, jobs = _run("replay", folder)
    if sum(job["status"] == "completed" for job in jobs) != JOBS_A_CORE * cores:
        raise RuntimeError("the replay did not complete every job")
    return seconds, memory


def replay_figures(cores: int = 10_000) -> Figures:
    seconds, memory = _replay(cores)
    yield "day", seconds, "s"
    yield "day.memory", memory, "GiB"
    yield "growth.tenfold", seconds / _replay(cores // 10)[0], "x"


def forecast_figures(cores: int = 10_000) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        idle = write_capture(Path(folder), cores, is_busy=True)
        for place, job in ("front", idle[0]), ("middle", idle[len(idle) // 2]):
            seconds, _, (answer,) = _run("forecast", folder, f"{job.cluster}.{job.proc}")
            if answer["starts_in"] is None:
                raise RuntimeError(f"the forecast gave the job at the {place} no start")
            yield f"one_job.{place}", seconds, "s"
