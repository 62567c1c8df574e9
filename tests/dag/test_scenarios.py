"""DAGs in scenarios: their results, and their critical paths."""

import pytest

from minicondor import UserError
from minicondor.report.figures import Report
from minicondor.scenario.play import play
from minicondor.scenario.reading import examples, read_scenario, scenario_of
from minicondor.timeline.rows import BarKind, path_rows

JOB = "SUBMIT-DESCRIPTION j {\nexecutable = j\n}\n"


def report(folder, dag, nodes=4, **step):
    tables = {"pool": {"until": "1h", "nodes": nodes}, "step": [{"at": 0, "dag": dag, **step}]}
    scenario = scenario_of(str(folder / "s.toml"), tables)
    return Report(play(scenario, scenario.config()))


def test_the_critical_path_accounts_for_a_dags_whole_life():
    scenario = read_scenario(examples()["dag"])
    playback = play(scenario, scenario.config())
    [dag], dagman = Report(playback).dags, playback.timeline.jobs[0]
    assert (dag.path, dag.by_status["running"]) == (["Fetch", "Right", "Merge"], 180)
    assert dag.duration == dagman.finished - dagman.submitted
    assert dag.dagman_timers > 30 and dag.negotiator_timers > 15
    [row] = path_rows(playback.timeline)
    running = [bar.text for bar in row.bars if bar.kind is BarKind.RUNNING]
    assert running == ["Fetch", "Right", "Right", "Merge"]


def test_under_a_limit_the_path_goes_through_the_node_that_made_room(tmp_path):
    results = {"*": {"run_time": "1m"}}
    text = JOB + "JOB A j\nJOB B j\nJOB C j"
    [dag] = report(tmp_path, text, flags=["-maxjobs", "1"], results=results).dags
    assert (dag.path, dag.duration, dag.dagman_timers) == (["A", "B", "C"], 180, 0)


def test_the_path_goes_into_sub_dags_and_names_a_wait_for_a_slot(tmp_path):
    (tmp_path / "inner.dag").write_text(JOB + "JOB X j\nJOB Y j")
    (tmp_path / "x.dag").write_text(JOB + "JOB A j\nSUBDAG EXTERNAL S inner.dag\nPARENT A CHILD S")
    [dag] = report(tmp_path, "x.dag", nodes=1, results={"*": {"run_time": 10}}).dags
    assert (dag.path, dag.data()["waited_for"]) == (["A", "S > Y"], {"busy-slot": 10})


def test_results_that_no_node_gets_draw_a_warning(tmp_path):
    [warning] = report(tmp_path, JOB + "JOB A j", results={"B": {"pre": 1}}).warnings
    assert "no node of the DAG fits 'B'" in warning


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"dag": "JOB A"}, "step 1: dag: step1.dag, line 1: the file is missing"),
        ({"dag": JOB, "results": {"A": {"exit": 1}}}, "A: there is no key 'exit'"),
        ({"dag": JOB, "results": {"A": {"post": [0, 300]}}}, "post is '300', but must be an exit"),
    ],
)
def test_a_mistake_in_a_step_is_named(tmp_path, step, message):
    with pytest.raises(UserError, match=message):
        report(tmp_path, **step)
