"""Timers that have names, so that those which are set can be exported with a daemon's state."""

from abc import abstractmethod
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

K = TypeVar("K", bound=Hashable)


class Timer(Protocol):
    due: float
    order: int
    """Of the timers that are due at one instant, the lowest fires first."""

    def cancel(self) -> None: ...


class SetAlarm(NamedTuple):
    name: str
    key: Hashable
    due: float
    order: int


class Timers:
    """The part of a Runtime that keeps time."""

    def __init__(self) -> None:
        self.alarms: dict[str, Alarms[Any]] = {}

    @abstractmethod
    def now(self) -> float:
        """Seconds since the Unix epoch."""

    @abstractmethod
    def set_timer(self, delay: float, ring: Callable[[K], object], key: K) -> Timer:
        """Call `ring(key)` after the delay, unless the daemon has stopped."""

    def set_last_timer(self, ring: Callable[[K], object], key: K) -> Timer:
        """Call `ring(key)` with no delay, but after the messages that have come already."""
        return self.set_timer(0, ring, key)

    def cancel_alarms(self) -> None:
        for alarms in self.alarms.values():
            for key in list(alarms.timers):
                alarms.cancel(key)

    def set_alarms(self) -> list[SetAlarm]:
        return [
            SetAlarm(name, key, timer.due, timer.order)
            for name, alarms in self.alarms.items()
            for key, timer in alarms.timers.items()
        ]


class Alarms(Generic[K]):
    """Alarms that differ only in a key, such as a claim's id. Make them as the daemon is made."""

    def __init__(self, runtime: Timers, name: str, ring: Callable[[K], object]) -> None:
        self._runtime = runtime
        self._ring = ring
        self.timers: dict[K, Timer] = {}
        if runtime.alarms.setdefault(name, self) is not self:
            raise ValueError(f"two alarms are named {name!r}")

    def set(self, key: K, delay: float) -> None:
        """Ring once, after `delay`, and not at the time set before."""
        if timer := self.timers.get(key):
            timer.cancel()
        self.timers[key] = self._runtime.set_timer(delay, self.fire, key)

    def within(self, key: K, delay: float) -> None:
        """Ring after `delay`, unless already set to ring no later."""
        timer = self.timers.get(key)
        if timer is None or self._runtime.now() + max(delay, 0) < timer.due - 5e-7:
            self.set(key, delay)

    def cancel(self, key: K) -> None:
        if timer := self.timers.pop(key, None):
            timer.cancel()

    def due(self, key: K) -> float | None:
        timer = self.timers.get(key)
        return timer.due if timer else None

    def fire(self, key: K) -> None:
        del self.timers[key]
        self._ring(key)


class Alarm:
    """An alarm of which a daemon has only one."""

    def __init__(self, runtime: Timers, name: str, ring: Callable[[], object]) -> None:
        self._runtime = runtime
        self._alarms: Alarms[None] = Alarms(runtime, name, lambda _: ring())
        self.set = partial(self._alarms.set, None)
        self.within = partial(self._alarms.within, None)
        self.cancel = partial(self._alarms.cancel, None)

    @property
    def due(self) -> float | None:
        timer = self._alarms.timers.get(None)
        return timer.due if timer else None

    def after_messages(self) -> None:
        """Ring once the messages that have come are dealt with, unless already set."""
        if not self._alarms.timers:
            self._alarms.timers[None] = self._runtime.set_last_timer(self._alarms.fire, None)
