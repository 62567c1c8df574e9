"""Every cause, on a pool built to have it."""

import re
from pathlib import Path

import pytest
from helpers import DEDICATED, gang, job, starts, static

from minicondor.scheduling.causes import Cause

TOLD = set(Cause) - {Cause.NO_MATCH}
FOUR = static(4)
GANGS = FOUR + DEDICATED
CARVED = "NUM_CPUS = 4\nMEMORY = 4096\n"
TWO_KINDS = "STARTD_ATTRS = $(STARTD_ATTRS) {0}\n{0} = ifThenElse(SlotID <= 2, {1}, {2})\n".format
GPUS = (
    CARVED
    + """
MACHINE_RESOURCE_GPUs = a b
STARTD_ATTRS = $(STARTD_ATTRS) GPUs_a GPUs_b
GPUs_a = [Capability = 7.5]
GPUs_b = [Capability = 6.1]
"""
)
TAPES = CARVED + "MACHINE_RESOURCE_Tapes = 1"
JEALOUS = GANGS + 'STARTD_SLOT_ATTRS = State\nSTART = SlotID == 1 || Slot1_State =!= "Claimed"\n'
AS_HTCONDOR = "NEGOTIATOR_FILLS_POOL = false\nNEGOTIATOR_CYCLE_DELAY = 50\n"
FACTORS = ("ann", 1000), ("bob", 2000), ("cy", 6000)
DRAIN = "mc_drain -reason 'new disks' pool.example.org"
ENDLESS = '+RequestMemory = real("INF")'
NEVER, NOT_YET = True, False


def long(extra="", count=1):
    return job(9000, extra, count)


def big(nodes, extra="", count=1):
    return gang(nodes, 9000, extra, count)


# The cause, whether it is for good, the pool, the steps, and what the answer says.
CASES = [
    ("running", NOT_YET, FOUR, [long()], ["is running on slot1@"]),
    ("finished", NOT_YET, FOUR, [job(1)], ["has completed"]),
    ("held", NOT_YET, FOUR, [long("hold = true")], ["is held: submitted on hold"]),
    ("held", NEVER, FOUR, [long("hold = true\nrequest_cpus = 2")], ["Also, it asks for 2 CPUs"]),
    ("slot-policy", NOT_YET, FOUR + "START = !(SubmitterUserPrio > 100)", [long()],
     ["SubmitterUserPrio"]),
    ("concurrency-limit", NOT_YET, FOUR + "DB_LIMIT = 0",
     [long('concurrency_limits_expr = ifThenElse(TARGET.Cpus > 0, "db", "")')],
     ["cannot start yet: the concurrency limit db"]),
    ("concurrency-limit", NOT_YET, FOUR + "DB_LIMIT = 1\nNEGOTIATOR_CYCLE_DELAY = 50",
     [long("concurrency_limits = db", 2)], ["serves other jobs first, and then the concurrency"]),
    ("pool-busy", NOT_YET, FOUR + "NEGOTIATOR_CYCLE_DELAY = 50",
     [long("requirements = SlotID > 1", 2), long("requirements = SlotID == 1", 2)],
     ["jobs that are ahead of it: 2.0."]),
    ("job-requirements", NEVER, FOUR, [long("universe = scheduler\nrequest_cpus = 2")],
     ["offers each such job 1 CPU", "RequestCpus is 2"]),
    ("schedd-policy", NOT_YET, FOUR + "START_LOCAL_UNIVERSE = TotalLocalJobsRunning < 1",
     [long("universe = local")] * 2, ["1 local-universe job running", "START_LOCAL_UNIVERSE is"]),
    ("schedd-policy", NEVER, FOUR + "MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER = 0",
     [long("universe = scheduler")], ["MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER is 0"]),
    ("no-slots", NOT_YET, FOUR, ["mc_off -daemon startd", long()], ["no startd"]),
    ("no-negotiator", NOT_YET, FOUR, ["mc_off -daemon negotiator", long()], ["no negotiator"]),
    ("no-negotiator", NOT_YET, GANGS, ["mc_off -daemon negotiator", big(2)], ["no negotiator"]),
    ("job-requirements", NEVER, FOUR, [long('requirements = OpSys == "WINDOWS"')],
     ['your clause OpSys == "WINDOWS": OpSys is "LINUX"']),
    ("job-requirements", NEVER, FOUR, [long("requirements = TARGET.Memroy > 1")],
     ["no Memroy (but there is Memory)"]),
    ("job-requirements", NEVER, FOUR, [long("requirements = OpSys == LINUX")], ["double quotes"]),
    ("job-requirements", NEVER, FOUR, [long("requirements = HasA && HasB")],
     ["HasA is undefined", "Also, no slot satisfies your clause HasB"]),
    ("job-requirements", NEVER, FOUR, [long('+Need = eval("Memory > 5000")\nrequirements = Need')],
     ["comes down to Memory > 5000, by way of Need and eval()", "Memory is 1024"]),
    ("job-requirements", NEVER, FOUR + "APPEND_REQUIREMENTS = HasSite", [long()],
     ["HasSite, which submit added"]),
    ("job-requirements", NEVER, FOUR + "STARTD.FILESYSTEM_DOMAIN = far",
     [long("should_transfer_files = NO")],
     ["which submit added", 'FileSystemDomain is "far" and the job\'s FileSystemDomain is']),
    ("job-requirements", NEVER, CARVED + DEDICATED, [big(1, "requirements = Memory > 2000")],
     ["in the dynamic slot made for the job, Memory is 128"]),
    ("slot-policy", NOT_YET, CARVED + "START = Memory > 2000",
     [long("request_memory = 4096"), long()], ["inheriting"]),
    ("job-requirements", NOT_YET, FOUR, [long("requirements = KeyboardIdle > 500")],
     ["KeyboardIdle is 3"]),
    ("job-requirements", NEVER, CARVED + "MACHINE_RESOURCE_GPUs = 2",
     [long("request_gpus = 1\nrequire_gpus = Capability > 8")], ["1 GPU with Capability > 8"]),
    ("job-requirements", NEVER, GPUS, [long("request_gpus = 1\nrequire_gpus = Capability > 8")],
     ["Capability is 7.5 or 6.1"]),
    ("job-requirements", NEVER, FOUR, [long('requirements = OpSys =?= "Linux"')], ["the case of"]),
    ("job-requirements", NEVER, FOUR, [long('requirements = Memory > "9"')], ["text in quotes"]),
    ("request-too-large", NEVER, TAPES, [long("request_tpaes = 1")], ["but there is Tapes"]),
    ("slot-policy", NEVER, FOUR + "START = time() + TARGET.Span < 1000", [long("+Span = 9")], []),
    ("slot-policy", NEVER, FOUR + "START = 1000 - CurrentTime > 0", [long()], []),
    ("slot-policy", NOT_YET, FOUR + "START = time() - TARGET.QDate > 600", [long()], ["for now"]),
    ("slot-policy", NOT_YET, FOUR + "START = time() % 86400 > 80000", [long()], ["for now"]),
    ("slot-policy", NOT_YET, JEALOUS + "NEGOTIATOR_CYCLE_DELAY = 50", [big(2)],
     ["shut each other out", 'slot2@pool.example.org refuses it: Slot1_State is "Claimed"']),
    ("conflicting-requirements", NEVER, FOUR + TWO_KINDS("Disks", '"ssd"', '"hdd"'),
     [long('requirements = SlotID != 2 && SlotID > 2 && Cpus > 0 && Disks == "ssd"')],
     ['no slot satisfies SlotID > 2 and Disks == "ssd" together']),
    ("request-too-large", NEVER, CARVED, [long("request_memory = 5G\nrequest_cpus = 6")],
     ["5120 MB of memory, and the largest slot has 4096", "Also, it asks for 6 CPUs"]),
    ("request-too-large", NEVER, CARVED, [long("request_gpus = 1")], ["no slot has any"]),
    ("request-too-large", NEVER, GANGS, [big(2, "request_memory = 2G")], ["largest dedicated"]),
    ("slot-policy", NEVER, FOUR + "START = False", [long()], ["refuse it: START is false."]),
    ("slot-policy", NOT_YET, FOUR + "START = KeyboardIdle > 15 * 60", [long()],
     ["KeyboardIdle is 3, and START needs KeyboardIdle > 15 * 60 (that is, 900)"]),
    ("slot-policy", NEVER, FOUR + 'START = TARGET.Project =?= "ice"', [long('+Projct = "ice"')],
     ["the job has no Project (but there is Projct)", 'needs TARGET.Project =?= "ice"']),
    ("slot-policy", NOT_YET, FOUR + 'START = State != "Claimed"', [long()], ["once it is claimed"]),
    ("slot-policy", NEVER, GANGS + "START = SlotID <= 2", [big(3)],
     ["there is room for 2", "SlotID is 3 or 4"]),
    ("slot-policy", NOT_YET, CARVED + "START = KeyboardIdle > 900",
     [long("requirements = Cpus > 1")], []),
    ("slot-policy", NEVER, FOUR + "START = TARGET.RequestGPUs > 0", [long()],
     ["the job has no RequestGPUs, and START"]),
    ("gang-too-large", NEVER, GANGS + "START = KeyboardIdle > 900",
     [big(3, "requirements = SlotID > 2")], ["room for 2", "Also, the 2 dedicated slots"]),
    ("gang-too-large", NEVER, CARVED + DEDICATED + "START = KeyboardIdle > 900",
     [big(3, "request_cpus = 2")], ["each with 2 CPUs, and there is room for 2"]),
    ("waiting-for-cycle", NOT_YET,
     FOUR + "NEGOTIATOR_CYCLE_DELAY = 50\nSTART = time() < TARGET.QDate + 9", [long()],
     ["By then a slot may refuse it"]),
    ("no-dedicated-slots", NEVER, FOUR, [big(2)], ["advertises DedicatedScheduler"]),
    ("dedicated-scheduler-mismatch", NEVER, GANGS + 'DedicatedScheduler = "DedicatedScheduler@x"',
     [big(2)], ["serve DedicatedScheduler@x,", "DedicatedScheduler@pool.example.org"]),
    ("gang-too-large", NEVER, GANGS, [big(5)], ["5 nodes at once", "only 4 dedicated slots"]),
    ("gang-too-large", NEVER, GANGS, [big(3, count=2)], ["6 nodes", "machine_count of 3 and 3"]),
    ("gang-too-large", NEVER, CARVED + DEDICATED, [big(3, "request_cpus = 2")],
     ["3 nodes at once, each with 2 CPUs, and there is room for 2"]),
    ("scheduling-group-too-small", NEVER,
     GANGS + TWO_KINDS("ParallelSchedulingGroup", '"a"', '"b"'),
     [big(3, "+WantParallelSchedulingGroups = true")], ["room for 2", '"b" has 2 slots']),
    ("first-proc-missing", NEVER, GANGS + "DEDICATED_SCHEDULER_FIRST_PROC_ONLY = true",
     [gang(4, 1, count=2, universe="mpi")], ["1.0 is not in the queue"]),
    ("max-jobs-running", NOT_YET, FOUR + "MAX_JOBS_RUNNING = 2", [long(count=3)],
     ["running 2 jobs, and MAX_JOBS_RUNNING is 2"]),
    ("concurrency-limit", NOT_YET, FOUR + "DB_LIMIT = 3", [long("concurrency_limits = db:2", 2)],
     ["db allows 3, with 2 in use, and it needs 2 more", "in use by 1.0", "DB_LIMIT"]),
    ("concurrency-limit", NOT_YET, FOUR + "DB_LIMIT = 4", [long("concurrency_limits = db", 5)],
     ["Also, all 4 slots that could run it are busy"]),
    ("concurrency-limit", NEVER, GANGS + "DB_LIMIT = 2", [big(3, "concurrency_limits = db")],
     ["needs 3 in all"]),
    ("concurrency-limit", NOT_YET, GANGS + "DB_LIMIT = 2",
     [big(1), big(3, "concurrency_limits = db")], ["only on claims that are made for"]),
    ("submitter-ceiling", NOT_YET, FOUR,
     [long(), "mc_userprio -setceiling user@pool.example.org 1", long()], ["a ceiling of 1"]),
    ("gang-behind-queue-head", NOT_YET, GANGS, [big(2), big(4), big(1)],
     ["job 2.0 is ahead of it", "DEDICATED_SCHEDULER_USE_FIFO"]),
    ("gang-accumulating", NOT_YET, GANGS, [long(), big(4)], ["claims on 3 of the 4 slots"]),
    ("slots-reserved-for-gang", NOT_YET, GANGS, [long(), big(4), long()], ["parallel job 2.0"]),
    ("slots-reserved-for-gang", NOT_YET, GANGS + "UNUSED_CLAIM_TIMEOUT = 600", [gang(4, 1), long()],
     ["600 s (UNUSED_CLAIM_TIMEOUT)", "lets one go in 9m55s"]),
    ("pool-busy", NOT_YET, FOUR, [long(count=10)], ["(you) holds 4 slots", "5 of your idle jobs"]),
    ("pool-busy", NOT_YET, FOUR, [long("accounting_group = a", 4), long()],
     ["a.user@pool.example.org holds 4 slots", "PREEMPTION_REQUIREMENTS"]),
    ("pool-busy", NOT_YET, CARVED, [long("request_memory = 3072"), long("request_memory = 2048")],
     ["2048 MB of memory", "more than 1024 free"]),
    ("pool-busy", NOT_YET, CARVED + DEDICATED,
     [big(1, "request_cpus = 3"), big(2, "request_cpus = 2")], ["running 1.0"]),
    ("pool-busy", NOT_YET, GANGS, [big(3), big(2)], ["3 dedicated slots", "running 1.0"]),
    ("pool-busy", NOT_YET, FOUR + "NEGOTIATOR_CYCLE_DELAY = 50", [long(count=4), long()],
     ["jobs that are ahead of it: 1.0, 1.1, 1.2 and 1.3"]),
    ("group-quota", NOT_YET, FOUR + "GROUP_NAMES = lab\nGROUP_QUOTA_lab = 2",
     [long("accounting_group = lab", 3)], ["lab holds slots of weight 2", "GROUP_QUOTA_lab is 2"]),
    ("group-quota", NEVER, FOUR + "GROUP_NAMES = lab\nGROUP_QUOTA_DYNAMIC_lab = 0.2",
     [long("accounting_group = lab")], ["has a quota of 0.8", "rounded down"]),
    ("job-requirements", NEVER, FOUR + "NEGOTIATOR_SLOT_CONSTRAINT = SlotID > 1",
     [long("requirements = SlotID == 1")], ["NEGOTIATOR_SLOT_CONSTRAINT hides 1 slot"]),
    ("job-requirements", NOT_YET, FOUR + 'NEGOTIATOR_SLOT_CONSTRAINT = State == "Unclaimed"',
     [long("requirements = SlotID == 1")] * 2, ["NEGOTIATOR_SLOT_CONSTRAINT hides 1 slot"]),
    ("no-slots", NOT_YET, CARVED + "NEGOTIATOR_SLOT_CONSTRAINT = PartitionableSlot && Cpus > 0",
     [long("request_cpus = 4")] * 2, ["hides every slot"]),
    ("no-slots", NEVER, FOUR + "NEGOTIATOR_SLOT_CONSTRAINT = HasGpu", [long()],
     ["hides every slot"]),
    ("group-quota", NOT_YET,
     FOUR + "GROUP_NAMES = lab, lab.x\nGROUP_QUOTA_lab = 1\nGROUP_QUOTA_lab.x = 1\n"
     "GROUP_ACCEPT_SURPLUS_lab.x = true",
     [long("accounting_group = lab.x", 2)], ["lab.x is under one that is full: lab holds"]),
    ("submitter-ceiling", NEVER, FOUR, ["mc_userprio -setceiling user@pool.example.org 0", long()],
     ["a ceiling of 0"]),
    ("slots-draining", NOT_YET, CARVED, [DRAIN, long()], ["being drained (new disks)"]),
    ("slots-draining", NOT_YET, GANGS, [DRAIN, big(2)], ["4 slots that could run it are being"]),
    ("slots-draining", NOT_YET, CARVED + DEDICATED, [DRAIN, big(2)], ["drained (new disks)"]),
    ("job-requirements", NEVER, FOUR,
     [long("universe = local\n+MaxRuntime = 1\nrequirements = MaxRuntime > 5")], ["MaxRuntime"]),
    ("job-requirements", NOT_YET, FOUR,
     [long("universe = local\nrequirements = CurrentTime > QDate + 500")], ["CurrentTime"]),
    ("fair-share", NOT_YET, static(12) + AS_HTCONDOR,
     [*(f"mc_userprio -setfactor {user}@pool.example.org {factor}" for user, factor in FACTORS),
      *(long(f"accounting_group_user = {user}", 20) for user, _ in FACTORS)],
     ["will have had their share", "rounded down"]),
    ("waiting-for-cycle", NOT_YET, CARVED + AS_HTCONDOR,
     [long("accounting_group_user = ann"), long("accounting_group_user = bob")],
     ["matches a partitionable slot only once"]),
    ("waiting-for-cycle", NOT_YET, FOUR + "NEGOTIATOR_CYCLE_DELAY = 50", [long()],
     ["starts in 47s", "4 slots would take it"]),
]  # fmt: skip


@pytest.mark.parametrize(
    ("cause", "never", "description", "steps", "phrases"), CASES, ids=[case[0] for case in CASES]
)
def test_the_cause_is_named_with_its_evidence(play, ask, cause, never, description, steps, phrases):
    answer = ask(*play(description, *steps))
    assert (answer["cause"], answer["never"]) == (cause, never), answer["text"]
    assert [phrase for phrase in phrases if phrase not in answer["text"]] == [], answer["text"]
    assert not (never and any(remedy.startswith("Wait") for remedy in answer["remedies"]))


def test_every_cause_has_a_test():
    of_real_pools = {"needs-no-slot", "unsupported-universe"}  # In test_other_pools.py.
    to_come = {"deferred", "deferral-missed", "not-materialized"}  # In test_to_come.py.
    tested_apart = {"fragmented-slots", "submit-refused", "costly-matching"}
    assert {case[0] for case in CASES} | of_real_pools | to_come | tested_apart == TOLD


def test_the_manual_lists_every_cause():
    manual = (Path(__file__).parents[2] / "docs/why.md").read_text()
    table = manual.partition("| `cause` | the job |")[2].partition("\n\n")[0]
    first_cells = "".join(re.findall(r"(?m)^\|[^|]*", table))
    assert set(re.findall(r"`(.*?)`", first_cells)) == TOLD


@pytest.mark.parametrize("text", [long("request_cpus = 2"), big(1, "request_cpus = 2")])
def test_free_cores_are_scattered(play, ask, text):
    answer = ask(*play(CARVED + DEDICATED, long("request_cpus = 3", 2), text, nodes=2))
    assert answer["cause"] == "fragmented-slots"
    assert "2 CPUs in one slot" in answer["summary"]
    assert "at most 1 CPU in any" in answer["summary"]


def test_a_dropped_reschedule_is_told_and_the_advice_on_it_works(play, ask):
    pool, name = play(None, 100, big(1), 7, profile="condor-6.7")
    answer = ask(pool, name)
    assert (answer["cause"], answer["starts_in"]) == ("waiting-for-cycle", 292)
    assert "dropped its RESCHEDULE 8s ago" in answer["text"]
    assert "condor_reschedule in 20s" in answer["remedies"][0]
    pool.advance(20)
    pool.run("mc_reschedule")
    pool.advance(10)
    assert starts(pool, name) == [132]


def test_a_pass_that_a_count_has_set_brings_the_start_forward(play, ask):
    pool, name = play(None, 319, big(1), profile="condor-6.7")
    assert pool.time() + ask(pool, name)["starts_in"] == 621
    pool.advance(400)
    assert starts(pool, name) == [621]


def test_a_reschedule_is_not_suggested_where_it_would_not_help(play, ask):
    answer = ask(*play(FOUR + "NEGOTIATOR_CYCLE_DELAY = 60", long()))
    assert answer["remedies"] == ["Wait: condor_reschedule would bring the cycle no sooner."]


@pytest.mark.parametrize(
    ("description", "text", "remedy"),
    [
        (FOUR, long("request_memory = 5G"), "Set request_memory = 1024"),
        (FOUR, long("requirements = SlotID > 9"), "to SlotID >= 4"),
        (FOUR, long("requirements = HasA || SlotID > 9"), "to HasA || SlotID >= "),
        (FOUR, long("requirements = Memroy > 1"), "to Memory > 1"),
        (FOUR, long('requirements = Machine == "elsewhere"'), 'Drop Machine == "elsewhere"'),
        (FOUR, long("+Least = 9\n+Need = SlotID >= Least\nrequirements = Need"), "Set +Least = "),
        (
            CARVED + DEDICATED,
            big(1, "requirements = Memory > 2000"),
            "and set request_memory = 2001;",
        ),
        (FOUR + "START = TARGET.Hours < 4", long("+Hours = 9"), "Set +Hours = 3"),
        (GANGS, big(7), "Set machine_count = 4"),
        (FOUR, long('requirements = Memory > "9"'), "to Memory > 9;"),
        (FOUR, long("+Need = SlotID > 9\nrequirements = Need"), "Set +Need = SlotID >= "),
        (FOUR, long("+Need = Memroy > 9\nrequirements = Need"), "Set +Need = Memory > 9;"),
        (TAPES, long("request_tpaes = 1"), "Write request_tapes for request_tpaes;"),
        (GPUS, long("request_gpus = 1\nrequire_gpus = Capability > 8"), "Drop require_gpus;"),
        (
            FOUR + "START = KeyboardIdle < 90",
            long("request_cpus = 2"),
            "matches for now: that needs KeyboardIdle < 90, which may change.",
        ),
        (
            FOUR + "START = KeyboardIdle < 90 || SlotID == 4",
            long("request_cpus = 2"),
            "then matches.",
        ),
        (JEALOUS, big(7), 'fits for now: that needs Slot1_State =!= "Claimed", which may change.'),
    ],
)
def test_the_nearest_change_is_suggested(play, ask, description, text, remedy):
    assert remedy in ask(*play(description, text))["remedies"][0]


def test_a_gang_on_partitionable_slots_is_offered_smaller_nodes(play, ask):
    pool, name = play(CARVED + DEDICATED, big(3, "request_cpus = 3\nrequest_memory = 3G"), nodes=2)
    advice, command = ask(pool, name)["remedies"][1].split(" Or: ")
    assert advice == "Set request_cpus = 2 and request_memory = 2048; the job then fits."
    pool.run(command)
    pool.wait(name, "running")


def test_a_change_that_would_not_be_enough_is_not_suggested(play, ask):
    answer = ask(*play(FOUR + 'START = Owner == "bob"', long("request_memory = 5G")))
    assert answer["causes"] == ["request-too-large", "slot-policy"]
    assert not any("request_memory" in remedy for remedy in answer["remedies"])


def test_a_request_is_not_raised_past_what_the_slot_has(play, ask):
    answer = ask(*play(FOUR + "START = TARGET.RequestCpus >= 2", long()))
    assert answer["remedies"] == ["Ask whoever runs pool.example.org about its START policy."]


def test_like_slots_are_grouped(play):
    pool, name = play(static(50) + "START = Owner == Name", long(), nodes=10)
    text = pool.run(["mc_why", name]).stdout
    assert "all 500 slots refuse it" in text
    assert len(text) < 1000


def test_a_job_behind_costly_ones_is_told_so_and_starts(play, ask):
    costly = job(10, "requirements = " + " || ".join(["ProcId < 0"] * 20_000), 8)
    steps = "mc_off -daemon negotiator", costly, long(), "mc_on -daemon negotiator"
    pool, last = play(FOUR, *steps)
    answer = ask(pool, last)
    assert answer["cause"] == "costly-matching", answer["text"]
    pool.advance(120)
    assert ask(pool, last)["cause"] == "running"


def test_a_gang_behind_costly_ones_is_told_so_and_starts(play, ask):
    wish = "requirements = " + " || ".join([*["ProcId < 0"] * 20_000, "true"])
    pool, _ = play(static(8) + DEDICATED, "mc_off -daemon negotiator", gang(1, 10, wish, 6, "mpi"))
    [last] = pool.submit(gang(2, 1000))
    assert ask(pool, last)["cause"] == "costly-matching"
    pool.run("mc_on -daemon negotiator")
    pool.advance(20)
    assert ask(pool, last)["cause"] == "running"


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("", "for 2 s (DEDICATED_SCHEDULER_SPARE_CLAIM_TIMEOUT)"),
        ("UNUSED_CLAIM_TIMEOUT = 30", "for 30 s (UNUSED_CLAIM_TIMEOUT)"),
    ],
)
def test_the_knob_that_keeps_an_unused_claim_is_named(simulate, ask, setting, words):
    pool = simulate(f"{FOUR}{DEDICATED}\n{setting}")
    pool.wait(pool.submit(gang(4, 10))[0], "completed")
    answer = ask(pool, pool.submit(job())[0])
    assert answer["cause"] == "slots-reserved-for-gang"
    assert words in answer["text"]


def test_draining_is_told_once_beside_another_cause(play, ask):
    answer = ask(*play(static(1) + DEDICATED, "mc_drain node1", big(2), 100, long(), nodes=2))
    assert answer["causes"] == ["slots-reserved-for-gang", "slots-draining"]
    assert answer["text"].count("being drained") == 1


@pytest.mark.parametrize("text", [long(ENDLESS), big(2, ENDLESS)])
def test_an_endless_request_is_too_large(play, ask, text):
    answer = ask(*play(CARVED + DEDICATED, long(), text))
    assert (answer["cause"], answer["never"]) == ("request-too-large", True)
