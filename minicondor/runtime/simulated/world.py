"""All that simulated daemons share: the clock, chance, the network, the disk and the story."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from minicondor.classad import Ad
from minicondor.events.records import DaemonEvent, Logged
from minicondor.jobs.endings import Exit
from minicondor.protocol.queue import Cluster

from ..executor import Work
from .disk import Disk, DiskState
from .loop import VirtualLoop
from .network import Network, NetworkState

EPOCH = 1_767_571_200
"""The usual wall clock at time 0: midnight UTC on Monday 5 January 2026."""


@dataclass(slots=True)
class Process:
    """A simulated job's process."""

    exit_code: int
    left: float
    """The seconds that it had yet to run when it was started or last resumed."""


@dataclass(slots=True)
class WorldState:
    epoch: float
    seconds: float = 0.0
    stepped: float = 0.0
    """The sum of the wall clock's steps."""
    last_order: int = 0
    chance: tuple[Any, ...] | None = None
    network: NetworkState = field(default_factory=NetworkState)
    processes: dict[str, dict[str, Process]] = field(default_factory=dict)
    """By startd, and by the id of the claim."""
    failing_until: dict[str, float] = field(default_factory=dict)
    """By part of the disk, the `seconds` until which a write to it fails."""
    keep_alives: dict[str, tuple[float, float]] | None = field(default_factory=dict)
    """By daemon, when a keep-alive is due and the time between two. None once they are sent in
    earnest. Until a datagram can be lost, they would tell the collector nothing new."""
    programs: dict[str, Any] = field(default_factory=dict)
    """Only in an exported state: the DAGMans among those processes, each as a SavedProgram."""
    descriptions: dict[str, Ad] = field(default_factory=dict)
    """By startd, what its scripts would print."""


class World:
    def __init__(self, seed: int, state: WorldState, disk: DiskState | None, *, strict: bool):
        """A `strict` world takes no short cuts: it encodes each message, and makes each write."""
        self.state = state
        self.strict = strict
        self.loop = VirtualLoop(state.epoch, state.seconds, state.stepped)
        self.loop.last_order = state.last_order
        self.random = random.Random(seed)
        if state.chance:
            self.random.setstate(state.chance)
        self.network = Network(self.loop, self.random, state.network)
        self.disk = Disk(disk, self.loop, state.failing_until, lazy=not strict)
        self.story: list[Logged] = []
        """The events that the daemons have emitted."""
        self.jobs_end = True
        """If false, a job runs until it is signalled, and its memory is not known."""
        self.on_switch_off: Callable[[str], None] = lambda _: None
        """It stands for the master, which a daemon asks to stop it."""
        self.on_decision: Callable[[Logged, Any], None] | None = None
        """Told of each event that comes with evidence, while that is still true."""
        self.launch_dagman: Callable[[Any, Any], None] = lambda runtime, state: None
        self.programs: dict[str, Any] = {}
        """The runtimes of the DAGMans that run, by the keys of their processes."""
        self.on_node_queued: Callable[[Sequence[Cluster]], None] | None = None
        """Told of the clusters that a DAGMan submits."""
        self.on_spawn: Callable[[str, Work], None] | None = None
        """Told of each job's process, and its startd."""
        self.on_exit: Callable[[str, Exit], None] | None = None
        """Told of its end, by the claim's id."""

    def now(self) -> float:
        return self.loop.now

    def record(self, daemon: str, event: DaemonEvent) -> Logged:
        """Add an event to the story."""
        logged = Logged(self.loop.origin + self.loop.seconds, daemon, event)
        self.story.append(logged)
        return logged

    def step_clock(self, seconds: float) -> None:
        self.loop.step_clock(seconds)
        self.state.stepped += seconds
        implied = self.state.keep_alives or {}
        implied.update({name: (due + seconds, gap) for name, (due, gap) in implied.items()})

    def export(self, *, programs: bool) -> WorldState:
        """The state, which shares its parts with this world until it is packed.

        Without `programs`, a DAGMan is only a process that runs on.
        """
        return replace(
            self.state,
            seconds=self.loop.seconds,
            last_order=self.loop.last_order,
            programs={key: each.saved() for key, each in self.programs.items() if programs},
            chance=self.random.getstate(),
            network=replace(self.network.state, in_flight=self.network.in_flight()),
        )
