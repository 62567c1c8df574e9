"""Reading DAG files, and the mistakes that submit reports."""

import pytest

from minicondor import UserError
from minicondor.dag import language
from minicondor.dag.files import Files
from minicondor.dag.language import DagReader
from minicondor.dag.model import ScriptKind
from minicondor.dag.options import from_job_arguments, from_mapping, from_words, job_arguments


@pytest.fixture
def read(tmp_path):
    def read(text, *more, **others):
        for name, content in {"x": text, **others}.items():
            (tmp_path / f"{name}.dag").write_text(content, newline="")
        reader = DagReader(Files(), str(tmp_path))
        reader.read(["x.dag", *more], use_dag_dir=False)
        return reader.finish()

    return read


def edges(dag):
    return {name: " ".join(node.children) for name, node in dag.nodes.items() if node.children}


@pytest.mark.parametrize(
    "change", [str, str.lower, lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n")]
)
def test_a_file_as_people_save_it(read, change):
    dag = read(change('PARENT a CHILD b\nJOB a "my a.sub" DIR d\n\tJOB b b.sub NOOP\nRETRY a 2\n'))
    a, b = dag.nodes.values()
    assert (edges(dag), a.source, a.folder, a.retries, b.is_noop) == (
        {"a": "b"},
        "my a.sub",
        "d",
        2,
        True,
    )


def test_a_whole_number_may_have_a_point(read):
    node = read("JOB A a\nRETRY A 3.0\nPRIORITY A -20.").nodes["A"]
    assert (node.retries, node.priority) == (3, -20)


def test_vars_and_scripts(read):
    dag = read(
        'JOB A a\nFINAL F f\nVARS ALL_NODES x="1" +Y = "say \\"\\\\\\""\nVARS A APPEND X="2"\n'
        'SCRIPT DEFER 3 9 POST A p.sh \\\n "a b" #c'
    )
    a, final = dag.nodes.values()
    assert list(a.variables.values()) == [("X", "2", True), ("My.Y", 'say "\\"', None)]
    assert a.scripts[ScriptKind.POST][:3] == (("p.sh", '"a', 'b"', "#c"), 3, 9)
    assert not final.variables


def test_many_to_many_edges_meet_in_a_join_node(read):
    dag = read("JOB A a\nJOB B a\nJOB C a\nJOB D a\nPARENT A B CHILD D C")
    join = "_condor_join_node1"
    assert edges(dag) == {"A": join, "B": join, join: "C D"}


def test_splices_have_their_own_names_and_categories(read):
    pair = "JOB In a\nJOB Out a\nPARENT In CHILD Out\nCATEGORY In c\nCATEGORY Out +all\nMAXJOBS c 1"
    dag = read(
        "SPLICE P pair.dag\nSPLICE Q outer.dag\nPARENT P CHILD Q",
        pair=pair,
        outer="SPLICE R pair.dag",
    )
    assert edges(dag) == {"P+In": "P+Out", "P+Out": "Q+R+In", "Q+R+In": "Q+R+Out"}
    assert [node.category for node in dag.nodes.values()] == ["P+c", "+all", "Q+R+c", "+all"]
    assert dag.category_limits == {"P+c": 1, "Q+R+c": 1}


def test_pins_connect_splices(read):
    part = "JOB A a\nJOB B a\nPIN_IN A 1\nPIN_IN B 2\nPIN_OUT A 2\nPIN_OUT B 1"
    dag = read("SPLICE P part.dag\nSPLICE Q part.dag\nCONNECT P Q", part=part)
    assert edges(dag) == {"P+A": "Q+B", "P+B": "Q+A"}


def test_included_and_further_files(read):
    dag = read("INCLUDE y.dag\nJOB B b\nPARENT A CHILD B", "y.dag", y="JOB A a")
    assert (list(dag.nodes), edges(dag)) == (["0.B", "0.A", "1.A"], {"0.A": "0.B"})


@pytest.mark.parametrize(
    "text",
    [
        "JOB A { DIR d\nx = 1\n}",
        "NODE A @=end\nx = 1\n@end DIR d",
        "JOB A S DIR d\nSUBMIT-DESCRIPTION S {\nx = 1\n}",
    ],
)
def test_inline_descriptions(read, text):
    node = read(text).nodes["A"]
    assert (node.inline, node.folder) == ("x = 1", "d")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("JOBB B job.sub", "Did you mean JOB?"),
        ("JOB B", "the file is missing. Write: JOB name"),
        ("JOB A job.sub", "there is a node A already, at x.dag, line 1"),
        ("JOB Child job.sub", "Child is a keyword"),
        ("JOB B+C job.sub", "cannot hold `+`"),
        ("JOB B job.sub # two", "a comment needs a line of its own"),
        ("JOB B {", "never closed"),
        ("PARENT A CHILD a", "there is no node 'a'. Did you mean A?"),
        ("PARENT A", "needs a parent, CHILD and a child"),
        ("PARENT A CHILD A", "closes a cycle, in which no node can start: A -> A"),
        ("RETRY A many", "must be a whole number"),
        ("PRIORITY A 1.5", "must be a whole number"),
        ("VARS A x=bare", "'x=bare' is not a name, `=` and a value in quotes"),
        ('VARS A x="C:\\dir"', "write \\\\ for a backslash"),
        ("SCRIPT AFTER A s", "stands where PRE or POST or HOLD should"),
        ("SPLICE S x.dag", "x.dag includes or splices itself"),
        ("INCLUDE none.dag", "cannot read none.dag"),
        ("DONE B", "there is no node 'B'"),
        ("REJECT", "must not be run"),
    ],
)
def test_a_mistake_is_reported_at_submit_with_its_line(rehearse, line, message):
    dag = rehearse()
    (dag.folder / "x.dag").write_text(f"JOB A job.sub\n# A comment\n{line}\n")
    done = dag.pool.run("mc_submit_dag x.dag")
    assert done.status == 1 and done.stderr.startswith("ERROR: x.dag, line 3: ")
    assert message in done.stderr
    assert not dag.pool.jobs() and not dag.exists("x.dag.condor.sub")


@pytest.mark.parametrize(
    ("more", "start"),
    [("", "ERROR: x.dag, line 1: there is no none.sub"),
     ("JOB B job.sub", "WARNING: x.dag, line 1"),
     ("SCRIPT PRE A s", ""), ("JOB B job.sub\nPARENT B CHILD A", "")],
)  # fmt: skip
def test_a_missing_submit_file_is_reported_unless_something_may_make_it(rehearse, more, start):
    dag = rehearse()
    (dag.folder / "x.dag").write_text(f"JOB A none.sub\n{more}")
    assert dag.pool.run("mc_submit_dag x.dag").stderr[: len(start) or None] == start


def test_a_second_submit_needs_a_flag(rehearse):
    dag = rehearse()
    dag.run("")
    assert "Give -force" in dag.pool.run("mc_submit_dag x.dag").stderr
    assert dag.run("", "-update_submit") == 0


def test_splices_that_multiply_reach_a_limit(read, monkeypatch):
    monkeypatch.setattr(language, "MAX_STEPS", 100_000)
    levels = {f"l{n}": f"SPLICE A l{n + 1}.dag\nSPLICE B l{n + 1}.dag" for n in range(40)}
    with pytest.raises(UserError, match="more than 100,000 lines and edges"):
        read("SPLICE S l0.dag", **levels, l40="")


@pytest.mark.parametrize("text", ["JOB A a\nJOB B a\nJOB C a", "JOB A a\nINCLUDE y.dag"])
def test_too_many_nodes_are_refused(read, monkeypatch, text):
    monkeypatch.setattr(language, "MAX_NODES", 2)
    with pytest.raises(UserError, match="has more than 2 nodes"):
        read(text, y="JOB B a\nJOB C a")


def test_options_are_the_same_by_every_way_in():
    typed = from_words(
        ["-F", "-MAXJ", "2", "--UseDagDir", "-dontalwaysrunpost", "-include_env", "A", "x.dag"]
    )
    given = {"force": True, "MaxJobs": 2, "usedagdir": 1, "PostRun": False, "include_env": ["A"]}
    passed = from_job_arguments(list(job_arguments(typed)))
    passed.lock_file = ""
    assert typed == from_mapping("x.dag", given) == passed
    assert (typed.force, typed.max_jobs, typed.always_run_post) == (True, 2, False)
