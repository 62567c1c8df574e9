"""An event loop on a virtual clock.

Stock asyncio is no simulator: timers due at one instant fire in any order, and its float clock
goes wrong after months. Here time is a whole number of microseconds, timers fire in the order in
which they were set, and all that one timer sets off is done before the next fires.
"""

import asyncio
import heapq
import itertools
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

_TICKS_A_SECOND = 1_000_000
_MAX_STEPS_AT_ONCE = 5_000_000


class SpinError(RuntimeError):
    """The pool keeps itself busy without time passing."""


class Step:
    """What asyncio needs of a Handle or a TimerHandle, at half the cost."""

    __slots__ = ("_loop", "_when", "call")

    def __init__(self, call: Callable[[], object], when: float, loop: "VirtualLoop") -> None:
        self.call: Callable[[], object] | None = call
        self._when = when
        self._loop = loop

    def __call__(self) -> None:
        if self.call:
            self.call()

    def when(self) -> float:
        return self._when

    def cancel(self) -> None:
        self.call = None
        self._loop.note_cancelled()


class VirtualLoop(asyncio.AbstractEventLoop):
    """Only what tasks, futures and timers need: there is no I/O to wait for."""

    def __init__(self) -> None:
        self._tick = 0
        self.seconds = 0.0
        self._ready: deque[Callable[[], object]] = deque()
        self._timers: list[tuple[int, int, Step]] = []
        self._sequence = itertools.count()
        self._cancelled = 0
        self._error: BaseException | None = None

    def run_to(self, moment: float, done: Callable[[], bool] = lambda: False) -> bool:
        """Run until `moment`, or until `done()` when the pool is at rest; say which it was."""
        end = round(moment * _TICKS_A_SECOND)
        outer = asyncio._get_running_loop()
        asyncio._set_running_loop(self)
        try:
            steps = self._drain(0)
            while not done():
                if not self._timers or self._timers[0][0] > end:
                    self._move_to(max(self._tick, end))
                    return False
                tick, _, timer = heapq.heappop(self._timers)
                if timer.call:
                    steps = 0 if tick > self._tick else steps
                    self._move_to(tick)
                    self._ready.append(timer.call)
                    steps = self._drain(steps)
            return True
        finally:
            asyncio._set_running_loop(outer)

    def _move_to(self, tick: int) -> None:
        self._tick, self.seconds = tick, tick / _TICKS_A_SECOND

    def _drain(self, steps: int) -> int:
        ready = self._ready
        while ready:
            ready.popleft()()
            if self._error:
                error, self._error = self._error, None
                raise error
            steps += 1
            if steps > _MAX_STEPS_AT_ONCE:
                raise SpinError(f"the pool is spinning at {self.time():g} s")
        return steps

    def fail(self, error: BaseException) -> None:
        """Have `run_to` raise this."""
        self._error = self._error or error

    def time(self) -> float:
        return self.seconds

    def call_soon(  # type: ignore[override]
        self, callback: Any, *args: Any, context: Any = None
    ) -> Step:
        step = Step(_bound(callback, args, context), self.seconds, self)
        self._ready.append(step)
        return step

    def post(self, step: Callable[[], object]) -> None:
        """A cheaper `call_soon`, which cannot be cancelled."""
        self._ready.append(step)

    def call_later(  # type: ignore[override]
        self, delay: float, callback: Any, *args: Any, context: Any = None
    ) -> Step:
        return self.call_at(self.seconds + delay, callback, *args, context=context)

    def call_at(  # type: ignore[override]
        self, when: float, callback: Any, *args: Any, context: Any = None
    ) -> Step:
        timer = Step(_bound(callback, args, context), when, self)
        tick = max(round(when * _TICKS_A_SECOND), self._tick)
        heapq.heappush(self._timers, (tick, next(self._sequence), timer))
        return timer

    def note_cancelled(self) -> None:
        self._cancelled += 1
        if self._cancelled > len(self._timers) // 2 + 100:
            self._timers = [entry for entry in self._timers if entry[2].call]
            heapq.heapify(self._timers)
            self._cancelled = 0

    def create_future(self) -> asyncio.Future[Any]:
        return asyncio.Future(loop=self)

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        return asyncio.Task(coro, loop=self, **options)

    def get_debug(self) -> bool:
        return False

    def is_running(self) -> bool:
        return asyncio._get_running_loop() is self

    def is_closed(self) -> bool:
        return False

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        if "exception" in context:
            self.fail(context["exception"])


def _bound(callback: Any, args: tuple[object, ...], context: Any) -> Callable[[], object]:
    """Only tasks and futures name a context. The rest run in that of whoever lets time pass."""
    return partial(callback, *args) if context is None else partial(context.run, callback, *args)
