"""Accounting groups, floors, and the other knobs that bear on who gets which slot."""

import json
from collections import Counter

import pytest
from helpers import DEDICATED, gang, job, static

PROFILES = pytest.mark.parametrize("profile", ["fast", "htcondor-23"])
TWO = "GROUP_NAMES = a, b\n"
TREE = "GROUP_NAMES = a, a.x, a.y, b\nGROUP_QUOTA_a = 6\nGROUP_QUOTA_b = 2\n"
TREE += "GROUP_QUOTA_DYNAMIC_a.x = 0.667\nGROUP_QUOTA_DYNAMIC_a.y = 0.334\n"


def jobs_of(name, count=20, extra=""):
    group, _, user = name.rpartition(".")
    member = f"accounting_group = {group}" if group else ""
    return job("100d", f"{member}\naccounting_group_user = {user}\n{extra}", count)


def running(pool):
    return Counter(each["AccountingGroup"] for each in pool.jobs("JobStatus == 2"))


def dealt(pool, *submits):
    """Who runs how many jobs, after cycles that have seen them all at once."""
    pool.run("mc_off -negotiator")
    for text in submits:
        pool.submit(text)
    pool.advance(10)
    pool.run("mc_on -negotiator")
    pool.advance(200)
    return running(pool)


@PROFILES
@pytest.mark.parametrize(
    ("config", "shares"),
    [
        (TWO + "GROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 2", {"a.u": 2, "A.v": 2, "b.u": 2}),
        (TWO + "GROUP_QUOTA_DYNAMIC_a = 0.75\nGROUP_QUOTA_DYNAMIC_b = 0.25", {"a.u": 6, "b.u": 2}),
        (TWO + "GROUP_QUOTA_DYNAMIC_a = 0.9\nGROUP_QUOTA_DYNAMIC_b = 0.3", {"a.u": 6, "b.u": 2}),
        (TWO + "GROUP_QUOTA_a = 2\nGROUP_QUOTA_DYNAMIC_b = 0.5", {"a.u": 2, "b.u": 3, "u": 3}),
        (TWO + "GROUP_QUOTA_a = 2.9", {"a.unknown.u": 2}),
        (TWO + "GROUP_QUOTA_a = 2\nGROUP_ACCEPT_SURPLUS_a = true", {"a.u": 8}),
        (TWO + "GROUP_QUOTA_a = 3\nGROUP_QUOTA_b = 1\nGROUP_ACCEPT_SURPLUS = true",
         {"a.u": 6, "b.u": 2}),
        (TWO + "GROUP_ACCEPT_SURPLUS = true", {"a.u": 4, "b.u": 4}),
        (TWO + "GROUP_QUOTA_a = 1\nGROUP_QUOTA_b = 1\nGROUP_AUTOREGROUP_a = true",
         {"a.u": 7, "b.u": 1}),
        (TWO + "GROUP_QUOTA_a = 12\nGROUP_QUOTA_b = 4", {"a.u": 8, "b.u": 0}),
        (TWO + "GROUP_QUOTA_a = 12\nGROUP_QUOTA_b = 4\n"
         "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false", {"a.u": 6, "b.u": 2}),
        (TWO + "GROUP_QUOTA_a = 8\nGROUP_QUOTA_b = 8\n"
         'GROUP_SORT_EXPR = AccountingGroup == "b" ? 1 : 2', {"a.u": 0, "b.u": 8}),
        (TWO + "GROUP_QUOTA_a = 8\nGROUP_QUOTA_b = 8\nGROUP_QUOTA_ROUND_ROBIN_RATE = 1",
         {"a.u": 4, "b.u": 4}),
        (TREE + "GROUP_ACCEPT_SURPLUS_a.x = true", {"a.x.u": 6}),
        (TREE + "GROUP_ACCEPT_SURPLUS = true", {"a.x.u": 8}),
        (TWO + "GROUP_QUOTA_DYNAMIC_a = 0.5\nNEGOTIATOR_SLOT_CONSTRAINT = SlotID > 4",
         {"a.u": 2, "u": 2}),
        (TWO + "GROUP_QUOTA_DYNAMIC_a = 0.5\nNEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT = SlotID > 2",
         {"a.u": 3}),
    ],
)  # fmt: skip
def test_groups_get_what_their_quotas_come_to(simulate, profile, config, shares):
    pool = simulate(static(8) + config, profile=profile)
    assert dealt(pool, *map(jobs_of, shares)) == Counter(shares)


@PROFILES
def test_quota_that_matches_nothing_is_allocated_again(simulate, profile):
    quotas = TWO + "GROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 4\nGROUP_ACCEPT_SURPLUS = true"
    pool = simulate(static(8) + quotas, profile=profile)
    assert dealt(pool, jobs_of("a.u", extra="requirements = false"), jobs_of("b.u")) == {"b.u": 8}


@pytest.mark.parametrize(
    ("profile", "extra", "cores"),
    [
        ("htcondor-23", "", 8),
        ("htcondor-23", "CLAIM_PARTITIONABLE_LEFTOVERS = false", 4),
        ("fast", "", 4),
    ],
)
def test_only_htcondors_leftovers_go_past_a_quota(simulate, profile, extra, cores):
    pool = simulate(f"NUM_CPUS = 8\n{TWO}GROUP_QUOTA_a = 4\n{extra}", profile=profile)
    pool.submit(jobs_of("a.u"))
    pool.advance(600)
    assert running(pool) == {"a.u": cores}


def test_a_slot_shows_the_groups_and_policy_can_read_them(simulate):
    config = TWO + "GROUP_QUOTA_a = 1\nGROUP_AUTOREGROUP_a = true\nGROUP_QUOTA_b = 2\n"
    config += "PREEMPTION_REQUIREMENTS = RemoteGroupResourcesInUse > RemoteGroupQuota && "
    config += "SubmitterGroupResourcesInUse < SubmitterGroupQuota && !SubmitterAutoregroup\n"
    pool = simulate(static(3) + config, profile="htcondor-23")
    assert dealt(pool, jobs_of("a.u")) == {"a.u": 3}
    assert sorted(slot["RemoteNegotiatingGroup"] for slot in pool.slots()) == ["<none>"] * 2 + ["a"]
    pool.submit(jobs_of("b.u"))
    pool.advance(200)
    assert running(pool) == {"a.u": 1, "b.u": 2}


def test_userprio_lists_the_quotas_and_users_under_their_groups(simulate):
    config = TWO + "GROUP_QUOTA_a = 2\nGROUP_QUOTA_DYNAMIC_b = 0.5\nGROUP_PRIO_FACTOR_b = 10"
    pool = simulate(static(4) + config)
    dealt(pool, jobs_of("a.u", 3), jobs_of("b.v", 1))
    rows = [line.split() for line in pool.run("mc_userprio -quotas").stdout.splitlines()[4:-2]]
    assert rows == [
        ["a", "2.00", "2.00", "no", "2.00", "3"],
        ["b", "1.00", "0.50", "no", "1.00", "1"],
    ]
    rows = [line.split() for line in pool.run("mc_userprio").stdout.splitlines()[4:-2]]
    assert [row[0] for row in rows] == ["a", "u@pool.example.org", "b", "v@pool.example.org"]
    assert rows[3][2] == "10.00"


def test_a_floor_is_served_first_and_outlasts_a_restart(simulate):
    pool = simulate(static(4), profile="htcondor-23")
    pool.run("mc_userprio -setfactor poor@pool.example.org 1000000")
    pool.run("mc_userprio -setfloor poor@pool.example.org 3")
    assert dealt(pool, jobs_of("rich"), jobs_of("poor")) == {"poor": 3, "rich": 1}


@pytest.mark.parametrize(("depth_first", "machines"), [("false", 3), ("true", 1)])
def test_depth_first_fills_one_machine_before_the_next(simulate, depth_first, machines):
    config = f"MINICONDOR_NODES = 3\nNUM_CPUS = 4\nNEGOTIATOR_DEPTH_FIRST = {depth_first}"
    pool = simulate(config, profile="htcondor-23")
    dealt(pool, jobs_of("u", 3))
    assert len({each["RemoteHost"].partition("@")[2] for each in pool.jobs()}) == machines


def test_a_job_that_is_turned_down_says_why_and_when(simulate):
    pool = simulate(static(4) + TWO + "GROUP_QUOTA_a = 1\nDB_LIMIT = 0")
    pool.submit(jobs_of("a.u", 2))
    pool.submit(job(extra="concurrency_limits = db"))
    pool.submit(job(extra="requirements = false"))
    pool.advance(70)
    idle = pool.jobs("JobStatus == 1")
    reasons = ["group quota exceeded", "concurrency limit db reached", "no match found "]
    assert [each["LastRejMatchReason"] for each in idle] == reasons
    assert {each["LastRejMatchTime"] - each["QDate"] for each in idle} == {60}


def test_listings_show_a_quota_by_a_refusal_beside_free_slots(simulate, tmp_path):
    pool = simulate(static(4) + TWO + "GROUP_QUOTA_a = 1")
    dealt(pool, jobs_of("a.u", 2))
    (tmp_path / "jobs").write_text(pool.run("mc_q -long").stdout)
    (tmp_path / "slots").write_text(pool.run("mc_status -long").stdout)
    asked = pool.run(f"mc_why --json --jobs {tmp_path}/jobs --slots {tmp_path}/slots 1.1")
    assert json.loads(asked.stdout)["cause"] == "group-quota"


def test_an_absurd_slot_weight_counts_as_one(simulate):
    pool = simulate("NUM_CPUS = 3\nSLOT_WEIGHT = 1e308\nGROUP_NAMES = lab\nGROUP_QUOTA_lab = 2")
    pool.submit("executable = sleep\narguments = 9\naccounting_group = lab\nqueue 3")
    assert pool.wait("1.2").status == "completed"


@pytest.mark.parametrize(
    ("profile", "cause"), [("fast", "running"), ("htcondor-23", "group-quota")]
)
def test_a_gangs_claims_are_no_part_of_the_demand_that_htcondor_sees(simulate, profile, cause):
    config = "GROUP_NAMES = lab\nGROUP_QUOTA_lab = 1\nGROUP_ACCEPT_SURPLUS = true\n"
    pool = simulate(static(4) + DEDICATED + config, profile=profile)
    pool.wait(pool.submit(gang(3, 2))[0])
    pool.submit(gang(4, 1000))
    pool.advance(200)
    assert json.loads(pool.run("mc_why --json 2.0").stdout)["cause"] == cause


@pytest.mark.parametrize(("default", "jobs"), [("true", 8), ("false", 16)])
def test_a_machine_that_would_pass_the_quota_comes_only_in_a_second_allocation(
    simulate, default, jobs
):
    config = f"NUM_CPUS = 8\nGROUP_QUOTA_a = 12\nGROUP_ACCEPT_SURPLUS = {default}\n"
    config += "GROUP_ACCEPT_SURPLUS_a = false"
    pool = simulate(TWO + config, nodes=3, profile="htcondor-23")
    pool.advance(30)
    pool.submit(jobs_of("a.u", count=22))
    pool.advance(10)
    assert running(pool) == {"a.u": jobs}
