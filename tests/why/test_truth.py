"""On random pools and jobs, in virtual time, what mc_why says comes true."""

import json
import math
import random
from collections import Counter

import pytest
from helpers import DEDICATED, gang, job, starts

from minicondor.classad import unparse
from minicondor.errors import UserError
from minicondor.why.own_pool import why

# The later seeds have rare pools: a job behind one that is over a limit, and gangs that wait for a
# slot's policy as well as for other jobs, and matches that a dynamic slot undoes.
SEEDS = [*range(60), 142, 563, 927, 503, 1588, 1984, 2365, 2945, 3366, 5008, 5111, 5141, 6076]
SEEDS += [7397]  # A job that was just evicted still counts against its own limit.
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
    "requirements = Memory < 1500",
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
    "periodic_hold = JobStatus == 1 && time() - QDate > 40",
    "accounting_group = other",
]


TRANSFORMS = [
    "DEFAULT Big = True",
    "SET RequestMemory 1500",
    "REQUIREMENTS RequestMemory > 1024\nSET RequestMemory 512",
    'SET Requirements ($(MY.Requirements)) && TARGET.Kind == "a"',
    'REQUIREMENTS Department =!= undefined\nSET ConcurrencyLimits "db"',
]
SITE_RULES = [
    *[""] * 3,
    "NEGOTIATOR.DB_LIMIT = 5",
    "NEGOTIATOR.DB_LIMIT = 0",
    "SCHEDD.DB_LIMIT = 0\nTOOL.MAX_JOBS_RUNNING = 0",
    "SCHEDD.MAX_JOBS_RUNNING = 1",
    "NEGOTIATOR.NEGOTIATOR_INTERVAL = 17",
    "SCHEDD.DEDICATED_SCHEDULER_USE_FIFO = false",
    "NEGOTIATOR.PREEMPTION_REQUIREMENTS = True",
    "PREEMPTION_REQUIREMENTS = True\nMAXJOBRETIREMENTTIME = 200",
    "RANK = TARGET.JobPrio",
    "RANK = TARGET.Big =?= True\nNEGOTIATOR.NEGOTIATOR_CONSIDER_PREEMPTION = false",
    "SUBMIT_REQUIREMENT_NAMES = Few\nSUBMIT_REQUIREMENT_Few = RequestCpus < 5",
    *(f"JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T @=end\n{text}\n@end" for text in TRANSFORMS),
]
IN_GROUP = 'GROUP_NAMES = lab\nSUBMIT_ATTRS = AccountingGroup\nAccountingGroup = "lab.user"\n'
SHARING_RULES = [
    IN_GROUP + "GROUP_QUOTA_lab = 2",
    IN_GROUP + "GROUP_QUOTA_DYNAMIC_lab = 0.3",
    IN_GROUP + "GROUP_QUOTA_DYNAMIC_lab = 0.3\nGROUP_ACCEPT_SURPLUS = true",
    IN_GROUP + "GROUP_QUOTA_lab = 1\nGROUP_AUTOREGROUP = true",
    "GROUP_NAMES = other\nGROUP_QUOTA_DYNAMIC_other = 1",
    "ALLOW_PSLOT_PREEMPTION = true\nRANK = TARGET.RequestCpus",
    "NEGOTIATOR_SLOT_CONSTRAINT = SlotID == 1",
]
SHARING_SEEDS = [*range(10_000, 10_028), 10_151]
# What these name passes with no job ending, so no bound on the start is checked.
PASSING = "waiting-for-cycle", "slot-policy", "job-requirements", "conflicting-requirements"
FREEING = 4, 5, 9, 12
"""The codes of the events by which a job gives way: evicted, terminated, aborted and held."""
QUIET = 400
"""Longer than any profile's wait for a cycle."""


def random_pool(simulate, chance, rule):
    nodes = chance.randint(1, 3)
    lines = ["STARTD_ATTRS = Kind Level ParallelSchedulingGroup", "STARTD_SLOT_ATTRS = State"]
    lines += ["DB_LIMIT = 2", f"MAX_JOBS_RUNNING = {chance.choice([2, 100, 100])}"]
    lines += [DEDICATED] * (chance.random() < 0.9)
    lines += [*chance.sample(SITE_RULES, 2), rule]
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


def ask(pool, name):
    return why(pool._backend.session, tuple(map(int, name.split("."))))


def submit(pool, text):
    """The id of the last job, or None if the schedd refuses the file."""
    try:
        return pool.submit(text)[-1]
    except UserError:
        return None


def remove_others(pool, name):
    others = [each.id for each in pool.jobs() if each.id.split(".")[0] != name.split(".")[0]]
    pool.run(["mc_rm", "0", *others])


class Question:
    """An answer, and what has happened since it was given."""

    def __init__(self, pool, name, seed):
        self.pool, self.name, self.answer = pool, name, ask(pool, name)
        self.story = f"seed {seed}: {self.answer.text()}"
        self.time = pool.time()
        self._earlier = {each.id: len(pool.events(each.id)) for each in pool.jobs()}

    def _first(self, codes, names):
        new = (e for name in names for e in self.pool.events(name)[self._earlier.get(name, 0) :])
        return min((event.time for event in new if event.code in codes), default=math.inf)

    def first_start(self):
        return self._first([1], [self.name])

    def has_started(self):
        return self.first_start() < math.inf

    def first_change(self):
        return self._first(FREEING, self._earlier)


def evicted_one(pool, chance):
    """Sometimes evict a job that runs, and then sometimes have it asked about."""
    running = [each.id for each in pool.jobs() if each.status == "running"]
    if not running or chance.random() < 0.6:
        return None
    pool.advance(chance.choice([0, 30, 330]))
    name = chance.choice(running)
    pool.run(["mc_vacate_job", name])
    pool.advance(chance.choice([0.1, 2, 20]))
    return name if chance.random() < 0.7 else None


def try_out(simulate, folder, seed, rule=""):
    """Check one answer, and say which of its claims were put to the test."""
    chance = random.Random(seed)
    pool = random_pool(simulate, chance, rule)
    for _ in range(chance.randint(0, 3)):
        submit(pool, random_job(chance, 1000))
        pool.advance(chance.choice([0.5, 7, 45]))
    text = random_job(chance, 10)
    (folder / "job.sub").write_text(text)
    tried = json.loads(pool.run("mc_why --json --submit job.sub").stdout)
    name = submit(pool, text)
    assert (name is None) == (tried["cause"] == "submit-refused"), f"seed {seed}: {tried}"
    if name is None:
        return ["refused"]
    pool.advance(chance.choice([0.1, 1.1, 3.1, 25.1]))
    question = Question(pool, evicted_one(pool, random.Random(-seed)) or name, seed)
    answer = question.answer
    check = check_never if answer.never else check_not_yet
    tested = (check if answer.starts_in is None else check_time)(pool, question)
    if tried["never"] and "remedy" not in tested and "caveat" not in tested:
        doomed = f"{name.split('.')[0]}.{tried['job'].split('.')[1]}"
        assert not starts(pool, doomed), f"seed {seed}: {tried}"
        tested.append("tried")
    return tested


def check_time(pool, question):
    """The time holds unless another job ends first."""
    due = question.time + question.answer.starts_in
    pool.advance(question.answer.starts_in + 1)
    if question.first_change() < due - 1:
        return []
    assert question.first_start() == pytest.approx(due, abs=1), question.story
    return ["starts_in"]


def check_not_yet(pool, question):
    """A job that waits for others does not start while they all run, and does when they go."""
    name, answer, story = question.name, question.answer, question.story
    if answer.cause in ("running", "finished", "held"):
        return []
    if not (any(finding.cause in PASSING for finding in answer.findings) or "leaves room" in story):
        pool.advance(QUIET)
        assert question.first_start() >= question.first_change(), story
    remove_others(pool, name)
    pool.advance(2500)
    if question.has_started() or pool.job(name).status == "held":
        return ["not yet"]
    # A policy that reads the clock may have turned for good, or another job's claim was its hope.
    last = ask(pool, name)
    needed_others = "It can start only" in story or any("_" in slot for slot in answer.slots_now)
    is_passing = last.cause in PASSING[1:] and not last.never
    assert is_passing or needed_others, f"{story}\n{last.text()}"
    return []


def check_never(pool, question):
    name, answer, story = question.name, question.answer, question.story
    pool.advance(1500)
    remove_others(pool, name)
    pool.advance(1000)
    assert not question.has_started(), story
    remedy = next((remedy for remedy in answer.remedies if remedy.edits), None)
    if remedy is None or any(f.never and not f.remedies[:1] for f in answer.findings[1:]):
        return ["never"]
    if pool.job(name).status == "held":
        return ["never"]
    edits = remedy.edits.items()
    words = [word for key, value in edits for word in (key, unparse(value, old=True))]
    assert pool.run(["mc_qedit", name, *words]).status == 0, story
    after = ask(pool, name)
    if after.cause in ("concurrency-limit", "group-quota", "first-proc-missing"):
        assert after.cause in [finding.cause for finding in answer.findings], story
        return ["never"]
    pool.advance(2500)
    if not question.has_started() and "which may change" in remedy.text:
        # The advice warned that the policy reads the clock or another slot.
        last = ask(pool, name)
        assert (last.cause, last.never) == ("slot-policy", False), f"{story}\n{last.text()}"
        return ["never", "caveat"]
    assert question.has_started(), f"{story}\n{after.text()}"
    return ["never", "remedy"]


def test_what_mc_why_says_comes_true(simulate, tmp_path):
    tested = Counter(claim for seed in SEEDS for claim in try_out(simulate, tmp_path, seed))
    assert tested["caveat"] < tested["remedy"] / 2, tested
    claims = "never", "starts_in", "remedy", "not yet", "tried"
    assert min(tested[claim] for claim in claims) >= 5, tested


def test_it_comes_true_under_quotas_and_the_like(simulate, tmp_path):
    tested = set()
    for seed in SHARING_SEEDS:
        tested.update(try_out(simulate, tmp_path, seed, SHARING_RULES[seed % len(SHARING_RULES)]))
    assert tested >= {"never", "starts_in", "remedy", "not yet"}
