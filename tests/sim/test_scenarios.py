"""Scenario files, their steps and their mistakes."""

import os
import subprocess
import sys

import pytest

from minicondor.cli import progress
from minicondor.config.knobs import KNOBS, Kind
from minicondor.tools.launch import TOOLS

POOL = '[pool]\nuntil = "1h"\n'
STEP = f'{POOL}[[step]]\nat = 1\ncommand = "mc_q"\n[[step]]\n'


def sleep(at, seconds, more="", **keys):
    text = f"executable = /bin/sleep\narguments = {seconds}\nlog = ./job.log\n{more}\nqueue"
    return {"at": at, "submit": text, **keys}


def command(at, text):
    return {"at": at, "command": text}


def test_with_no_scenario_the_examples_are_listed(sim):
    assert "Case 1: a job waits 302 s" in sim.story()
    assert "Did you mean lost-reschedule?" in sim.error("lost-reshedule")


def test_steps_run_in_order_of_time_as_their_users(sim):
    result = sim.play(
        command("1m", "condor_q -allusers -af Owner JobStatus"),
        sleep(10, 100, "+SimExitCode = 3", user="alice"),
        command(200, "mc_history -af ExitCode"),
        until=200,
    )
    expected = {"id": "1.0", "submitted": 10, "starts": [10], "finished": 110, "user": "alice"}
    assert result["jobs"][0].items() >= expected.items()
    assert [(c["at"], c["stdout"]) for c in result["commands"]] == [(60, "alice 2\n"), (200, "3\n")]


def test_every_tool_is_a_step(sim):
    result = sim.play(*(command(0, f"mc_{tool} -help") for tool in TOOLS), until=0)
    assert all(ran["stdout"] for ran in result["commands"])
    assert len(result["commands"]) == len(TOOLS)


def test_a_failing_command_is_recorded(sim):
    result = sim.play(command(1, "mc_hold 9.0"), command(2, "mc_submit"), sleep(3, 1), until=9)
    assert [ran["exit"] for ran in result["commands"]] == [1, 1]
    assert result["jobs"][0]["status"] == "completed"


def test_files_are_found_beside_the_scenario(sim, monkeypatch):
    sim.file("NUM_CPUS = 3", "site.config")
    sim.file("executable = a\nrequest_cpus = 2\n+SimRunTime = 5\nqueue", "job.sub")
    name = sim.scenario(command(1, "mc_submit job.sub"), until=10, files=["site.config"])
    monkeypatch.chdir("/")
    summary = sim.json(str(sim.folder / name))["summary"]
    assert (summary["cores"], summary["core_seconds"]) == (3, 10)


def test_waits_overlap_with_later_steps_and_stop_at_until(sim):
    result = sim.play(
        command(10, "mc_wait job.log"),
        sleep(10, "inf"),
        sleep(10, "inf"),
        command(20, "mc_wait job.log 1"),
        command(21, "mc_wait -wait 5 job.log 1"),
        command(22, "mc_wait job.log 2"),
        command(50, "mc_rm 1"),
        until=100,
    )
    ends = [(ran["exit"], ran["ended"]) for ran in result["commands"]]
    assert ends == [(1, 10), (0, 50), (1, 26), (1, 100), (0, 50)]
    assert [job["status"] for job in result["jobs"]] == ["removed", "running"]


def test_latency_delays_a_start(sim):
    [job] = sim.play(sleep(10, 5), until=60, latency="10ms")["jobs"]
    assert 10 < job["submitted"] < job["starts"][0] < 11
    assert job["waited_for"] == {"messages": job["wait"]}


def test_the_command_line_overrides_the_scenario(sim):
    assert sim.json("lost-reschedule", "--profile", "fast")["jobs"][0]["wait"] == 0
    assert sim.json("lost-reschedule", "--set", "NEGOTIATOR_INTERVAL=70")["jobs"][0]["wait"] == 72


def test_a_scenario_saved_on_windows_means_the_same(sim):
    text = (
        f'{POOL}\n[[step]]\nat = 5\nsubmit = """\nexecutable = sleep\narguments = 7\nqueue\n"""\n'
    )
    clean = sim.json(sim.file(text))
    assert clean["jobs"][0]["finished"] == 12
    assert sim.json(sim.file("\ufeff" + text.replace("\n", "\r\n"))) == clean


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["[pool]", "until is missing"]),
        ("[pool]\nuntil = 2h", ["line 2", "need quotes"]),
        ("[pool]\nuntil = 'soon'", ["[pool]: until", "'soon'"]),
        ("[pool]\nuntil = nan", ["[pool]: until"]),
        (f"{POOL}node = 3", ["[pool]", "'node'", "Did you mean nodes?"]),
        (f"{POOL}nodes = true", ["nodes", "whole number"]),
        (f"{POOL}profile = 'old'", ["profile", "condor-6.6"]),
        (f"{POOL}config = 'NEGOTIATOR_INTERVAL = x +'", ["config", "NEGOTIATOR_INTERVAL"]),
        (f"{POOL}files = ['absent']", ["absent"]),
        (f"{POOL}[step]\nat = 1", ["[[step]]"]),
        (f"{POOL}[[steps]]", ["Did you mean step?"]),
        (f"{POOL}nodes = 2\n[[machine]]", ["nodes", "[[machine]]"]),
        (f"{POOL}[[machine]]\n[[machine]]\nconfig = 'START = ('", ["machine 2: config", "START"]),
        (f"{POOL}[[machine]]\nconfig = 'use ROLE : Submit'", ["machine 1: config, line 1"]),
        (f"{POOL}[workload]\ntrace = 'absent.swf'", ["[workload]: trace", "absent.swf"]),
        (f"{STEP}command = 'mc_q'", ["step 2", "at is missing"]),
        (f"{STEP}at = -1\ncommand = 'mc_q'", ["step 2: at", "-1"]),
        (f"{STEP}at = 00:01:00\ncommand = 'mc_q'", ["step 2: at", "00:01:00"]),
        (f"{STEP}at = '2h'\ncommand = 'mc_q'", ["step 2: at", "until"]),
        (f"{STEP}at = 1", ["step 2", "one, and only one"]),
        (f"{STEP}at = 1\ncomand = 'mc_q'", ["step 2", "Did you mean command?"]),
        (f"{STEP}at = 1\ncommand = 'mc_hodl 1'", ["step 2: command", "Did you mean mc_hold?"]),
        (f"{STEP}at = 1\ncommand = 'mc_q \"a'", ["step 2: command", "quotes"]),
        (f"{STEP}at = 1\ncommand = 'mc_q | grep x'", ["step 2: command", "no shell", "|"]),
        (f"{STEP}at = 1\ncommand = 'mc_q >out'", ["step 2: command", "no shell", ">"]),
        (f"{STEP}at = 1\nsubmit = 'job.sub'", ["step 2: submit", "mc_submit FILE"]),
        (f"{STEP}at = 1\ncommand = ''", ["step 2: command"]),
        (f"{STEP}at = 1\ncommand = 'mc_q'\nuser = 'a b'", ["step 2: user"]),
        (f'{STEP}at = 1\nsubmit = "universe = x\\nqueue"', ["step 2: submit", "line 1"]),
        (f"{STEP}at = 1\nsubmit = 'executable = a'", ["step 2: submit", "queue"]),
        pytest.param("a = " + "[" * 5000, ["too deeply"], id="deep"),
        pytest.param(POOL.encode("utf-16"), ["UTF-8"], id="utf-16"),
    ],
)
def test_a_mistake_is_one_message_that_names_its_place(sim, text, words):
    message = sim.error(sim.file(text))
    assert [word for word in ["s.toml", *words] if word not in message] == []


def test_a_submit_while_the_schedd_is_down_is_lost_and_the_run_goes_on(sim):
    outage = {"at": 1, "crash": "schedd"}, {"at": 9, "restart": "schedd"}
    [job] = sim.play(*outage, sleep(5, 1), sleep(20, 1), until=30)["jobs"]
    assert (job["submitted"], job["status"]) == (20, "completed")
    assert "step 3: submit: jobs were not queued, as the schedd was down" in sim.stderr


def test_a_quoted_operator_reaches_the_tool(sim):
    steps = sleep(1, 9), command(2, """mc_q -af "ProcId < 1" 'false || true' 2\\>1""")
    assert sim.play(*steps, until=2)["commands"][0]["stdout"] == "true true true\n"


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ('+SimRunTime = "5m"', 'step 1: submit: +SimRunTime = "5m" is ignored'),
        ("+SimRuntme = 5", "Did you mean +SimRunTime?"),
        ("+SimExitCod = 5", "Did you mean +SimExitCode?"),
        ('+simruntime = 5\n+SimName = "a"', ""),
    ],
)
def test_a_setting_that_a_simulated_job_cannot_read_is_warned_of(sim, line, warning):
    sim.play(sleep(1, 9, line), until=2)
    assert warning in sim.stderr
    assert sim.stderr.count("WARNING") == bool(warning)


def test_bad_submit_text_is_found_before_time_is_spent(sim):
    late = {"at": "1000w", "submit": "universe = x\nqueue"}
    assert "step 1: submit" in sim.error(sim.scenario(late, until="1000w"))


@pytest.mark.parametrize(
    "flags",
    [
        ["--vary", "NEGOTIATOR_INTERVAL"],
        ["--vary", "NEGOTIATOR_INTERVAL=1,,2"],
        ["--csv", "absent/jobs.csv"],
        ["--plot", "a.png", "--vary", "A=1,2"],
    ],
)
def test_a_bad_flag_is_named(sim, flags):
    assert flags[0] in sim.error("lost-reschedule", *flags)


def test_plot_draws_the_run(sim):
    pytest.importorskip("matplotlib")
    sim.story("lost-reschedule", "--plot", "case.svg")
    assert "lost-reschedule" in (sim.folder / "case.svg").read_text()


@pytest.mark.parametrize(
    ("terminal", "patience", "shown"), [(True, 0, True), (True, 1e6, False), (False, 0, False)]
)
def test_progress_shows_only_for_a_long_run_on_a_terminal(
    sim, monkeypatch, terminal, patience, shown
):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "_PATIENCE", patience)
    assert sim.json("hold-release")["commands"][0]["stdout"] == "Job 1.0 held\n"
    assert ("hold-release" in sim.stderr) == shown


def test_the_seed_alone_decides_the_output(sim):
    chance = "+SimRunTime = 20 + random(100)"
    name = sim.scenario(
        *(sleep(n, 0, chance, user=f"u{n % 3}") for n in range(12)),
        sleep(5, 0, f"universe = parallel\nmachine_count = 3\n{chance}"),
        command(70, "mc_q -allusers -long"),
        command(70, "mc_q -allusers"),
        command(70, "mc_status -long"),
        command(70, "mc_wait -echo job.log"),
        profile="htcondor-23",
        until="20m",
        latency="1ms",
    )
    words = [sys.executable, "-m", "minicondor", "sim", name, "--json", "--logs", "--seed", "7"]
    runs = [
        subprocess.Popen(words, stdout=subprocess.PIPE, env=os.environ | variables, text=True)
        for variables in (
            {"PYTHONHASHSEED": "1", "TZ": "EST5"},
            {"PYTHONHASHSEED": "2", "TZ": "JST-9", "_CONDOR_NEGOTIATOR_INTERVAL": "7"},
        )
    ]
    outputs = [run.communicate()[0] for run in runs]
    assert outputs == [sim.story(*words[4:])] * 2
    assert sim.json(name, "--seed", "8")["jobs"] != sim.json(name, "--seed", "7")["jobs"]


@pytest.mark.parametrize(
    "knob", [knob.name for knob in KNOBS.values() if knob.kind is Kind.NUMBER and not knob.least]
)
def test_a_number_too_small_for_a_timer_counts_as_0(sim, knob):
    job = "executable = job\n+SimRunTime = 20\nperiodic_hold = JobStatus == 9\n"
    steps = (
        {"at": 1, "submit": f"{job}queue"},
        {"at": 2, "submit": f"{job}universe = parallel\nmachine_count = 2\nqueue"},
        {"at": 3, "dag": f"JOB A {{\n{job}}}\n"},
    )
    config = f"DAEMON_LIST = $(DAEMON_LIST) DEFRAG\n{knob} = "
    tiny, zero = (sim.play(*steps, nodes=2, until=90, config=config + n) for n in ("1e-320", "0"))
    assert tiny["jobs"] == zero["jobs"]
