import asyncio

import pytest

from minicondor.runtime.simulated import loop as module
from minicondor.runtime.simulated.loop import SpinError, VirtualLoop


def test_timers_of_one_instant_fire_in_order_each_with_all_that_follows_from_it():
    loop, seen = VirtualLoop(), []
    for number in range(50):
        loop.call_later(0.1 * 3, loop.call_soon, seen.append, number)
        loop.call_at(0.3, seen.append, -number)
    loop.run_to(1)
    assert seen == [sign * number for number in range(50) for sign in (1, -1)]


def test_the_clock_is_exact_after_years():
    async def nap():
        await asyncio.sleep(10**8)
        await asyncio.sleep(0.001)

    loop = VirtualLoop()
    task = loop.create_task(nap())
    assert loop.run_to(10**9, task.done)
    assert loop.time() == 100_000_000.001


def test_a_spin_is_reported(monkeypatch):
    monkeypatch.setattr(module, "_MAX_STEPS_AT_ONCE", 100)
    loop = VirtualLoop()

    def again():
        loop.call_later(0, again)

    again()
    with pytest.raises(SpinError):
        loop.run_to(1)


def test_an_error_in_a_callback_is_raised():
    loop = VirtualLoop()
    loop.call_later(1, int, "x")
    with pytest.raises(ValueError, match="invalid literal"):
        loop.run_to(2)
