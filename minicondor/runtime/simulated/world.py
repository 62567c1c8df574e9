"""All that simulated daemons share: the clock, chance, the network's directory and the disk."""

import random
import sqlite3
from collections import defaultdict
from typing import TYPE_CHECKING

from minicondor.story import Entry

from .loop import VirtualLoop

if TYPE_CHECKING:
    from .runtime import SimulatedRuntime

EPOCH = 1_767_571_200
"""The wall clock at time 0: midnight UTC on Monday 5 January 2026."""


class World:
    def __init__(self, seed: int, latency: float = 0.0) -> None:
        self.loop = VirtualLoop()  # type: ignore[abstract]
        self.random = random.Random(seed)
        self.latency = latency
        self.listening: dict[str, SimulatedRuntime] = {}
        self.stores: dict[str, sqlite3.Connection] = {}
        self.event_logs: defaultdict[str, bytearray] = defaultdict(bytearray)
        self.story: list[Entry] = []
        """What the daemons have logged."""

    def now(self) -> float:
        return EPOCH + self.loop.time()
