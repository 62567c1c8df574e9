"""mc_why on jobs that wait for a time, or are not in the queue yet."""

import shlex

import pytest
from helpers import deferred, job, starts, static

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def follow(pool, answer):
    """Run the command that the last remedy ends in."""
    command = "condor_" + answer["remedies"][-1].rpartition("condor_")[2]
    assert pool.run(shlex.split(command)).status == 0


@pytest.mark.parametrize(
    ("text", "cause", "never", "words"),
    [
        (deferred(7200), "deferred", False, "No slot matches it until 10m before"),
        (deferred(7200, "request_cpus = 9"), "request-too-large", True, "Also, its deferral_time"),
        (deferred(7200, "hold = true"), "held", False, "submitted on hold"),
        (deferred(-10), "deferral-missed", True, "has passed"),
        (job(extra="cron_hour = 23"), "deferred", False, "next time of its cron schedule"),
    ],
)
def test_the_time_is_named_and_hides_nothing_worse(play, ask, tmp_path, text, cause, never, words):
    pool, name = play(static(1), text)
    (tmp_path / "job.sub").write_text(text)
    for answer in ask(pool, name), ask(pool, "--submit", "job.sub"):
        assert (answer["cause"], answer["never"]) == (cause, never), answer["text"]
        assert words in answer["text"]


def test_submit_warns_only_of_a_time_that_is_missed(simulate, tmp_path):
    pool = simulate()
    for seconds, is_warned in (7200, False), (-10, True):
        (tmp_path / "job.sub").write_text(deferred(seconds))
        assert ("can never run" in pool.run("mc_submit job.sub").stderr) == is_warned


def test_a_job_that_waits_on_its_slot_starts_when_it_is_said_to(play, ask):
    pool, name = play(static(1), deferred(100))
    answer, asked = ask(pool, name), pool.time()
    assert (answer["cause"], "waits on slot1" in answer["text"]) == ("deferred", True)
    pool.wait(name)
    assert starts(pool, name) == [pytest.approx(asked + answer["starts_in"], abs=1)]


def test_the_remedy_for_a_missed_time_works(play, ask):
    pool, name = play(static(1), deferred(-500))
    follow(pool, ask(pool, name))
    pool.advance(200)
    assert starts(pool, name)


@pytest.mark.parametrize(
    ("limit", "steps", "words"),
    [
        ("max_materialize = 2", [], "2 jobs in the queue, and max_materialize is 2"),
        ("max_idle = 1", [], "1 job idle or held, and max_idle is 1"),
        ("max_materialize = 2", ["mc_hold 1", "mc_rm 1.0 1.1"], "its cluster is held"),
    ],
)
def test_the_remedy_for_a_job_that_is_not_materialized_works(play, ask, limit, steps, words):
    pool, _ = play(static(1), job(9000, limit, 9), *steps)
    answer = ask(pool, "1.2")
    assert (answer["cause"], answer["never"]) == ("not-materialized", False)
    assert words in answer["text"]
    follow(pool, answer)
    pool.advance(1)
    assert pool.job("1.2").status in ("idle", "running")
    assert "no job 1.9" in pool.run("mc_why 1.9").stderr


def test_a_job_behind_ones_that_never_start_is_never_made(play, ask):
    pool, last = play(static(1), job(10, "max_idle = 2\nrequest_cpus = 2", 5))
    answer = ask(pool, last)
    assert (answer["cause"], answer["never"]) == ("not-materialized", True)
    assert "See mc_why 1.0" in answer["text"]
