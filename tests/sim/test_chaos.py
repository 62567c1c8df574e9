import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from minicondor.chaos.run import run_chaos
from minicondor.chaos.shrink import shrink
from minicondor.daemons.dagman.submitting import Submitting
from minicondor.daemons.schedd import event_logs, shadow, store
from minicondor.daemons.schedd.claims import Claims
from minicondor.daemons.schedd.counts import Counts
from minicondor.daemons.startd.machine import Machine
from minicondor.dag.progress import Progress
from minicondor.sim.pool import SimulatedPool
from minicondor.why.answer import Answer


@pytest.mark.parametrize("seed", range(30))
def test_the_invariants_hold(seed):
    assert run_chaos(seed).problem is None


def test_a_seed_replays():
    assert run_chaos(3, logs=True) == run_chaos(3, logs=True)


def is_found(pattern, **options):
    problems = (run_chaos(seed, **options).problem for seed in range(30))
    return any(re.search(pattern, problem) for problem in problems if problem)


def test_the_starvation_of_6_6_is_caught():
    assert is_found("could run, but is still idle", profile="condor-6.6")


def keeps_a_claim(monkeypatch):
    monkeypatch.setattr(
        Claims, "release", lambda claims, claim, *_, **__: claims._claims.pop(claim.id)
    )


def forgets_history(monkeypatch):
    make = store.Changes.make
    monkeypatch.setattr(store.Changes, "make", lambda own, db: make(replace(own, history=()), db))


def writes_events_twice(monkeypatch, with_text=""):
    store = event_logs.EventLogs.store

    def twice(logs, changes, **options):
        events = changes.events
        events.update({path: 2 * text for path, text in events.items() if with_text in text})
        store(logs, changes, **options)

    monkeypatch.setattr(event_logs.EventLogs, "store", twice)


def carves_without_subtracting(monkeypatch):
    monkeypatch.setattr(Machine, "_resize", lambda machine, slot, *_: machine.publish(slot))
    monkeypatch.setattr(SimulatedPool, "check", lambda _: None)  # Or that finds it first.


def starts_node_0_alone(monkeypatch):
    started = shadow.Shadow.node_started

    def as_if_started(own, node, scratch):
        own.scratches[node] = scratch
        return started(own, node) if node else own._go_on_starting()

    monkeypatch.setattr(shadow.Shadow, "staged", as_if_started)


def miscounts_held_jobs(monkeypatch):
    count = Counts.count
    monkeypatch.setattr(
        Counts, "count", lambda own, job, by: count(own, job, 1 if job.status == 5 else by)
    )


def ignores_a_dags_edges(monkeypatch):
    def start_all(progress):
        for name, node in progress.dag.nodes.items():
            if node.kind.has_edges:
                progress.runs[name].waiting_for = 0
                progress._start(node)

    monkeypatch.setattr(Progress, "_start_first_nodes", start_all)


def submits_a_node_twice(monkeypatch):
    describe = Submitting._describe

    def twice(own, *arguments):
        describe(own, *arguments)
        own._send()
        describe(own, *arguments)

    monkeypatch.setattr(Submitting, "_describe", twice)


def never_says_never(monkeypatch):
    monkeypatch.setattr(Answer, "never", False)


@pytest.mark.parametrize(
    ("bug", "problem"),
    [
        (keeps_a_claim, "has leaked|is still idle"),
        (forgets_history, "has 0 history record"),
        (writes_events_twice, "and 2 final event"),
        (carves_without_subtracting, "over-committed"),
        (starts_node_0_alone, "only a part of gang|without running whole"),
        (miscounts_held_jobs, "in schedd, it is not true that the totals"),
        (ignores_a_dags_edges, "before its parent .* had succeeded"),
        (submits_a_node_twice, "one try of node .* twice"),
        (never_says_never, "can never run, but mc_why says"),
    ],
)
def test_a_planted_bug_is_caught(monkeypatch, bug, problem):
    bug(monkeypatch)
    assert is_found(problem)


def test_the_second_schedds_jobs_are_checked_too(monkeypatch):
    writes_events_twice(monkeypatch, with_text="(1001.")
    problems = (run_chaos(seed).problem or "" for seed in range(4, 30, 5))
    assert any(re.search(r"job 1001\.\d has .* 2 final event", problem) for problem in problems)


@pytest.mark.parametrize("seed", range(5))
def test_the_scenario_of_a_seed_plays_the_same_run(sim, seed):
    result = run_chaos(seed, settings=["CLAIM_WORKLIFE=45"], logs=True)
    played = sim.json(sim.file(result.script.toml("a seed")), "--logs")
    assert played["problem"] is None
    events = [(entry["daemon"], entry["event"]) for entry in result.story]
    assert [(entry["daemon"], entry["event"]) for entry in played["logs"]] == events


JOB = "executable = job\n+SimRunTime = 5\n"


@pytest.mark.parametrize(
    ("config", "step"),
    [
        ("EVENT_LOG = events", {"submit": f"{JOB}log = job.log\nqueue"}),
        ("", {"submit": f"{JOB}log = my.dags/events\nqueue"}),
        ("", {"submit": f"{JOB}log = job.log\nlog_xml = true\nqueue"}),
        ("", {"dag": f"JOB A {{\n{JOB}log = job.log\n}}"}),
        ("", {"dag": f"JOB A {{\n{JOB}log = job.log\nmax_materialize = 1\nqueue 2\n}}"}),
        ("DAGMAN_DEFAULT_NODE_LOG = x.dag.events", {"dag": f"JOB A {{\n{JOB}}}"}),
        ("", {"command": "mc_submit never.sub", "can_run": False}),
    ],
)
def test_a_sound_scenario_of_ones_own_passes_the_check(sim, config, step):
    sim.file(f"{JOB}requirements = false\nqueue", "never.sub")
    path = sim.folder / sim.scenario({"at": 1, **step}, config=config, until=60)
    played = sim.json(sim.file(f"{path.read_text()}[check]"))
    assert played["jobs"]
    assert played["problem"] is None


def test_a_failing_seed_shrinks_to_a_scenario_that_shows_the_bug(sim):
    with pytest.MonkeyPatch.context() as patch:
        miscounts_held_jobs(patch)
        failed = next(result for result in map(run_chaos, range(30)) if result.problem)
        small, problem = shrink(failed.script)
        name = sim.file(small.toml(problem))
        status, story = sim.run(name)
    assert len(small.steps) <= 3 < len(failed.script.steps)
    assert "the totals are those of the queue" in problem
    assert (status, story.splitlines()[-1]) == (1, f"The check fails: {problem}")
    assert sim.story(name).endswith("The check passes.\n")


def test_a_failure_prints_the_command_that_replays_it(tmp_path):
    def sim(*words):
        command = [sys.executable, "-m", "minicondor", *words]
        return subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"TMPDIR": str(tmp_path)}
        )

    done = sim("sim", "--chaos", "--seeds", "4", "--profile", "condor-6.6")
    assert done.returncode == 1
    failure, replay = done.stdout.splitlines()[:2]
    assert failure in sim(*replay.split()[2:]).stdout.splitlines()
    small = sim("sim", done.stdout.splitlines()[-2].split()[-1])
    assert (small.returncode, "could run, but is still idle" in small.stdout) == (1, True)
    assert json.loads(sim("sim", "--chaos", "--json").stdout)["failures"] == []
