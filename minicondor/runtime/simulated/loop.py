"""An event loop on a virtual clock.

Stock asyncio is no simulator: timers due at one instant fire in any order, and its float clock
goes wrong after months. Here time is a whole number of microseconds, timers fire in the order in
which they were set, and all that one timer sets off is done before the next fires.
"""

import heapq
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from ..alarm import SetAlarm, Timers

_TICKS_A_SECOND = 1_000_000
_MAX_STEPS_AT_ONCE = 5_000_000

Step = Callable[[Any], object]


class SpinError(RuntimeError):
    """The pool keeps itself busy without time passing."""


class VirtualTimer:
    __slots__ = ("argument", "due", "order", "step")

    def __init__(self, due: float, order: int, step: Step, argument: object) -> None:
        self.due = due
        self.order = order
        self.step: Step | None = step
        self.argument = argument

    def cancel(self) -> None:
        self.step = None

    def fire(self) -> None:
        if self.step:
            self.step(self.argument)


class VirtualLoop:
    def __init__(self, epoch: float, seconds: float = 0.0, stepped: float = 0.0) -> None:
        self.origin = epoch
        """The wall clock's reading at time 0. The story is dated from this, through any step."""
        self.epoch = epoch + stepped
        """The wall clock reads this plus `seconds`."""
        self.last_order = 0
        self.most_steps = _MAX_STEPS_AT_ONCE
        """With more than this at one instant, the pool is taken to be spinning."""
        self.ready: deque[tuple[Step, object]] = deque()
        """The steps to take before any timer fires, each with its argument."""
        self._last: deque[VirtualTimer] = deque()
        self._timers: list[tuple[int, int, VirtualTimer]] = []
        self._tidy_at = 1000
        self._move_to(round(seconds * _TICKS_A_SECOND))

    def run_to(self, moment: float, done: Callable[[], bool] | None = None) -> bool:
        """Run until `moment`, or until `done()` when the pool is at rest; say which it was."""
        end, timers = round(moment * _TICKS_A_SECOND), self._timers
        steps = self.drain()
        while not (done and done()):
            while timers and timers[0][2].step is None:
                heapq.heappop(timers)
            if not timers or timers[0][0] > end:
                self._move_to(max(self._tick, end))
                return False
            tick, _, timer = heapq.heappop(timers)
            if tick > self._tick:
                self._move_to(tick)
                steps = 0
            timer.fire()
            steps = self.drain(steps + 1)
        return True

    def drain(self, steps: int = 0) -> int:
        """Take every step that is ready, and add their number to `steps`."""
        ready = self.ready
        for taken in range(steps, self.most_steps):
            if ready:
                step, argument = ready.popleft()
                step(argument)
            elif self._last:
                self._last.popleft().fire()
            else:
                return taken
        raise SpinError(f"the pool is spinning at {self.seconds:g} s")

    def _move_to(self, tick: int) -> None:
        self._tick = tick
        self.seconds = tick / _TICKS_A_SECOND
        self.now = self.epoch + self.seconds

    def step_clock(self, seconds: float) -> None:
        """Move the wall clock. Each timer has as long to go as before. Call it when at rest."""
        self.epoch += seconds
        self._move_to(self._tick)
        for tick, _, timer in self._timers:
            timer.due = self.epoch + tick / _TICKS_A_SECOND

    def soon(self, step: Step, argument: object) -> VirtualTimer:
        """Take a step before any timer fires."""
        timer = VirtualTimer(self.now, 0, step, argument)
        self.ready.append((VirtualTimer.fire, timer))
        return timer

    def last(self, step: Step, argument: object) -> VirtualTimer:
        """Take a step before any timer fires, once no other is ready."""
        self._last.append(VirtualTimer(self.now, 0, step, argument))
        return self._last[-1]

    def at(self, seconds: float, step: Step, argument: object, order: int = 0) -> VirtualTimer:
        """Take a step so many seconds after time 0. Give an `order` only to restore a timer."""
        if not order:
            order = self.last_order = self.last_order + 1
        tick = max(round(seconds * _TICKS_A_SECOND), self._tick)
        timer = VirtualTimer(self.epoch + tick / _TICKS_A_SECOND, order, step, argument)
        heapq.heappush(self._timers, (tick, order, timer))
        if len(self._timers) > self._tidy_at:
            self._timers[:] = [entry for entry in self._timers if entry[2].step]
            heapq.heapify(self._timers)
            self._tidy_at = 2 * len(self._timers) + 1000
        return timer

    def restore(self, owner: Timers, saved: Iterable[SetAlarm], *, keep_order: bool) -> None:
        """Set alarms again. `keep_order` is for those that an export of this loop has saved."""
        for name, key, due, order in sorted(saved, key=lambda alarm: alarm.order):
            alarms, order = owner.alarms[name], order if keep_order else 0
            alarms.timers[key] = self.at(due - self.epoch, alarms.fire, key, order)

    def timers_for(self, step: Step) -> list[VirtualTimer]:
        return [timer for _, _, timer in self._timers if timer.step == step]
