"""Saved listings, and a pool reached through the condor_* commands."""

import json
import shutil

import pytest
from helpers import DEDICATED, eventually, gang, job, static

OLD_JOB = """

-- Submitter: head.lab : <10.0.0.1:32959> : head.lab
MyType = "Job"
ClusterId = 19
ProcId = 0
Owner = "ann"
User = "ann@lab"
JobUniverse = 11
JobStatus = 1
EnteredCurrentStatus = 1138293000
MinHosts = 1
MaxHosts = 1
Iwd = "C:\\condor\\"
NiceUser = FALSE
Rank = 0.000000
ImageSize = 21
DiskUsage = 21
Scheduler = "DedicatedScheduler@head.lab"
Requirements = (Arch == "INTEL") && (Disk >= DiskUsage) && ((Memory * 1024) >= ImageSize)
ServerTime = 1138293351
"""
OLD_SLOT = """MyType = "Machine"
Name = "vm1@a.lab"
Arch = "INTEL"
Memory = 512
Disk = 100000
DedicatedScheduler = "DedicatedScheduler@head.lab"
Rank = Scheduler =?= "DedicatedScheduler@head.lab"
State = "Unclaimed"
Activity = "Idle"
EnteredCurrentState = 1138292000
Start = TRUE
Requirements = START
"""
SERIAL = OLD_JOB.replace("JobUniverse = 11", "JobUniverse = 5")
UNSEEN_GANG = OLD_JOB.replace('Scheduler = "DedicatedScheduler@head.lab"\n', "")
DEFERRED = """DeferralTime = 1138296951
DeferralPrepTime = 300
ScheddInterval = 300
DeferralWindow = 0
Requirements = (Arch == "INTEL") && ((time() + ScheddInterval >= DeferralTime - DeferralPrepTime) \
&& (time() < DeferralTime + DeferralWindow))
"""
DRAINING = OLD_SLOT.replace("Unclaimed", "Drained").replace(
    "Start = TRUE\nRequirements = START",
    'Requirements = false\nDraining = true\nDrainReason = "new disks"',
)
LISTINGS = "--jobs", "q.txt", "--slots", "s.txt"


@pytest.fixture
def saved(simulate, tmp_path):
    """Saves two listings, beside a pool that has nothing to do with them."""
    pool = simulate()

    def save(jobs, slots):
        (tmp_path / "q.txt").write_bytes(jobs.encode())
        (tmp_path / "s.txt").write_bytes(slots.encode())
        return pool

    return save


def test_listings_from_2006(saved, ask):
    answer = ask(saved(OLD_JOB, OLD_SLOT), *LISTINGS)
    assert (answer["job"], answer["cause"]) == ("19.0", "waiting-for-cycle")
    assert (answer["slots_now"], answer["starts_in"]) == (["vm1@a.lab"], None)
    assert "idle for 5m51s" in answer["text"]
    assert "Not seen in these listings" in answer["text"]


@pytest.mark.parametrize(
    "form",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \t\n").rstrip(),
        lambda text: f"-- Schedd: head.lab : <10.0.0.1:9618?... @ 01/26/06\n\n{text}\n\n\n",
        lambda text: f"{text}\n{text}",
        lambda text: f'MyType = "Scheduler"\nName = "head"\n\n{text}',
    ],
)
def test_every_form_of_a_listing_gives_the_same_answer(saved, ask, form):
    clean = ask(saved(OLD_JOB, OLD_SLOT), *LISTINGS)
    assert ask(saved(form(OLD_JOB), form(OLD_SLOT)), *LISTINGS) == clean


@pytest.mark.parametrize(
    ("jobs", "slots", "cause", "phrase"),
    [
        (OLD_JOB, OLD_SLOT.replace("TRUE", "CurrentTime - EnteredCurrentState > 2000"),
         "slot-policy", "EnteredCurrentState is 1138292000"),
        (OLD_JOB, OLD_SLOT.replace("INTEL", "SUN4u"), "job-requirements", "which submit added"),
        (OLD_JOB.replace("= 11\n", "= 8\n").replace("ProcId = 0", "ProcId = 1"), OLD_SLOT,
         "first-proc-missing", "do not show that this pool does"),
        (OLD_JOB.replace("= 11\n", "= 12\n"), OLD_SLOT, "needs-no-slot", "local universe"),
        (SERIAL + 'LastRejMatchReason = "concurrency limit db reached "', OLD_SLOT,
         "concurrency-limit", "limit db"),
        (SERIAL + DEFERRED, OLD_SLOT, "job-requirements", "deferral_time is 1h away"),
        (SERIAL + 'LastRejMatchReason = "group quota exceeded "', OLD_SLOT,
         "group-quota", "its group had reached its quota"),
        (SERIAL, OLD_SLOT.replace("= START", "= FALSE").replace("Unclaimed", "Drained"),
         "pool-busy", "1 slot is Drained"),
        (UNSEEN_GANG, OLD_SLOT, "waiting-for-cycle", "has the 1 slot that it needs"),
        (UNSEEN_GANG + 'GlobalJobId = "head.lab#19.0#1"', OLD_SLOT, "waiting-for-cycle", "1 slot"),
        (UNSEEN_GANG + 'GlobalJobId = "ap2.lab#19.0#1"', OLD_SLOT, "dedicated-scheduler-mismatch",
         "this job's scheduler is DedicatedScheduler@ap2.lab"),
        (SERIAL, DRAINING, "slots-draining", "cannot start yet, as far as these listings show: "
         "1 slot that could run it is being drained (new disks)"),
    ],
)  # fmt: skip
def test_what_a_listing_shows(saved, ask, jobs, slots, cause, phrase):
    answer = ask(saved(jobs, slots), *LISTINGS)
    assert answer["cause"] == cause
    assert phrase in answer["text"]


@pytest.mark.parametrize("form", ["-long", "-json"])
def test_a_pools_own_listings_give_its_own_answers(play, saved, ask, form):
    steps = job(900), gang(4), job(), job(extra="requirements = Memroy > 1"), gang(5)
    pool, _ = play(static(4) + DEDICATED, *steps)
    other = saved(pool.run(f"mc_q {form}").stdout, pool.run(f"mc_status {form}").stdout)
    for name in "1.0", "2.0", "3.0", "4.0", "5.0":
        summary = ask(other, *LISTINGS, name)["summary"]
        hedge = ", as far as these listings show"
        assert (hedge in summary) == (name != "1.0")
        assert summary.replace(hedge, "") == ask(pool, name)["summary"]


def test_a_submit_file_is_tried_against_saved_slots(saved, ask, tmp_path):
    (tmp_path / "job.sub").write_text(job(extra="request_memory = 1G"))
    slots = OLD_SLOT + 'OpSys = "LINUX"\nHasFileTransfer = TRUE\n'
    answer = ask(saved("", slots), "--submit", "job.sub", "--slots", "s.txt")
    assert answer["causes"] == ["request-too-large"]


@pytest.mark.parametrize(
    ("jobs", "slots", "message"),
    [
        ("", OLD_SLOT, "q.txt is empty"),
        (" ID   OWNER   SUBMITTED\n", OLD_SLOT, "q.txt, line 1: expected Name = value"),
        (OLD_JOB, OLD_SLOT + "Rank = (1 +\n", "s.txt, line 13: in Rank"),
        (OLD_SLOT, OLD_JOB, "q.txt, line 1: this is a Machine ad"),
        (OLD_JOB.replace("Requirements", "R"), OLD_SLOT, "line 4: this ad has no Requirements"),
        (OLD_JOB, '[\n{"Name":\n}]', "s.txt, line 3: this is not valid JSON"),
        (OLD_JOB.replace("= 19", '= "19"'), OLD_SLOT, "line 4: ClusterId must be a whole number"),
        (OLD_JOB, "\0".join(OLD_SLOT), "s.txt holds NUL bytes"),
    ],
)  # fmt: skip
def test_a_malformed_listing_is_refused_with_its_place(saved, jobs, slots, message):
    done = saved(jobs, slots).run(["mc_why", *LISTINGS])
    assert done.status == 1
    assert message in done.stderr


def test_htcondor_is_asked_through_its_commands(start_live):
    """The pool's condor_* names stand in for the real commands."""
    pool = start_live(static(2) + DEDICATED + "DB_LIMIT = 1")
    pool.submit(job(extra="concurrency_limits = db", count=2))
    pool.submit(gang(1, universe="mpi", extra="hold = true"))
    pool.wait("1.0", "running")

    def answer(name):
        done = pool.run(["mc_why", "--htcondor", "--json", name])
        assert done.status == 0, done.stderr
        return json.loads(done.stdout)

    eventually(lambda: answer("1.1")["cause"] == "concurrency-limit")
    assert answer("1.1")["details"][-1].startswith("Not seen: ")
    assert answer("2.0")["causes"] == ["held", "unsupported-universe"]


def test_htcondor_needs_its_commands(start_live, tmp_path):
    done = start_live().run(["env", f"PATH={tmp_path}", shutil.which("mc_why"), "--htcondor"])
    assert done.status == 1
    assert "needs HTCondor's commands on the PATH" in done.stderr


def test_a_quota_shows_in_listings_by_the_refusal_of_a_proc_that_runs(play, ask, tmp_path):
    config = static(4) + "GROUP_NAMES = lab\nGROUP_QUOTA_lab = 2"
    pool, name = play(config, 10, job(999, "accounting_group = lab", 3))
    (tmp_path / "q.txt").write_text(pool.run("mc_q -long").stdout)
    (tmp_path / "s.txt").write_text(pool.run("mc_status -long").stdout)
    assert ask(pool, *LISTINGS, name)["cause"] == "group-quota"
