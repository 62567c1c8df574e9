"""Clusters whose jobs enter the queue a few at a time."""

import pytest
from helpers import job, static

from minicondor import WaitTimeout

NEVER = "requirements = false\n"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def queued(pool, *names):
    return pool.run(["mc_q", "-af", *(names or ["ProcId"])]).stdout.split()


def logged(pool, cluster="1"):
    return [(event.code, event.job.partition(".")[2]) for event in pool.events(cluster)]


def test_a_job_is_made_as_another_leaves_with_its_own_item(simulate):
    pool = simulate(static(4))
    pool.submit("executable = sleep\narguments = $(s)\nmax_materialize = 2\nqueue s in 50 10 60 5")
    pool.advance(20)
    assert queued(pool, "Args") == ["50", "60"]
    assert pool.run("mc_q").stdout.splitlines()[4].split()[-5:] == ["1", "2", "_", "4", "1.0-2"]
    pool.wait("1")
    events = logged(pool)
    assert (events[0], events[-1]) == ((35, "-1"), (36, "-1"))
    assert [proc for code, proc in events if code == 0] == ["0", "1", "2", "3"]
    assert pool.run("mc_q -factory -af ClusterId").stdout == ""


def test_max_idle_counts_held_jobs_and_not_running_ones(simulate):
    pool = simulate(static(2))
    pool.submit(job(100, "max_idle = 2", 9))
    pool.advance(5)
    assert queued(pool, "JobStatus") == ["2", "2", "1", "1"]
    pool.hold("1.0")
    pool.advance(5)
    assert queued(pool, "JobStatus") == ["5", "2", "2", "1"]


def test_a_factory_survives_a_crash_of_the_schedd_with_its_pause_and_its_edits(simulate):
    pool = simulate(static(1))
    pool.submit(job(10, "max_materialize = 2\n+Tag = $(Process) * 2", 6))
    pool.wait("1.0")
    pool.advance(1)
    pool.run("mc_qedit 1 Colour 7")
    pool.hold("1")
    pool.remove("1.1")
    pool.crash("schedd")
    pool.restart("schedd")
    pool.advance(100)
    assert queued(pool) == ["2"]
    assert "Held" in pool.run("mc_q -factory").stdout
    pool.release("1")
    assert pool.wait("1.5")["Colour"] == 7
    assert "Colour" not in pool.job("1.0")
    assert [each["Tag"] for each in pool.jobs()] == [0, 2, 4, 6, 8, 10]
    assert [code for code, proc in logged(pool) if proc == "-1"][:3] == [35, 37, 38]


@pytest.mark.parametrize("words", ["1", "-all", "user", "-constraint 'ClusterId == 1'"])
def test_removing_the_cluster_ends_its_factory_for_good(simulate, words):
    pool = simulate()
    pool.submit(job(extra=NEVER + "max_idle = 2", count=9))
    assert pool.run(f"mc_rm {words}").status == 0
    pool.advance(1)
    pool.crash("schedd")
    pool.restart("schedd")
    pool.advance(10)
    assert queued(pool) == []
    assert pool.events("1")[-1].text.endswith("Materialized 2 jobs from 2 items.\tIncomplete")


@pytest.mark.parametrize("words", ["1.0 1.1", "-constraint 'JobStatus == 1'"])
def test_removing_its_jobs_makes_room_for_more(simulate, words):
    pool = simulate()
    pool.submit(job(extra=NEVER + "max_idle = 2", count=9))
    pool.run(f"mc_rm {words}")
    pool.advance(1)
    assert queued(pool) == ["2", "3"]


def test_the_schedds_limits_bound_a_factory_and_do_not_refuse_it(simulate):
    pool = simulate(static(1) + "MAX_JOBS_PER_SUBMISSION = 3\nMAX_JOBS_PER_OWNER = 4")
    pool.submit(job(10, count=3))
    assert len(pool.submit(job(10, "max_materialize = 100", 8))) == 8
    assert len(queued(pool)) == 4
    pool.wait("2")
    with pytest.raises(Exception, match="the limit for late materialization"):
        pool.submit(job(extra="max_idle = 1", count=2_000_000))


def test_a_factory_that_an_edit_has_paused_can_be_released(simulate):
    pool = simulate(static(1))
    pool.submit(job(10, "max_materialize = 1", 3))
    pool.run("mc_qedit 1 JobMaterializePaused 1")
    pool.advance(100)
    assert queued(pool) == []
    pool.release("1")
    assert pool.wait("1.2").status == "completed"


def test_the_jobs_of_a_cluster_submitted_on_hold_are_made_held(simulate):
    pool = simulate()
    pool.submit(job(10, "max_materialize = 2\nhold = true", 3))
    pool.remove("1.0")
    pool.advance(1)
    assert queued(pool, "JobStatus") == ["5", "5"]


def test_edits_and_constraints_reach_what_a_transform_sets_in_the_jobs_to_come(simulate):
    transform = "JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T = [set_Tag = 1; eval_set_Own = ProcId]"
    pool = simulate(static(1) + transform)
    pool.submit(job(10, "max_materialize = 1", 9))
    pool.run("mc_qedit 1 Tag 5")
    pool.advance(15)
    assert queued(pool, "Tag", "Own") == ["5", "1"]
    pool.submit(job(10, "max_materialize = 1", 9))
    pool.run(["mc_rm", "-constraint", "Tag == 1"])
    pool.advance(1)
    assert queued(pool, "ClusterId") == ["1"]


def test_waiting_does_not_end_between_two_jobs(simulate):
    pool = simulate(static(1))
    pool.submit(job(10, "max_materialize = 1\nlog = log", 3))
    with pytest.raises(WaitTimeout, match="not materialized"):
        pool.wait("1.2", timeout=5)
    assert pool.run("mc_wait log 1.1").stderr == ""
    assert pool.job("1.1").status == "completed"
    assert pool.run("mc_wait log").stdout == "All jobs done.\n"
    assert pool.job("1.2").status == "completed"


def test_watching_does_not_take_a_paused_factory_for_done(simulate):
    pool = simulate()
    pool.submit(job(extra=NEVER + "max_materialize = 1\nlog = log", count=3))
    pool.hold("1")
    pool.remove("1.0")
    command = "mc_watch_q -files log -exit none,active,7"
    assert pool.run(command).status == 0
    pool.remove("1")
    pool.advance(1)
    assert pool.run(command).status == 7
