"""On random pools and jobs, in virtual time, what mc_why says comes true."""

import random
from collections import Counter

import pytest
from helpers import DEDICATED, gang, job, starts

from minicondor.classad import unparse
from minicondor.why.own_pool import why

# The later seeds have rare pools: slots that interact, or that match only before they are carved.
SEEDS = [*range(60), 382, 437, 447, 687, 697, 798, 1441]
POLICIES = [
    *["True"] * 5,
    'TARGET.Department =?= "physics" || Kind == "a"',
    "TARGET.RequestMemory <= 1024",
    "KeyboardIdle > 200",
    "KeyboardIdle < 90 || SlotID == 1",
    'SlotID == 1 || eval(strcat("Slot", 1, "_State")) =!= "Claimed"',
    "ifThenElse(SlotID == 1, TARGET.Big =?= True, TARGET.Big =!= True)",
    "SlotID > 1 ? Level > 1 : false",
]
WISHES = [
    *[""] * 6,
    'requirements = Kind == "a"',
    'requirements = Kind == "b" && Level >= 2',
    "requirements = Level > 5 || HasGizmo",
    "requirements = TARGET.Levle == 1",
    "requirements = Memory > 1500",
    "requirements = KeyboardIdle > 300",
    "request_memory = 1500",
    "request_memory = 9000",
    "request_cpus = 2",
    "request_cpus = 5",
    '+Department = "physics"',
    "+Big = True",
    "concurrency_limits = db",
    "concurrency_limits = db:3",
    "priority = 5",
    "accounting_group = other",
]


def random_pool(simulate, chance):
    nodes = chance.randint(1, 3)
    lines = ["STARTD_ATTRS = Kind Level ParallelSchedulingGroup", "STARTD_SLOT_ATTRS = State"]
    lines += ["DB_LIMIT = 2", f"MAX_JOBS_RUNNING = {chance.choice([2, 100, 100])}"]
    lines += [DEDICATED] * (chance.random() < 0.9)
    for node in range(1, nodes + 1):
        cores, divided = chance.randint(1, 4), chance.random() < 0.4
        settings = {
            "NUM_CPUS": cores,
            "MEMORY": cores * chance.choice([1024, 2048]),
            "SLOT_TYPE_1": "100%" if divided else "cpus=1",
            "NUM_SLOTS_TYPE_1": 1 if divided else cores,
            "SLOT_TYPE_1_PARTITIONABLE": divided,
            "Kind": chance.choice(['"a"', '"b"']),
            "Level": chance.randint(1, 3),
            "ParallelSchedulingGroup": chance.choice(['"x"', '"y"']),
            "START": chance.choice(POLICIES),
        }
        lines += [f"node{node}.{knob} = {value}" for knob, value in settings.items()]
    profile = chance.choice(["fast", "htcondor-23", "condor-6.7", "condor-6.6"])
    return simulate("\n".join(lines), nodes=nodes, profile=profile)


def random_job(chance, seconds):
    extra = "\n".join(chance.sample(WISHES, 2))
    if chance.random() < 0.6:
        return job(seconds, extra, chance.choice([1, 1, 3]))
    extra += "\n+WantParallelSchedulingGroups = true" * (chance.random() < 0.2)
    return gang(chance.randint(1, 4), seconds, extra, chance.choice([1, 1, 1, 2]))


def try_out(simulate, seed):
    """Check one answer, and say which of its claims were put to the test."""
    chance = random.Random(seed)
    pool = random_pool(simulate, chance)
    for _ in range(chance.randint(0, 3)):
        pool.submit(random_job(chance, 1000))
        pool.advance(chance.choice([0.5, 7, 45]))
    name = pool.submit(random_job(chance, 10))[-1]
    pool.advance(chance.choice([0.1, 1.1, 3.1, 25.1]))
    answer = why(pool._backend.session, tuple(map(int, name.split("."))))
    asked, story = pool.time(), f"seed {seed}: {answer.text()}"
    if answer.starts_in is not None:
        pool.advance(answer.starts_in + 1)
        assert starts(pool, name)[:1] == [pytest.approx(asked + answer.starts_in, abs=1)], story
        return ["starts_in"]
    if not answer.never:
        return []
    pool.advance(1500)
    others = [each.id for each in pool.jobs() if each.id.split(".")[0] != name.split(".")[0]]
    pool.run(["mc_rm", "0", *others])
    pool.advance(1000)
    assert not starts(pool, name), story
    remedy = next((remedy for remedy in answer.remedies if remedy.edits), None)
    if remedy is None or any(f.never and not f.remedies[:1] for f in answer.findings[1:]):
        return ["never"]
    edits = remedy.edits.items()
    words = [word for key, value in edits for word in (key, unparse(value, old=True))]
    assert pool.run(["mc_qedit", name, *words]).status == 0, story
    after = why(pool._backend.session, tuple(map(int, name.split("."))))
    if after.cause in ("concurrency-limit", "first-proc-missing"):
        assert after.cause in [finding.cause for finding in answer.findings], story
        return ["never"]
    pool.advance(2500)
    if not starts(pool, name) and "which may change" in remedy.text:
        # The advice warned that the policy reads the clock or another slot.
        last = why(pool._backend.session, tuple(map(int, name.split("."))))
        assert (last.cause, last.never) == ("slot-policy", False), f"{story}\n{last.text()}"
        return ["never", "caveat"]
    assert starts(pool, name), f"{story}\n{after.text()}"
    return ["never", "remedy"]


def test_never_never_starts_and_times_and_remedies_hold(simulate):
    tested = Counter(claim for seed in SEEDS for claim in try_out(simulate, seed))
    assert tested["caveat"] < tested["remedy"] / 2, tested
    assert min(tested[claim] for claim in ("never", "starts_in", "remedy")) >= 5, tested
