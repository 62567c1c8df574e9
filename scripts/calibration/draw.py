"""Draws a workload from a seed: a pool's config, and steps that last about ten minutes."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

USERS = ("ann", "bob", "cat", "dan")
FIRST_STEP = 45
"""Seconds after the first cycle, by when HTCondor's daemons have all found each other."""
_SLEEP = "executable = /bin/sleep\ntransfer_executable = false\nshould_transfer_files = no\n"
_DEDICATED = (
    'DedicatedScheduler = "DedicatedScheduler@pool.example.org"',
    "STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler",
    "SCHEDD_NAME = pool.example.org",
)


@dataclass
class Workload:
    random: Random
    cores: int = 0
    config: list[str] = field(default_factory=lambda: ["UID_DOMAIN = example.org"])
    steps: list[dict[str, Any]] = field(default_factory=list)

    def static_slots(self, fewest: int, most: int) -> None:
        self.cores = count = self.random.randint(fewest, most)
        self.config += [f"NUM_CPUS = {count}", f"MEMORY = {1024 * count}", "SLOT_TYPE_1 = cpus=1"]
        self.config += [f"NUM_SLOTS_TYPE_1 = {count}", "SLOT_TYPE_1_PARTITIONABLE = false"]

    def partitionable_slots(self) -> int:
        """Return each machine's cores."""
        machines, cores = self.random.choice([(1, 12), (2, 4), (2, 6), (2, 8), (3, 4), (3, 8)])
        self.cores = machines * cores
        self.config += [f"MINICONDOR_NODES = {machines}"] * (machines > 1)
        self.config += [f"NUM_CPUS = {cores}", f"MEMORY = {1024 * cores}"]
        return cores

    def maybe(self, knob: str, *values: object) -> None:
        if self.random.random() < 0.5:
            self.config.append(f"{knob} = {self.random.choice(values)}")

    def users(self, fewest: int, most: int, *, with_factors: bool = False) -> list[str]:
        users = list(USERS[: self.random.randint(fewest, most)])
        factors = self.random.sample([500, 1000, 2000, 3000, 5000], len(users))
        for number, user in enumerate(users if with_factors else []):
            command = f"condor_userprio -setfactor {user}@example.org {factors[number]}"
            self.steps.append({"at": FIRST_STEP - 10 + number, "command": command})
        return users

    def times(self, fewest: int, most: int) -> list[int]:
        count = self.random.randint(fewest, most)
        return sorted(self.random.sample(range(FIRST_STEP, FIRST_STEP + 270), count))

    def serial(self, at: int, user: str, count: int, *lines: str, longest: int = 90) -> None:
        lengths = " ".join(str(self.random.randint(25, longest)) for _ in range(max(count, 1)))
        self._submit(at, user, [*lines, "arguments = $(seconds)", f"queue seconds in ({lengths})"])

    def gang(self, at: int, user: str, nodes: int) -> int:
        """Return its length."""
        length = self.random.randint(25, 70)
        lines = ["universe = parallel", f"machine_count = {nodes}", f"arguments = {length}"]
        self._submit(at, user, [*lines, "queue"])
        return length

    def batches(self, users: list[str], lines: Callable[[], list[str]] = list) -> None:
        """Enough one-core jobs to keep the pool busy for most of the time."""
        times = self.times(4, 9)
        mean = 5 * self.cores // len(times)
        for at in times:
            count = self.random.randint(mean // 2, mean * 3 // 2)
            self.serial(at, self.random.choice(users), count, *lines())

    def _submit(self, at: int, user: str, lines: list[str]) -> None:
        head = f"{_SLEEP}request_memory = 128\naccounting_group_user = {user}\n"
        self.steps.append({"at": at, "submit": head + "\n".join(lines) + "\n"})


def arrivals(load: Workload) -> None:
    """A few jobs at a time arrive at a pool that mostly has room."""
    load.random.choice([lambda: load.static_slots(6, 12), load.partitionable_slots])()
    load.maybe("NEGOTIATOR_CYCLE_DELAY", 5, 10, 30)
    users = load.users(1, 3)
    for at in load.times(12, 24):
        load.serial(at, load.random.choice(users), load.random.randint(1, 3))


def sharing(load: Workload) -> None:
    """Users of different priority factors share static slots."""
    load.static_slots(6, 14)
    load.maybe("CLAIM_WORKLIFE", 0, 60, 120)
    load.maybe("PRIORITY_HALFLIFE", 300, 1200)
    load.maybe("NEGOTIATOR_INTERVAL", 30, 45)
    users = load.users(2, 4, with_factors=True)
    load.batches(users, lambda: [f"priority = {load.random.randint(0, 2)}"])


def sizes(load: Workload) -> None:
    """Jobs of several sizes share partitionable slots."""
    cores = load.partitionable_slots()
    load.maybe("CLAIM_WORKLIFE", 60, 150)
    users = load.users(1, 3, with_factors=load.random.random() < 0.5)
    times = load.times(6, 12)
    for at in times:
        cpus = load.random.choice([1, 1, 2, cores // 2, cores])
        memory = load.random.choice([128, 1024, 2048])
        lines = f"request_cpus = {cpus}", f"request_memory = {memory}"
        count = load.random.randint(1, max(6 * load.cores // len(times) // max(cpus, 2), 1))
        load.serial(at, load.random.choice(users), count, *lines)


def preemption(load: Workload) -> None:
    """Jobs are evicted for a better user priority, or for a machine's RANK."""
    load.static_slots(5, 10)
    users = load.users(2, 3, with_factors=True)
    by_priority = "PREEMPTION_REQUIREMENTS = RemoteUserPrio > SubmitterUserPrio * 1.2"
    by_rank = f'RANK = TARGET.AcctGroupUser =?= "{users[-1]}"'
    load.config.append(load.random.choice([by_priority, by_priority, by_rank]))
    for number, at in enumerate(load.times(3, 5)):
        count = load.random.randint(load.cores // 2, load.cores + 2)
        load.serial(at, users[number % len(users)], count, longest=130)


def limits(load: Workload) -> None:
    """Some jobs need licences, of which there are fewer than slots."""
    load.random.choice([lambda: load.static_slots(8, 12), load.partitionable_slots])()
    load.config.append(f"LICENSE_LIMIT = {load.random.randint(4, 7)}")
    users = load.users(1, 3)
    for at in load.times(4, 7):
        wanted = load.random.choice(["license", "license", "license:2", ""])
        count = load.random.randint(2, 5 if wanted else 10)
        lines = [f"concurrency_limits = {wanted}"] if wanted else []
        load.serial(at, load.random.choice(users), count, *lines, longest=70)


def requirements(load: Workload) -> None:
    """Jobs suit only some of the slots, and the first cluster is held for a while."""
    load.static_slots(8, 12)
    half = load.cores // 2
    tests = f"SlotID <= {half + 1}", f"SlotID > {half - 1}", "true"
    load.batches(load.users(1, 3), lambda: [f"requirements = {load.random.choice(tests)}"])
    held = load.steps[0]["at"] + load.random.randint(3, 20)
    load.steps.append({"at": held, "command": "condor_hold 1"})
    load.steps.append({"at": held + load.random.randint(10, 60), "command": "condor_release 1"})


def gangs(load: Workload) -> None:
    """Gangs queue for dedicated slots."""
    load.static_slots(6, 10)
    load.config += _DEDICATED
    load.maybe("UNUSED_CLAIM_TIMEOUT", 60, 120)
    # HTCondor's schedd can crash if two gangs wait at once, so each comes after the last began.
    at = free = load.random.randint(FIRST_STEP, FIRST_STEP + 60)
    for _ in range(load.random.randint(4, 7)):
        started = max(at, free) + 25
        free = started + load.gang(at, "ann", load.random.randint(2, load.cores))
        at = started + load.random.randint(0, 40)


def gangs_and_serial(load: Workload) -> None:
    """Gangs and serial jobs compete for dedicated slots."""
    load.random.choice([lambda: load.static_slots(6, 10), load.partitionable_slots])()
    load.config += [*_DEDICATED, f"UNUSED_CLAIM_TIMEOUT = {load.random.choice([60, 90, 120])}"]
    for at in load.times(2, 3):
        load.gang(at, "ann", load.random.randint(2, load.cores - 1))
    for at in load.times(2, 3):
        load.serial(at, "bob", load.random.randint(4, load.cores + 4))


def quotas(load: Workload) -> None:
    """Two accounting groups have quotas, and a third user is in no group."""
    load.random.choice([lambda: load.static_slots(8, 14), load.partitionable_slots])()
    share = load.random.choice([0.3, 0.5, 0.7])
    load.config += ["GROUP_NAMES = a, b", f"GROUP_QUOTA_DYNAMIC_a = {share}"]
    load.config.append(f"GROUP_QUOTA_DYNAMIC_b = {load.random.choice([0.25, 0.3])}")
    load.config.append(f"GROUP_{load.random.choice(['ACCEPT_SURPLUS', 'AUTOREGROUP'])} = true")
    load.maybe("GROUP_ACCEPT_SURPLUS_a", "false")
    load.maybe("CLAIM_WORKLIFE", 60, 120)
    memberships = [[f"accounting_group = {group}"] for group in "abb"] + [[]]
    load.batches(load.users(1, 2), lambda: load.random.choice(memberships))


KINDS = (
    arrivals,
    sharing,
    sizes,
    preemption,
    limits,
    requirements,
    gangs,
    gangs_and_serial,
    quotas,
)


def draw(seed: int, parent: Path) -> Path:
    """Write the seed's workload into a new folder under `parent`."""
    kind, load = KINDS[seed % len(KINDS)], Workload(Random(seed))
    kind(load)
    folder = parent / f"{seed}-{kind.__name__.replace('_', '-')}"
    folder.mkdir(parents=True)
    (folder / "pool.config").write_text("\n".join([f"# {kind.__doc__}", *load.config, ""]))
    steps = ",\n".join(map(json.dumps, sorted(load.steps, key=lambda step: step["at"])))
    (folder / "workload.json").write_text(f"[\n{steps}\n]\n")
    return folder
