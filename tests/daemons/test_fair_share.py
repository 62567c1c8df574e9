"""Who gets how much: priorities, preemption by priority, and concurrency limits."""

from collections import Counter

import pytest
from helpers import codes, job, starts, static, statuses


def jobs_of(user, count, seconds="100d", extra=""):
    return job(seconds, f"accounting_group_user = {user}\n{extra}", count)


def running(pool):
    return Counter(each["AcctGroupUser"] for each in pool.jobs("JobStatus == 2"))


def priority(pool, user):
    listing = pool.run(["mc_userprio", "-allusers", "-af", "Name", "Priority"]).stdout
    return float(dict(map(str.split, listing.splitlines()))[f"{user}@pool.example.org"])


def test_shares_are_inverse_to_priority(simulate):
    pool = simulate(static(12), profile="htcondor-23")
    for user, factor in ("ann", 1000), ("bob", 2000), ("cy", 6000):
        assert pool.run(f"mc_userprio -setfactor {user}@pool.example.org {factor}").status == 0
        pool.submit(jobs_of(user, 20))
    pool.advance(30)
    assert running(pool) == {"ann": 7, "bob": 3, "cy": 1}, "shares are rounded down at first"
    pool.advance(120)
    assert running(pool).total() == 12


@pytest.mark.parametrize(("factor", "first", "settled"), [(3000, 5, 7), (9000, 2, 5)])
def test_shares_settle_at_the_root_of_the_factors_ratio(simulate, factor, first, settled):
    pool = simulate(static(20), profile="htcondor-23")
    pool.run(f"mc_userprio -setfactor ann@pool.example.org {factor}")
    for user in "ann", "bob":
        pool.submit(jobs_of(user, 200, "4h"))
    pool.advance(30)
    assert running(pool)["ann"] == first
    pool.advance("22h")
    assert running(pool)["ann"] in (settled, settled - 1), "shares are rounded down"


def test_what_one_user_does_not_want_goes_to_the_others(simulate):
    pool = simulate(static(8), profile="htcondor-23")
    pool.submit(jobs_of("ann", 1))
    pool.submit(jobs_of("bob", 20))
    pool.advance(30)
    assert running(pool) == {"ann": 1, "bob": 7}


def test_priority_follows_usage_with_its_half_life_across_a_restart(simulate):
    pool = simulate(static(4) + "PRIORITY_HALFLIFE = 3600")
    pool.submit(jobs_of("ann", 4))
    pool.advance("1h")
    assert priority(pool, "ann") == pytest.approx(2250)
    pool.remove("1")
    pool.advance(1)
    pool.run("mc_reschedule")
    pool.advance(1)
    assert pool.run("mc_off -negotiator").status == pool.run("mc_on -negotiator").status == 0
    pool.advance("1h")
    assert priority(pool, "ann") == pytest.approx(1125, rel=0.01)


def test_even_a_nice_user_gets_a_first_slot(simulate):
    pool = simulate(static(2), profile="htcondor-23")
    pool.submit(job(extra="nice_user = true", count=2))
    pool.submit(job(count=2))
    pool.advance(30)
    assert statuses(pool) == ["running", "idle", "running", "idle"]


@pytest.mark.parametrize(
    ("requirements", "shares"),
    [
        ("false", {"ann": 4}),
        ("RemoteUserPrio > TARGET.SubmitterUserPrio * 1.2", {"bob": 4}),
    ],
)
def test_a_newcomer_may_preempt_past_their_share(simulate, requirements, shares):
    pool = simulate(static(4) + f"PREEMPTION_REQUIREMENTS = {requirements}")
    pool.submit(jobs_of("ann", 4))
    pool.advance("1h")
    pool.submit(jobs_of("bob", 4))
    pool.advance(200)
    assert running(pool) == shares
    assert codes(pool, "1").count(4) == shares.get("bob", 0)


def test_concurrency_limits_are_weighted_and_spare_other_jobs(simulate):
    pool = simulate(static(8) + "Licence_LIMIT = 5\nCONCURRENCY_LIMIT_DEFAULT_db = 1")
    pool.submit(job(10, "concurrency_limits = LICENCE:2", count=3))
    pool.submit(job(10, "concurrency_limits = licence, db.main", count=2))
    pool.submit(job(10))
    pool.advance(100)
    assert [starts(pool, cluster) for cluster in "123"] == [[0, 0, 10], [0, 10], [0]]


def test_a_claim_is_not_reused_to_get_round_a_limit(simulate):
    pool = simulate(static(2) + "LICENCE_LIMIT = 1")
    pool.submit(job(10))
    pool.submit(job(100, "concurrency_limits = licence", count=2))
    pool.wait("2")
    assert starts(pool, "2") == [0, 100]


@pytest.mark.parametrize("name", ["SubmitterUserPrio", "SubmittorPrio"])
def test_a_slot_can_turn_away_a_user_by_their_priority(simulate, name):
    pool = simulate(static(2) + f"START = TARGET.{name} is undefined || TARGET.{name} < 5000")
    pool.run("mc_userprio -setfactor ann@pool.example.org 100000")
    for user in "ann", "bob":
        pool.submit(jobs_of(user, 1))
    pool.advance(100)
    assert running(pool) == {"bob": 1}
    pool.run("mc_userprio -setfactor ann@pool.example.org 1000")
    pool.advance(100)
    assert running(pool) == {"ann": 1, "bob": 1}
