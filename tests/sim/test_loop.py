import pytest

from minicondor.runtime.simulated import loop as module
from minicondor.runtime.simulated.loop import SpinError, VirtualLoop


def test_timers_of_one_instant_fire_in_order_each_with_all_that_follows_from_it():
    loop, seen = VirtualLoop(0), []
    for number in range(50):
        loop.at(0.1 * 3, lambda number: loop.soon(seen.append, number), number)
        loop.at(0.3, seen.append, -number)
    loop.run_to(1)
    assert seen == [sign * number for number in range(50) for sign in (1, -1)]


def test_the_clock_is_exact_after_years():
    loop, seen = VirtualLoop(0), []
    loop.at(10**8, lambda _: loop.at(loop.seconds + 0.001, seen.append, "woke"), None)
    assert loop.run_to(10**9, lambda: bool(seen))
    assert loop.seconds == 100_000_000.001


def test_a_spin_is_reported(monkeypatch):
    monkeypatch.setattr(module, "_MAX_STEPS_AT_ONCE", 100)
    loop = VirtualLoop(0)

    def again(_):
        loop.at(loop.seconds, again, None)

    again(None)
    with pytest.raises(SpinError):
        loop.run_to(1)


def test_an_error_in_a_step_is_raised():
    loop = VirtualLoop(0)
    loop.at(1, int, "x")
    with pytest.raises(ValueError, match="invalid literal"):
        loop.run_to(2)
