"""All that simulated daemons share: the clock, chance, the network's directory and the disk."""

import asyncio
import random
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from minicondor.jobs.endings import Exit
from minicondor.story import Entry

from ..interface import Launch
from .calls import Call
from .loop import VirtualLoop
from .network import Network

if TYPE_CHECKING:
    from .runtime import SimulatedRuntime

EPOCH = 1_767_571_200
"""The wall clock at time 0: midnight UTC on Monday 5 January 2026."""


class World:
    def __init__(self, seed: int, *, encodes: bool = False) -> None:
        self.loop = VirtualLoop()  # type: ignore[abstract]
        self.random = random.Random(seed)
        self.encodes = encodes
        self.network = Network(self.loop, self.random)
        self.calls: dict[Call, None] = {}
        self.on_spawn: Callable[[Launch, asyncio.Future[Exit]], None] = lambda *_: None
        """Told of each job's process, with its exit to come."""
        self.listening: dict[str, SimulatedRuntime] = {}
        self.stores: dict[str, sqlite3.Connection] = {}
        self.event_logs: defaultdict[str, bytearray] = defaultdict(bytearray)
        self.story: list[Entry] = []
        """What the daemons have logged."""

    def now(self) -> float:
        return EPOCH + self.loop.seconds

    def partition(self, cut_off: frozenset[str]) -> None:
        """Cut these daemons off from the rest, and join all others again."""
        self.network.cut_off = cut_off
        for call in list(self.calls):
            if not self.network.joins(call.caller.name, call.peer.name):
                call.sever()
