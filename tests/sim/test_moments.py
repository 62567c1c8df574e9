"""How a Runtime notices a step of the wall clock, and what it then moves."""

import time
from dataclasses import dataclass, field

import pytest

from minicondor.runtime.live.clock import WallClock
from minicondor.runtime.moments import Moment, move_moments


@dataclass(slots=True)
class Part:
    heard: Moment
    date: float = 100.0
    others: dict = field(default_factory=dict)


def test_each_moment_moves_once_and_dates_and_never_stay():
    shared, never = Part(50.0), Part(0.0)
    state = Part(100.0, others={"a": [shared, (shared, never)]})
    shared.others["back"] = state
    move_moments(state, -20)
    assert (state.heard, shared.heard, never.heard, state.date) == (80, 30, 0, 100)


@pytest.mark.parametrize("step", [3600, -3600])
def test_a_live_clock_steps_only_when_it_catches_up(monkeypatch, step):
    monkeypatch.setattr(time, "monotonic", lambda: 10.0)
    monkeypatch.setattr(time, "time", lambda: 5000.0)
    clock = WallClock()
    monkeypatch.setattr(time, "time", lambda: 5000.0 + step)
    assert clock.now() == 5000
    assert (clock.catch_up(), clock.catch_up(), clock.now()) == (step, 0, 5000 + step)
