"""Playing several runs: on this machine's cores, or as jobs on a pool."""

import csv
import json
import os
import signal
import subprocess
from functools import partial

import pytest

from minicondor.cli import sim as sim_command
from minicondor.cli.arguments import make_parser
from minicondor.cli.study import Played, Study, run_study
from minicondor.report.job_figures import RealJob
from minicondor.report.section import Section
from minicondor.scenario.play import play
from minicondor.scenario.reading import find_scenario, read_scenario

CASE = "lost-reschedule"
TWO_KNOBS = "--vary", "NEGOTIATOR_INTERVAL=40,300", "--vary", "SCHEDD_MIN_RESCHEDULE_GAP=30,0"


def test_several_knobs_are_varied_in_every_combination(sim):
    result = sim.json(CASE, *TWO_KNOBS, "--csv", "jobs.csv")
    assert result["knob"] == "NEGOTIATOR_INTERVAL, SCHEDD_MIN_RESCHEDULE_GAP"
    waits = {run["value"]: run["jobs"][0]["wait"] for run in result["runs"]}
    assert waits == {"40, 30": 42, "40, 0": 22, "300, 30": 302, "300, 0": 22}
    with open("jobs.csv", newline="") as file:
        for row, run in zip(csv.DictReader(file), result["runs"], strict=True):
            assert run["settings"].items() <= row.items()
    assert sim.json(CASE, *TWO_KNOBS, "--cores", "1") == result
    alone = sim.json(CASE, "--set", "NEGOTIATOR_INTERVAL=40")
    assert alone.items() <= result["runs"][0].items()


def test_a_config_file_comes_after_the_scenarios_and_before_settings(sim):
    name = sim.file("\ufeffnegotiator_interval = 40\r\n", "my $(new) policy.config")
    assert sim.json(CASE, "-c", name)["jobs"][0]["wait"] == 42
    assert sim.json(CASE, "-c", name, "--set", "NEGOTIATOR_INTERVAL=60")["jobs"][0]["wait"] == 62


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--vary", "A=1,2", "--vary", "a=3"], "twice"),
        ([f"--vary=K{n}=1,2,3" for n in range(20)], "the limit is 256"),
        (["-c", "absent.config"], "not a file"),
        (["--cores", "0"], "whole number"),
        (["--report", "s.toml"], "with .html"),
        (["--append", "a = b"], "--on"),
    ],
)
def test_bad_options(sim, flags, words):
    assert words in sim.error(CASE, *flags)


def test_a_mistake_that_only_playing_finds_is_told_once(sim):
    name = sim.scenario({"at": 1, "submit": "queue"}, until=5)
    assert "step 1: submit" in sim.error(name, "--vary", "MAX_JOBS_RUNNING=1,2,3")


def test_a_run_that_is_killed_is_told_of(sim, monkeypatch):
    monkeypatch.setattr(sim_command, "play", lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    assert "--cores" in sim.error(CASE, *TWO_KNOBS)


def test_a_study_of_a_real_pool_compares_a_proposal_with_the_present(capsys):
    scenario = read_scenario(find_scenario(CASE))
    study = Study(
        name="site",
        config=partial(scenario.config, None),
        play=lambda config, _: Played(play(scenario, config), {"1.0": RealJob("77.3", 351)}),
        has_present=True,
        preface=lambda report: Section("Trust", [f"It waited {report.totals.max_wait:g}."]),
    )

    def output(*flags):
        options = make_parser().parse_args(["sim", "--set", "NEGOTIATOR_INTERVAL=40", *flags])
        assert run_study(study, options) == 0
        return capsys.readouterr().out

    assert output().startswith(
        "It waited 302.\n\nWith the proposal in place of the present, the mean wait goes from "
        "5m2s to 42s"
    )
    result = json.loads(output("--json"))
    jobs = [*result["jobs"], *result["present"]["jobs"]]
    assert [(job["id"], job["wait"], job["real_wait"]) for job in jobs] == [
        ("77.3", 42, 351),
        ("77.3", 302, 351),
    ]


def on_a_pool(*arguments):
    command = ["minicondor", "run", "--set", "MEMORY=4096", "minicondor", "sim", *arguments]
    return subprocess.run([*command, "--on", "htcondor"], capture_output=True, text=True)


def test_runs_as_jobs_give_the_same_results(sim):
    (sim.folder / "it's here").mkdir()
    sim.file("executable = /bin/sleep\narguments = 60\nqueue 3", "it's here/job.sub")
    sim.file("include : nested.config", "new.config")
    sim.file("CLAIM_WORKLIFE = 0", "nested.config")
    (sim.folder / "it's here/config.d").mkdir()
    sim.file("NUM_CPUS = 4", "it's here/config.d/10-cores")
    (sim.folder / "it's here/config.d").chmod(0o555)
    name = sim.file(
        'pool = {until = 200, files = ["config.d"]}\n'
        'step = [{at = 0, command = "mc_submit job.sub"}]',
        "it's here/s.toml",
    )
    arguments = name, "-c", "new.config", "--vary", "MAX_JOBS_RUNNING=1,max({2, 3})"
    before = sorted(os.listdir())
    done = on_a_pool(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    assert "job.sub is sent with each job, but no file that it names" in done.stderr
    result = json.loads(done.stdout)
    assert [run["summary"]["max_wait"] for run in result["runs"]] == [120, 0]
    assert result == sim.json(*arguments)
    assert sorted(os.listdir()) == before


def test_a_job_that_is_held_ends_the_wait(sim):
    done = on_a_pool(CASE, "--append", "transfer_output_files = absent")
    assert done.returncode == 1
    assert "job 1.0 did not play its run: Job was held." in done.stderr
