"""How simulated messages travel, and what can go wrong on the way."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from .loop import VirtualLoop

TOOL = "tool"
"""The sender of the tools' requests, which no partition cuts off."""


@dataclass(frozen=True, slots=True)
class NetworkQuality:
    delay: float = 0.0
    """Seconds that every message takes."""
    jitter: float = 0.0
    """Up to this much more. Datagrams overtake each other; a connection keeps its order."""
    drop: float = 0.0
    """The chance that a datagram is lost."""
    repeat: float = 0.0
    """The chance that it comes twice."""


class Network:
    def __init__(self, loop: VirtualLoop, chance: random.Random) -> None:
        self._loop = loop
        self._chance = chance
        self._last_arrival: dict[tuple[str, str], float] = {}
        self.quality = NetworkQuality()
        self.cut_off: frozenset[str] = frozenset()
        """Daemons that can reach each other, but none of the rest."""

    def joins(self, one: str, other: str) -> bool:
        return (one in self.cut_off) == (other in self.cut_off) or TOOL in (one, other)

    def stream(self, sender: str, receiver: str, arrive: Callable[[], None]) -> None:
        now = self._loop.seconds
        last = self._last_arrival.get((sender, receiver), -1.0)
        delay = self._delay()
        if delay or last >= now:
            arrival = self._last_arrival[sender, receiver] = max(now + delay, last)
            self._loop.call_at(arrival, arrive)
        else:
            self._loop.post(arrive)

    def datagram(self, arrive: Callable[[], None]) -> None:
        if self._happens(self.quality.drop):
            return
        for _ in range(1 + self._happens(self.quality.repeat)):
            if delay := self._delay():
                self._loop.call_later(delay, arrive)
            else:
                self._loop.post(arrive)

    def _delay(self) -> float:
        quality = self.quality
        return quality.delay + (self._chance.uniform(0, quality.jitter) if quality.jitter else 0)

    def _happens(self, chance: float) -> bool:
        return bool(chance) and self._chance.random() < chance
