"""Jobs that start at a set time, and jobs that checkpoint themselves."""

from datetime import datetime

import pytest
from helpers import codes, deferred, job, phases, starts, static

from minicondor.classad import Ad
from minicondor.jobs.cron import next_time

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CHECKPOINTS = "checkpoint_exit_code = 85\n+SimCheckpointInterval = 30\n"


@pytest.mark.parametrize("profile", ["fast", "htcondor-23"])
def test_a_deferred_job_takes_its_slot_early_and_starts_on_time(simulate, profile):
    pool = simulate(static(1), profile=profile)
    pool.submit(deferred(1000))
    pool.advance(390)
    assert pool.job("1.0").status == "idle"
    pool.advance(200)
    assert (pool.job("1.0").status, phases(pool)) == ("running", ["Claimed/Busy"])
    pool.crash("schedd")
    pool.restart("schedd")
    assert pool.wait("1.0")["ActivationExecutionDuration"] == 10
    assert starts(pool, "1.0") == [1000]


def test_a_job_that_is_removed_while_it_waits_frees_its_slot(simulate):
    pool = simulate(static(1))
    pool.submit(deferred(100))
    pool.submit(job(200))
    pool.advance(10)
    pool.remove("1.0")
    pool.wait("2.0")
    assert (starts(pool, "1.0"), starts(pool, "2.0")) == ([], [10])


def test_a_late_job_runs_only_within_its_window(simulate):
    pool = simulate()
    pool.submit(deferred(-100))
    pool.submit(deferred(-100, "deferral_window = 200"))
    pool.submit(job(extra="hold = true"))
    pool.run("mc_qedit 3 DeferralTime 1")  # Its requirements do not test the time.
    pool.release("3")
    pool.advance(100)
    assert [each.status for each in pool.jobs()] == ["idle", "completed", "held"]
    assert pool.job("3.0")["NumHoldsByReason"] == {
        "SubmittedOnHold": 1,
        "MissedDeferredExecutionTime": 1,
    }


def test_a_cron_job_runs_once_at_each_time_and_skips_those_it_cannot_make(simulate):
    pool = simulate(static(1))
    pool.submit(job(5, "cron_minute = */15\ncron_window = 60\non_exit_remove = false"))
    pool.advance(1900)
    pool.submit(job(1000))
    pool.advance(1800)
    first, *others = starts(pool, "1.0")
    assert [each - first for each in others] == [900, 2700]


def test_a_job_with_an_invalid_schedule_is_warned_of_and_held(simulate):
    pool = simulate()
    with pytest.warns(UserWarning, match="the job will be held"):
        pool.submit(job(extra="cron_hour = noon"))
    pool.submit(job(extra="cron_month = 2\ncron_day_of_month = 30"))
    pool.advance(1)
    assert [each["HoldReasonCode"] for each in pool.jobs()] == [25, 25]


def test_a_job_whose_schedule_is_edited_away_can_be_removed(simulate):
    pool = simulate()
    pool.submit(job(10, "cron_minute = 30"))
    pool.run(["mc_qedit", "1", "CronMinute", '""'])
    pool.remove("1")
    pool.advance("2h")
    assert pool.job("1.0").status == "removed"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "2026-03-04 10:08"),
        ({"CronMinute": "7"}, "2026-03-04 11:07"),
        ({"CronMinute": "5-30/10"}, "2026-03-04 10:10"),
        ({"CronMinute": "0, 9", "CronHour": "3"}, "2026-03-05 03:00"),
        ({"CronMinute": "75"}, "2026-03-04 10:08"),
        ({"CronDayOfWeek": "7"}, "2026-03-08 00:00"),
        ({"CronDayOfWeek": "1", "CronDayOfMonth": "6"}, "2026-03-06 00:00"),
        ({"CronMonth": "2", "CronDayOfMonth": "29"}, "2028-02-29 00:00"),
    ],
)
def test_the_next_time_of_a_schedule(fields, expected):
    wednesday = datetime.fromisoformat("2026-03-04 10:07").timestamp()
    assert next_time(Ad(fields), wednesday) == datetime.fromisoformat(expected).timestamp()


def test_an_eviction_costs_a_job_only_the_time_since_its_checkpoint(simulate):
    pool = simulate(static(1))
    pool.submit(job(100, CHECKPOINTS))
    pool.advance(70)
    pool.evict("1.0")
    done = pool.wait("1.0")
    assert codes(pool, "1.0") == [0, 1, 4, 1, 5]
    assert (done["RemoteWallClockTime"], done["CommittedTime"]) == (110, 100)
    assert (done["CheckpointNumber"], done["NumJobStarts"], done["ExitCode"]) == (2, 2, 0)


def test_each_transfer_is_logged_once_though_the_schedd_restarts(simulate):
    pool = simulate(static(1))
    pool.submit(job(50, CHECKPOINTS + "should_transfer_files = yes"))
    pool.advance(40)
    pool.crash("schedd")
    pool.restart("schedd")
    pool.wait("1.0")
    transfers = [each.text.split()[:3:2] for each in pool.events("1.0") if each.code == 40]
    ways = ["input", "output", "output"]
    assert transfers == [[stage, way] for way in ways for stage in ("Started", "Finished")]


def test_a_checkpoint_starts_the_allowed_execute_duration_again(simulate):
    pool = simulate(static(2))
    pool.submit(job(500, CHECKPOINTS + "allowed_execute_duration = 100"))
    pool.submit(job(500, "allowed_execute_duration = 100"))
    pool.advance(600)
    assert [each.status for each in pool.jobs()] == ["completed", "held"]
