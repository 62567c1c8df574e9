"""Answers allow for claims in hand, a job's own policy, transforms, and each daemon's knobs."""

import pytest
from helpers import DEDICATED, gang, job, starts, static

FOUR = static(4)
CARVED = "NUM_CPUS = 4\nMEMORY = 4000\n" + DEDICATED
SLOW = "NEGOTIATOR_CYCLE_DELAY = 200\n"
SMALL_SLOT = "requirements = Memory < 3000"
TRANSFORM = "JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T @=end\nSET RequestMemory {}\n@end\n".format


@pytest.fixture
def tried(simulate, ask, tmp_path):
    """The answer of `mc_why --submit`, and what mc_submit then says on stderr."""

    def run(description, text):
        pool = simulate(description)
        (tmp_path / "job.sub").write_text(text)
        return ask(pool, "--submit", "job.sub"), pool.run("mc_submit job.sub").stderr

    return run


@pytest.mark.parametrize("delay", ["", SLOW], ids=["claimed", "yet to be claimed"])
@pytest.mark.parametrize(
    "steps",
    [(gang(3, 100), gang(2, 10, SMALL_SLOT)), (job(100), job(10, SMALL_SLOT))],
    ids=["gang", "serial"],
)
def test_never_is_not_said_of_a_job_that_inherits_a_claim(play, ask, steps, delay):
    pool, name = play(CARVED + delay, *steps)
    assert not ask(pool, name)["never"]
    pool.wait(name, "completed")


def test_a_claim_outlasts_a_lowered_limit(play, ask, tmp_path):
    config = tmp_path / "limit.config"
    config.write_text(FOUR + "DB_LIMIT = 1")
    pool, name = play(None, job(100, "concurrency_limits = db", 2), config_files=[config])
    config.write_text(FOUR + "DB_LIMIT = 0")
    pool.run("mc_reconfig")
    pool.advance(3)
    answer = ask(pool, name)
    assert ("allows 0" in answer["summary"], answer["never"]) == (True, False)
    pool.wait(name, "completed")


@pytest.mark.parametrize("action", ["hold", "remove"])
@pytest.mark.parametrize("kind", [job, lambda extra: gang(2, extra=extra)], ids=["serial", "gang"])
def test_no_start_is_promised_that_the_jobs_policy_forestalls(play, ask, action, kind):
    text = kind(extra=f"periodic_{action} = time() - QDate > 30")
    pool, name = play(FOUR + DEDICATED + SLOW, text)
    answer = ask(pool, name)
    assert answer["starts_in"] is None
    assert f"may {action} it first" in answer["summary"]
    assert f"periodic_{action}" in answer["remedies"][0]
    pool.advance(500)
    assert not starts(pool, name)


def test_a_transform_that_spoils_a_job_is_seen(tried):
    answer, warning = tried(FOUR + TRANSFORM(9999), job())
    assert (answer["cause"], answer["never"]) == ("request-too-large", True)
    assert "9999 MB" in answer["summary"]
    assert "9999 MB" in warning


def test_a_transform_that_mends_a_job_is_seen(tried):
    answer, warning = tried(FOUR + TRANSFORM(100), job(extra="request_memory = 9999"))
    assert (answer["cause"], warning) == ("waiting-for-cycle", "")


@pytest.mark.parametrize("scope", ["", "SCHEDD."])
def test_a_submit_requirement_refuses(tried, scope):
    rule = f"{scope}SUBMIT_REQUIREMENT_NAMES = Few\nSUBMIT_REQUIREMENT_Few = RequestCpus < 2\n"
    rule += 'SUBMIT_REQUIREMENT_Few_REASON = "One core each"'
    answer, error = tried(CARVED + rule, job(extra="request_cpus = 2"))
    assert (answer["cause"], answer["never"]) == ("submit-refused", True)
    assert "SUBMIT_REQUIREMENT_Few" in answer["text"]
    assert "One core each" in answer["summary"]
    assert "One core each" in error


@pytest.mark.parametrize(
    ("knobs", "cause"),
    [
        ("DB_LIMIT = 0\nNEGOTIATOR.DB_LIMIT = 5", "waiting-for-cycle"),
        ("DB_LIMIT = 5\nNEGOTIATOR.DB_LIMIT = 0", "concurrency-limit"),
        ("TOOL.DB_LIMIT = 0\nSCHEDD.DB_LIMIT = 0", "waiting-for-cycle"),
        ("SCHEDD.MAX_JOBS_RUNNING = 0", "max-jobs-running"),
        ("MAX_JOBS_RUNNING = 0\nSCHEDD.MAX_JOBS_RUNNING = 1", "waiting-for-cycle"),
    ],
)
def test_a_knob_is_read_as_the_daemon_that_acts_on_it_does(play, ask, knobs, cause):
    pool, name = play(FOUR + SLOW + knobs, job(extra="concurrency_limits = db"))
    answer = ask(pool, name)
    pool.advance(500)
    assert (answer["cause"], answer["never"]) == (cause, not starts(pool, name))


@pytest.fixture
def evicted(simulate):
    """A pool as HTCondor 23 runs it, in which this work has just been evicted."""

    def run(work):
        pool = simulate(FOUR + DEDICATED, profile="htcondor-23")
        [name] = pool.submit(work)
        pool.wait(name, "running")
        pool.advance(330)
        pool.run(["mc_vacate_job", name])
        pool.advance(10)
        return pool, name

    return run


@pytest.mark.parametrize("work", [job(1000), gang(2, 1000)], ids=["serial", "gang"])
def test_an_evicted_job_is_told_that_it_waits_for_the_schedds_count(evicted, ask, work):
    pool, name = evicted(work)
    answer = ask(pool, name)
    assert "does not see it until the schedd next counts its jobs, in 4m" in answer["summary"]
    assert "Run condor_reschedule" in answer["remedies"][0]
    due = pool.time() + answer["starts_in"]
    pool.advance(500)
    assert starts(pool, name)[1] == pytest.approx(due, abs=1)


@pytest.mark.parametrize("work", [job(1000), gang(2, 1000)], ids=["serial", "gang"])
def test_condor_reschedule_ends_the_wait_for_a_count(evicted, work):
    pool, name = evicted(work)
    pool.run("mc_reschedule")
    pool.advance(25)
    assert pool.job(name).status == "running"


def test_an_evicted_job_is_seen_if_its_submitter_has_other_idle_jobs(simulate, ask):
    pool = simulate(FOUR, profile="htcondor-23")
    pool.submit(job(extra="requirements = false"))
    [name] = pool.submit(job(1000))
    pool.advance(50)
    pool.run(["mc_vacate_job", name])
    pool.advance(5)
    answer = ask(pool, name)
    assert ("next counts" in answer["text"], answer["starts_in"] <= 60) == (False, True)


def test_an_uncounted_rival_is_not_said_to_take_the_slot(simulate, ask):
    pool = simulate(static(1), profile="htcondor-23")
    [first] = pool.submit(job(1000, "accounting_group = a"))
    pool.advance(50)
    [second] = pool.submit(job(1000, "accounting_group = b"))
    [user] = pool.run("mc_userprio -af Name").stdout.split()[:1]
    pool.run(["mc_userprio", "-setfactor", user, "1"])
    pool.advance(30)
    pool.run(["mc_vacate_job", first])
    pool.advance(5)
    answer = ask(pool, second)
    assert f"until the schedd has counted them: {first}" in answer["text"]
    pool.advance(answer["starts_in"] + 1)
    assert pool.job(second).status == "running"


def test_never_is_not_said_of_a_job_that_suits_what_others_leave(play, ask):
    config = "NUM_CPUS = 2\nMEMORY = 2048\nSTART = KeyboardIdle > 200"
    pool, name = play(config, job(10, "requirements = Memory < 1500"))
    assert ask(pool, name)["never"]
    pool.submit(job(1000, "request_memory = 1500\naccounting_group_user = bob"))
    answer = ask(pool, name)
    assert (answer["never"], "leave little enough" in answer["text"]) == (False, True)
    pool.advance(900)
    assert starts(pool, name)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_proc_of_the_same_cluster_may_leave_enough(play, ask):
    text = job(1000, "request_memory = 1500\nqueue\nrequirements = Memory < 1500\nrequest_memory=9")
    pool, name = play("NUM_CPUS = 2\nMEMORY = 2048\n" + SLOW, text)
    assert not ask(pool, name)["never"]
    pool.wait(name, "running")


def test_jobs_that_are_alike_give_each_other_no_hope(play, ask):
    assert ask(*play(CARVED, job(10, SMALL_SLOT), job(10, SMALL_SLOT)))["never"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_each_proc_of_a_gang_is_held_to_its_own_limits(play, ask):
    second = "machine_count = 3\nconcurrency_limits = tape"
    text = gang(1, extra=f"concurrency_limits = db\nqueue\n{second}")
    pool, name = play(FOUR + DEDICATED + SLOW + "DB_LIMIT = 1", text)
    assert ask(pool, name)["causes"] == ["waiting-for-cycle"]
    pool.wait(name, "running")
    pool, name = play(FOUR + DEDICATED + "TAPE_LIMIT = 2", text)
    answer = ask(pool, name)
    assert "the job needs 3 in all" in answer["text"]
    assert not any(remedy.startswith("Wait") for remedy in answer["remedies"])


def test_a_tried_job_is_not_taken_for_one_that_runs(play, ask, tmp_path):
    text = job(9000, "concurrency_limits = db")
    pool, _ = play(FOUR + "DB_LIMIT = 1", text)
    (tmp_path / "job.sub").write_text(text)
    answer = ask(pool, "--submit", "job.sub")
    assert ("in use by 1.0" in answer["text"], "own last run" in answer["text"]) == (True, False)


@pytest.fixture
def surplus_withheld(play):
    """Group a's jobs have ended, but the schedd's last count has them. Group b wants its slots."""
    groups = """
        GROUP_NAMES = a, b
        GROUP_QUOTA_a = 2
        GROUP_QUOTA_b = 2
        GROUP_ACCEPT_SURPLUS = true
        GROUP_QUOTA_MAX_ALLOCATION_ROUNDS = 1
    """
    steps = job(50, "accounting_group = a", 2), job(9000, "accounting_group = b", 3), 100
    return play(FOUR + groups, *steps, profile="htcondor-23")


def test_ended_jobs_keep_a_groups_surplus_until_the_next_count(surplus_withheld, ask):
    pool, name = surplus_withheld
    answer = ask(pool, name)
    assert answer["cause"] == "group-quota"
    due = pool.time() + answer["starts_in"]
    pool.advance(answer["starts_in"] - 40)  # The count now comes before the next cycle.
    assert ask(pool, name)["cause"] == "waiting-for-cycle"
    pool.advance(100)
    assert starts(pool, name) == [pytest.approx(due, abs=1)]


def test_condor_reschedule_frees_that_surplus(surplus_withheld, ask):
    pool, name = surplus_withheld
    assert "condor_reschedule" in ask(pool, name)["remedies"][0]
    pool.run("mc_reschedule")
    pool.advance(25)
    assert pool.job(name).status == "running"


def test_a_gang_that_has_yet_to_ask_is_not_said_to_take_the_slot(play, ask):
    steps = job(1000, count=2), 30, gang(1), 30, "mc_vacate_job 1.0"
    pool, _ = play("NUM_CPUS = 1\n" + DEDICATED, *steps, profile="htcondor-23")
    answer = ask(pool, "1.0")
    assert answer["cause"] == "waiting-for-cycle", answer["text"]
    pool.advance(answer["starts_in"] + 1)
    assert pool.job("1.0").status == "running"


def test_a_slot_that_still_shows_the_jobs_own_run_is_said_to_come_free(play, ask):
    pool, name = play(static(1), job(1000), 30, profile="htcondor-23")
    pool.run(["mc_vacate_job", name])
    pool.advance(0.1)
    answer = ask(pool, name)
    assert (answer["cause"], "Its own last run" in answer["text"]) == ("pool-busy", True)
    pool.wait(name, "running")
