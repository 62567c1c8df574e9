import json
import subprocess
import sys

import pytest

from minicondor.chaos.run import run_chaos
from minicondor.daemons.schedd import event_logs, shadow, store
from minicondor.daemons.schedd.claims import Claimer
from minicondor.daemons.startd.machine import Machine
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
    monkeypatch.setattr(Claimer, "give_back", lambda *_: None)


def forgets_history(monkeypatch):
    monkeypatch.setattr(store.Store, "add_history", lambda *_: None)


def writes_events_twice(monkeypatch):
    deliver = event_logs.EventLogs.deliver
    twice = lambda logs, texts: deliver(logs, {path: 2 * text for path, text in texts.items()})  # noqa: E731
    monkeypatch.setattr(event_logs.EventLogs, "deliver", twice)


def carves_without_subtracting(monkeypatch):
    monkeypatch.setattr(Machine, "_resize", lambda machine, slot, *_: machine._publish(slot))


def starts_node_0_alone(monkeypatch):
    async def start_all(self):
        return await self._start(self._nodes[0])

    monkeypatch.setattr(shadow.Shadow, "_start_all", start_all)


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
