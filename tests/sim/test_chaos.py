import json
import subprocess
import sys
from dataclasses import replace

import pytest

from minicondor.chaos.run import run_chaos
from minicondor.daemons.schedd import event_logs, shadow, store
from minicondor.daemons.schedd.claims import Claims
from minicondor.daemons.schedd.queue import Counts
from minicondor.daemons.startd.machine import Machine
from minicondor.sim.pool import SimulatedPool
from minicondor.why.answer import Answer


@pytest.mark.parametrize("seed", range(30))
def test_the_invariants_hold(seed):
    assert run_chaos(seed).problem is None


def test_a_seed_replays():
    assert run_chaos(3, logs=True) == run_chaos(3, logs=True)


def first_problem(**options):
    problems = (run_chaos(seed, **options).problem for seed in range(30))
    return next(filter(None, problems), "none")


def test_the_starvation_of_6_6_is_caught():
    assert "could run, but is still idle" in first_problem(profile="condor-6.6")


def keeps_a_claim(monkeypatch):
    monkeypatch.setattr(
        Claims, "release", lambda claims, claim, *_, **__: claims._claims.pop(claim.id)
    )


def forgets_history(monkeypatch):
    make = store.Changes.make
    monkeypatch.setattr(store.Changes, "make", lambda own, db: make(replace(own, history=()), db))


def writes_events_twice(monkeypatch):
    deliver = event_logs.EventLogs.deliver
    twice = lambda logs, texts: deliver(logs, {path: 2 * text for path, text in texts.items()})  # noqa: E731
    monkeypatch.setattr(event_logs.EventLogs, "deliver", twice)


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
        (never_says_never, "can never run, but mc_why says"),
    ],
)
def test_a_planted_bug_is_caught(monkeypatch, bug, problem):
    bug(monkeypatch)
    found = first_problem()
    assert any(words in found for words in problem.split("|")), found


def test_a_failure_prints_the_command_that_replays_it():
    def sim(*words):
        command = [sys.executable, "-m", "minicondor", *words]
        return subprocess.run(command, capture_output=True, text=True)

    done = sim("sim", "--chaos", "--seeds", "4", "--profile", "condor-6.6")
    assert done.returncode == 1
    failure, replay = done.stdout.splitlines()[:2]
    assert failure in sim(*replay.split()[2:]).stdout.splitlines()
    assert json.loads(sim("sim", "--chaos", "--json").stdout)["failures"] == []
