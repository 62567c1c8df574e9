"""Which node of a DAG runs when, and how the DAG ends."""

import json
import re

import pytest


def jobs(names):
    return "".join(f"JOB {name} job.sub\n" for name in names.split())


DIAMOND = jobs("D B C A") + "PARENT A CHILD B C\nPARENT B C CHILD D\n"


def test_a_node_starts_when_its_last_parent_ends(rehearse):
    dag = rehearse()
    assert dag.run(DIAMOND + 'VARS C t="30"') == 0
    began = dag.job["QDate"]
    starts = {job["DAGNodeName"]: job["JobStartDate"] - began for job in dag.nodes()}
    assert starts == {"A": 0, "B": 10, "C": 10, "D": 40}
    assert dag.nodes()[-1]["DAGParentNodeNames"] == "B,C"
    assert not dag.exists("x.dag.lock") and not dag.exists("x.dag.rescue001")
    assert sorted(path.name for path in dag.folder.glob("x.*")) == ["x.dag"]


def test_under_htcondors_timers_an_edge_costs_two_cycles(rehearse):
    dag = rehearse(profile="htcondor-23")
    chain = "".join(f"JOB N{n} x NOOP\nPARENT N{n} CHILD N{n + 1}\n" for n in range(10))
    assert dag.run(chain + "JOB N10 x NOOP") == 0
    assert dag.job["RemoteWallClockTime"] == 1 + 10 * 10 + 5


def test_a_child_runs_on_the_claim_that_its_parent_has_kept(rehearse):
    dag = rehearse(profile="htcondor-23")
    assert dag.run(jobs("A B") + 'PARENT A CHILD B\nVARS ALL_NODES t="1"') == 0
    assert dag.pool.story().count(" claimed ") == 1
    assert "Submit warning" not in dag.read("x.dag.dagman.out")


def test_an_empty_dag_succeeds(rehearse):
    assert rehearse().run("# Nothing.\n") == 0


def test_a_failure_spares_the_rest_and_a_rescue_goes_on_from_it(rehearse):
    dag = rehearse()
    assert dag.run(DIAMOND + "RETRY B 1", B={"exit_code": [3]}) == 1
    assert (dag.ran(), dag.rescued()) == ("A B C B", "C A")
    counts = [dag.job[f"DAG_{name}"] for name in ("Status", "NodesFailed", "NodesFutile")]
    assert counts == [2, 1, 1]
    assert "failed with status 3 (after 1 node retries)" in dag.read("x.dag.dagman.out")
    assert (dag.run(DIAMOND), dag.ran()) == (0, "B D")
    assert json.loads(dag.read("x.dag.metrics"))["rescue_dag_number"] == 1
    assert (dag.run(DIAMOND, "-force"), dag.ran()) == (0, "A B C D")
    assert dag.exists("x.dag.rescue001.old")


@pytest.mark.parametrize(
    ("lines", "results", "code", "ran"),
    [
        ("SCRIPT PRE A s", {"pre": [1]}, 1, ""),
        ("SCRIPT PRE A s\nRETRY A 2", {"pre": [1, 1, 0]}, 0, "A"),
        ("SCRIPT PRE A s\nPRE_SKIP A 7\nSCRIPT POST A s", {"pre": [7], "post": [1]}, 0, ""),
        ("SCRIPT DEFER 4 60 PRE A s", {"pre": [4, 4, 0]}, 0, "A"),
        ("SCRIPT POST A s", {"exit_code": [1], "post": [0]}, 0, "A"),
        ("SCRIPT POST A s", {"post": [1]}, 1, "A"),
        ("SCRIPT POST A s", {"exit_code": [1]}, 1, "A"),
        ("SCRIPT PRE A s\nSCRIPT POST A s", {"pre": [1], "post": [0]}, 1, ""),
        ("RETRY A 5", {"exit_code": [1, 1, 0]}, 0, "A A A"),
        ("RETRY A 5 UNLESS-EXIT 9", {"exit_code": [1, 9, 0]}, 1, "A A"),
        ("RETRY A 5\nABORT-DAG-ON A 42", {"exit_code": [42]}, 42, "A"),
        ("ABORT-DAG-ON A 42 RETURN 0", {"exit_code": [42]}, 0, "A"),
        ("ABORT-DAG-ON A 42\nSCRIPT POST A s", {"exit_code": [42], "post": [0]}, 0, "A"),
        ("DONE A", {"exit_code": [1]}, 0, ""),
    ],
)
def test_the_last_part_that_ran_decides_a_node(rehearse, lines, results, code, ran):
    dag = rehearse()
    assert (dag.run(jobs("A") + lines, A=results), dag.ran()) == (code, ran)
    assert dag.job["NumJobStarts"] == 1


def test_a_rescue_file_past_the_most_allowed_is_not_read(rehearse):
    dag = rehearse("DAGMAN_MAX_RESCUE_NUM = 1")
    dag.files.write(str(dag.folder / "x.dag.rescue001"), "DONE A\n")
    dag.files.write(str(dag.folder / "x.dag.rescue002"), "DONE A\nDONE B\n")
    assert (dag.run(jobs("A B")), dag.ran()) == (0, "B")


def test_post_can_run_after_a_failed_pre(rehearse):
    text = jobs("A") + "SCRIPT PRE A s\nSCRIPT POST A s"
    assert rehearse().run(text, "-AlwaysRunPost", A={"pre": [1], "post": [0]}) == 0


@pytest.mark.parametrize("lines", ["", "max_materialize = 2"])
def test_one_failed_job_takes_its_cluster_with_it(rehearse, lines):
    dag = rehearse()
    description = f"executable = x\n+SimRunTime = 10 + 100 * ProcId\n+SimExitCode = 5\n{lines}"
    assert dag.run(f"JOB A {{\n{description}\nqueue 4\n}}") == 1
    assert [job.status for job in dag.nodes()][:2] == ["completed", "removed"]
    assert dag.job["RemoteWallClockTime"] == 10


def test_a_node_that_is_materialized_late_ends_with_its_last_job(rehearse):
    dag = rehearse()
    assert dag.run(jobs("A B") + 'PARENT A CHILD B\nVARS A n="3" max_materialize="1"') == 0
    assert (dag.ran(), dag.job["RemoteWallClockTime"]) == ("A A A B", 40)


def test_limits_count_nodes_and_ready_nodes_go_by_priority(rehearse):
    dag = rehearse()
    text = jobs("A B C D") + 'VARS ALL_NODES n="2"\nPRIORITY C 5\nPRIORITY A -1'
    assert dag.run(text, "-maxjobs", "1", "-priority", "10") == 0
    assert dag.ran() == "C C B B D D A A"
    assert [job["JobPrio"] for job in dag.nodes()][::2] == [15, 10, 10, 9]
    assert dag.job["RemoteWallClockTime"] == 40


def test_a_category_holds_back_only_its_own(rehearse):
    dag = rehearse().submit(jobs("A B C") + "CATEGORY A big\nCATEGORY B big\nMAXJOBS big 1")
    dag.pool.advance(5)
    assert dag.queued() == "A C"
    assert dag.wait() == 0


def test_maxidle_counts_jobs_and_qedit_changes_it(rehearse):
    dag = rehearse("START = false").submit(jobs("A B C D"), "-maxidle", "2")
    dag.pool.advance(60)
    assert dag.queued() == "A B"
    dag.pool.run("mc_qedit 1 DAGMan_MaxIdle 3")
    dag.pool.advance(10)
    assert dag.queued() == "A B C"


@pytest.mark.parametrize(
    ("bad", "final", "code", "told"), [(0, 0, 0, "0 0"), (1, 0, 0, "2 1"), (0, 9, 1, "0 0")]
)
def test_final_runs_last_and_decides(rehearse, bad, final, code, told):
    dag = rehearse()
    text = jobs("A") + 'FINAL F job.sub\nVARS F words="$(DAG_STATUS) $(FAILED_COUNT)"'
    assert dag.run(text, A={"exit_code": [bad]}, F={"exit_code": [final]}) == code
    assert (dag.ran(), dag.nodes()[-1]["Args"]) == ("A F", told)


def test_a_removed_dag_takes_its_sub_dags_and_still_runs_final(rehearse):
    dag = rehearse()
    (dag.folder / "inner.dag").write_text(jobs("Deep"))
    dag.submit(
        jobs("A") + "SUBDAG EXTERNAL S inner.dag\nPARENT A CHILD S\nRETRY S 3\nFINAL F job.sub"
    )
    dag.pool.advance(15)
    dag.pool.remove(dag.id)
    dag.pool.advance(60)
    fates = {job.get("DAGNodeName"): job.status for job in dag.pool.jobs()}
    assert fates == {
        None: "removed",
        "A": "completed",
        "S": "removed",
        "Deep": "removed",
        "F": "completed",
    }
    assert dag.rescued() == "A" and dag.exists("inner.dag.rescue001")
    assert dag.pool.run("mc_q -af ClusterId").stdout == ""


def test_a_service_is_not_counted_and_ends_with_the_dag(rehearse):
    dag = rehearse()
    assert dag.run('SERVICE S job.sub\nVARS S t="9999"\n' + jobs("A")) == 0
    assert ([job.status for job in dag.nodes()], dag.job["DAG_NodesTotal"]) == (
        ["removed", "completed"],
        1,
    )


def test_nodes_wait_for_the_provisioner_to_say_so(rehearse):
    dag = rehearse().submit('PROVISIONER P job.sub\nVARS P t="100"\n' + jobs("A"))
    dag.pool.advance(50)
    assert dag.queued() == "P"
    dag.pool.run("mc_qedit 2 ProvisionerState 2")
    dag.pool.advance(6)
    assert dag.queued() == "P A"
    assert dag.wait() == 0


def test_a_halted_dag_ends_once_its_jobs_have(rehearse):
    dag = rehearse().submit(DIAMOND)
    dag.pool.advance(5)
    dag.files.write(str(dag.folder / "x.dag.halt"), "")
    assert (dag.wait(), dag.job["DAG_Status"], dag.rescued()) == (1, 6, "A")


def test_a_save_point_can_be_gone_back_to(rehearse):
    dag = rehearse()
    text = jobs("A B C") + "PARENT A CHILD B\nPARENT B CHILD C\nSAVE_POINT_FILE B"
    assert dag.run(text) == 0
    assert (dag.run(text, "-load_save", "B-x.dag.save"), dag.ran()) == (0, "B C")


def test_a_node_that_cannot_be_submitted_fails_at_once(rehearse):
    dag = rehearse()
    assert dag.run(jobs("A") + "JOB B none.sub\nPARENT A CHILD B\nRETRY B 3") == 1
    assert dag.job["RemoteWallClockTime"] == 10
    assert "cannot read none.sub" in dag.read("x.dag.dagman.out")


def test_a_node_that_the_schedd_refuses_is_tried_again_and_spares_the_others(rehearse):
    rule = 'SUBMIT_REQUIREMENT_NAMES = R\nSUBMIT_REQUIREMENT_R = DAGNodeName =!= "B"\n'
    dag = rehearse(rule + "DAGMAN_MAX_SUBMIT_ATTEMPTS = 3")
    assert (dag.run(jobs("A B C")), dag.ran(), dag.job["DAG_JobsSubmitted"]) == (1, "A C", 2)
    assert dag.read("x.dag.dagman.out").count("submit attempt failed") == 3


def test_a_node_has_only_its_first_queue_statement(rehearse):
    dag = rehearse()
    (dag.folder / "two.sub").write_text("executable = x\nqueue 2\nqueue\n")
    assert (dag.run("JOB A two.sub"), dag.ran()) == (0, "A A")
    assert "two.sub, line 3: as on HTCondor, a node ignores" in dag.read("x.dag.dagman.out")


def test_a_dag_that_nests_itself_stops(rehearse):
    dag = rehearse()
    assert dag.run("SUBDAG EXTERNAL Again x.dag") == 1
    assert "job 1 is running this DAG already" in dag.read("x.dag.dagman.out")


def test_config_files_and_the_environment_set_knobs(rehearse):
    dag = rehearse()
    (dag.folder / "d.config").write_text("DAGMAN_MAX_JOBS_IDLE = 7\nDAGMAN_MAX_PRE_SCRIPTS = 8")
    dag.run("CONFIG d.config\nENV SET _CONDOR_DAGMAN_MAX_PRE_SCRIPTS=9")
    assert (dag.job["DAGMan_MaxIdle"], dag.job["DAGMan_MaxPreScripts"]) == (7, 9)


def test_the_files_that_monitors_read(rehearse):
    dag = rehearse()
    text = DIAMOND + "NODE_STATUS_FILE st\nJOBSTATE_LOG js\nDOT x.dot\nSCRIPT POST A s"
    assert dag.run(text, B={"exit_code": [3]}) == 1
    states = re.findall(r'Node = "(\w)";\n  NodeStatus = (\d)', dag.read("st"))
    assert states == [("D", "7"), ("B", "6"), ("C", "5"), ("A", "5")]
    assert [line.split()[2:4] for line in dag.read("js").splitlines() if " B " in line] == [
        ["SUBMIT", "3.0"], ["EXECUTE", "3.0"], ["JOB_TERMINATED", "3.0"], ["JOB_FAILURE", "3"],
    ]  # fmt: skip
    assert '"A" -> "B";' in dag.read("x.dot")
    assert re.findall(r"^\d+", dag.read("x.dag.nodes.log"), re.M)[:4] == [
        "000",
        "001",
        "005",
        "016",
    ]
    assert dag.read("x.dag.dagman.out").endswith("EXITING WITH STATUS 1\n")


def test_the_last_status_file_counts_nodes_that_were_cut_short_as_failed(rehearse):
    dag = rehearse().submit(
        "JOB A job.sub\nJOB B job.sub\nSCRIPT DEFER 1 60 PRE B s\nNODE_STATUS_FILE st",
        B={"pre": [1]},
    )
    dag.pool.advance(5)
    dag.pool.remove(dag.id)
    dag.pool.advance(5)
    text = dag.read("st")
    assert 'DagStatus = 6; /* "STATUS_ERROR (removed)" */' in text
    assert re.findall(r"Nodes(\w+) = 2;", text) == ["Total", "Failed"]
    assert re.findall('StatusDetails = "Was STATUS_(.*)"', text) == ["SUBMITTED", "PRERUN"]


@pytest.mark.parametrize(
    ("lines", "tag"),
    [
        ('+pegasus_site = "far"', "far"),
        ('+pegasus_site = \\\n"far away"', "far away"),
        ('site = far\n+pegasus_site = "$(site)"', "-"),
        ('+job_tag_name = "+Where"\n+where = far', "far"),
        ('+job_tag_name = "executable"', "a"),
    ],
)
def test_the_job_state_log_has_a_nodes_tag_and_each_trys_job(rehearse, lines, tag):
    dag = rehearse()
    (dag.folder / "a.sub").write_text(f"executable = a\n{lines}\nqueue")
    dag.run("JOB A a.sub\nSCRIPT POST A s\nRETRY A 1\nJOBSTATE_LOG js", A={"post": [1, 0]})
    assert re.findall(r"POST_SCRIPT_(?:FAILURE|SUCCESS) (.*)", dag.read("js")) == [
        f"2.0 {tag} - 1",
        f"3.0 {tag} - 2",
    ]


@pytest.mark.parametrize(("flag", "jobs_each"), [("-maxjobs", 1), ("-maxidle", 3)])
def test_a_limit_that_ends_a_long_burst_leaves_no_cluster_unused(rehearse, flag, jobs_each):
    dag = rehearse("DAGMAN_MAX_SUBMITS_PER_INTERVAL = 5")
    nodes = "".join(f"JOB N{number} job.sub\n" for number in range(40))
    assert dag.run(f'{nodes}VARS ALL_NODES n="{jobs_each}"', flag, str(21 * jobs_each)) == 0
    assert {job["ClusterId"] for job in dag.nodes()} == set(range(2, 42))
