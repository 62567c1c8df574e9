"""A DAGMan that dies is started again, and repeats no node."""

import pytest

DAG = """
JOB A job.sub
JOB B job.sub
JOB Flaky job.sub
JOB Skipped job.sub
JOB Idle none NOOP
JOB Z job.sub
FINAL F job.sub
PARENT A CHILD B Flaky Skipped
PARENT B Flaky CHILD Idle Z
VARS B n="2" t="25"
SCRIPT PRE ALL_NODES s
SCRIPT POST B s
PRE_SKIP Skipped 1
RETRY Flaky 3
JOBSTATE_LOG js
"""
RESULTS = {"Flaky": {"pre": [1, 0], "exit_code": [0, 1, 0]}, "Skipped": {"pre": [1]}}


def kill_dagman(pool):
    pool.run("mc_vacate_job -fast 1")


def kill_schedd(pool):
    pool.crash("schedd")
    pool.advance(12)
    pool.restart("schedd")


def hold(pool):
    pool.hold("1")
    pool.advance(12)
    pool.release("1")


@pytest.mark.parametrize("moment", [0, 5, 10, 22, 35, 41, 50])
@pytest.mark.parametrize("fault", [kill_dagman, kill_schedd, hold])
@pytest.mark.parametrize("config", ["", "DAGMAN_USER_LOG_SCAN_INTERVAL = 2"])
def test_no_node_is_repeated(rehearse, config, fault, moment):
    dag = rehearse(config).submit(DAG, **RESULTS)
    dag.pool.advance(moment)
    fault(dag.pool)
    assert (dag.wait(), dag.job["NumJobStarts"]) == (0, 2)
    assert sorted(dag.ran().split()) == ["A", "B", "B", "F", "Flaky", "Flaky", "Z"]
    assert dag.read("x.dag.dagman.out").count("Running PRE script of Node Flaky") == 3
    assert dag.read("js").count(" JOB_TERMINATED ") == 9


def test_a_submit_whose_event_is_not_yet_in_the_log_is_not_repeated(rehearse):
    dag = rehearse("DAGMAN_SUBMIT_DELAY = 5")
    # With a log of its own that is failing, DAGMan would be held and not started again.
    dag.submit("JOB A job.sub\nJOB B job.sub", "-append", "log =")
    dag.pool.advance(1)
    dag.pool._backend.pool.fail_disk("logs", 30)
    dag.pool.advance(6)
    kill_dagman(dag.pool)
    assert (dag.wait(), dag.ran()) == (0, "A B")


def test_a_dag_whose_end_the_schedd_lost_does_not_run_again(rehearse):
    dag = rehearse().submit("JOB A job.sub")
    dag.pool.advance(9)
    dag.pool._backend.pool.fail_disk("database", 30)
    dag.pool.advance(5)
    kill_schedd(dag.pool)
    assert (dag.wait(), dag.ran()) == (0, "A")


def test_a_job_whose_end_is_not_yet_saved_is_not_taken_for_lost(rehearse):
    dag = rehearse().submit("JOB A job.sub\nRETRY A 1")
    dag.pool.advance(9)
    dag.pool._backend.pool.fail_disk("database", 30)
    dag.pool.advance(5)
    kill_dagman(dag.pool)
    assert (dag.wait(), dag.job["NumJobStarts"], dag.ran()) == (0, 2, "A")


def test_a_deleted_log_ends_the_dag_with_a_rescue_file(rehearse):
    dag = rehearse().submit("JOB A job.sub\nJOB B job.sub\nPARENT A CHILD B")
    dag.pool.advance(15)
    dag.files.remove(str(dag.folder / "x.dag.nodes.log"))
    assert (dag.wait(), dag.rescued()) == (1, "A")
    assert "has been deleted or cut short" in dag.read("x.dag.dagman.out")


def test_a_log_that_is_emptied_while_dagman_is_held_ends_the_dag(rehearse):
    dag = rehearse().submit("JOB A job.sub\nJOB B job.sub\nPARENT A CHILD B")
    dag.pool.advance(15)
    dag.pool.hold("1")
    dag.files.write(str(dag.folder / "x.dag.nodes.log"), "")
    dag.pool.release("1")
    assert (dag.wait(), dag.ran()) == (1, "A B")
    assert "has been cut short" in dag.read("x.dag.dagman.out")


def test_what_happened_while_no_dagman_ran_reaches_the_debug_log(rehearse):
    dag = rehearse().submit("JOB A job.sub")
    dag.pool.advance(5)
    hold(dag.pool)
    assert dag.wait() == 0
    assert "Node A job proc (2.0.0) completed successfully." in dag.read("x.dag.dagman.out")
