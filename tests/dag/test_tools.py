"""How the tools show a DAG."""

import json

import pytest

NESTED = """
JOB First job.sub
JOB Runs job.sub
SUBDAG EXTERNAL Sub inner.dag
JOB Last job.sub
PARENT First CHILD Runs Sub
PARENT Sub CHILD Last
VARS Runs t="500"
"""


def nested(rehearse, inner_vars):
    dag = rehearse()
    (dag.folder / "inner.dag").write_text(f"JOB Deep job.sub\nVARS Deep {inner_vars}")
    dag.submit(NESTED).pool.advance(20)
    return dag.pool


def rows(pool, command):
    return [line.split() for line in pool.run(command).stdout.splitlines() if " 1/5 " in line]


def why(pool):
    return json.loads(pool.run("mc_why --json 1").stdout)


def test_mc_q_shows_a_dag_as_one_batch_or_as_a_tree(rehearse):
    pool = nested(rehearse, 'request_cpus="9"')
    batch = [["user", "x.dag+1", "1/5", "00:00", "1", "1", "1", "5", "3.0", "...", "5.0"]]
    assert rows(pool, "mc_q") == rows(pool, "mc_q 1") == batch
    assert pool.run("mc_q").stdout.count(": 2 jobs; 0 completed, 0 removed, 1 idle, 1 running") == 2
    lines = pool.run("mc_q -dag -nobatch").stdout.splitlines()[3:8]
    assert [line[:26].rstrip() for line in lines] == [
        " ID      OWNER/NODENAME",
        "   1.0   user",
        "   3.0    |-Runs",
        "   4.0    |-Sub",
        "   5.0     |-Deep",
    ]
    assert pool.run("mc_q 1 -af ClusterId").stdout == "1\n"


@pytest.mark.parametrize(
    ("inner_vars", "cause", "node", "start"),
    [
        ('request_cpus="9"', "request-too-large", "Sub > Deep",
         "DAG 1.0 will never finish as things stand, because of node Sub > Deep. Job 5.0 will"),
        ('hold="true"', "held", "Sub > Deep", "DAG 1.0 waits for node Sub > Deep. Job 5.0 is held"),
        ('t="99"', "running", "Runs", "DAG 1.0 waits for node Runs. Job 3.0 is running on"),
    ],
)  # fmt: skip
def test_mc_why_names_the_node_that_holds_a_dag_up(rehearse, inner_vars, cause, node, start):
    answer = why(nested(rehearse, inner_vars))
    assert (answer["job"], answer["cause"], answer["node"]) == ("1.0", cause, node)
    assert answer["summary"].startswith(start)


def test_mc_why_looks_into_every_sub_dag(rehearse):
    dag = rehearse()
    for number in range(25):
        cores = 9 if number == 24 else 1
        text = f'JOB Deep job.sub\nVARS Deep t="500" request_cpus="{cores}"'
        (dag.folder / f"{number}.dag").write_text(text)
    dag.submit("".join(f"SUBDAG EXTERNAL S{n} {n}.dag\n" for n in range(25))).pool.advance(20)
    assert why(dag.pool)["node"] == "S24 > Deep"


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("SCRIPT DEFER 1 600 PRE A s", "node A waits for its PRE script"),
        ("CATEGORY A c\nMAXJOBS c 0", "MAXJOBS c 0 holds back"),
    ],
)
def test_mc_why_on_a_dag_that_has_no_job(rehearse, lines, words):
    dag = rehearse(profile="htcondor-23").submit(f"JOB A job.sub\n{lines}", A={"pre": [1]})
    dag.pool.advance(30)
    assert words in why(dag.pool)["summary"]


def test_mc_why_names_the_node_that_has_failed(rehearse):
    dag = rehearse().submit('JOB A job.sub\nJOB B job.sub\nVARS B t="99"', A={"exit_code": [3]})
    failure = "Node A was the first to fail: Job proc (2.0.0) failed with status 3."
    dag.pool.advance(20)
    assert failure in why(dag.pool)["details"]
    dag.wait()
    answer = why(dag.pool)
    assert answer["summary"] == f"DAG 1.0 has failed, with exit code 1. {failure}"
    assert (answer["node"], answer["cause"]) == ("A", "finished")


def test_mc_submit_points_to_the_right_tool(rehearse):
    dag = rehearse()
    (dag.folder / "flow").write_text("# A workflow\nJob A job.sub\n")
    assert "flow is a DAG: use mc_submit_dag flow" in dag.pool.run("mc_submit flow").stderr


@pytest.mark.parametrize("line", ["config = a", "JOB\t=a", "vars @=end\na\n@end"])
def test_a_macro_may_have_the_name_of_a_dag_command(rehearse, line):
    dag = rehearse()
    (dag.folder / "one").write_text(f"{line}\nexecutable = /bin/true\nqueue")
    assert dag.pool.run("mc_submit one").status == 0
