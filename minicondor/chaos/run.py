"""One chaos run: from a seed, a random pool, workload and faults, held against the invariants."""

import random
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from minicondor.config import load_pool_config
from minicondor.events.records import StatusChanged
from minicondor.events.rendering import LogLine, entry_of
from minicondor.jobs.actions import Action
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId
from minicondor.protocol.message import Unreachable
from minicondor.protocol.queue import Act, NewCluster, QueryQueue, Selection, Submit
from minicondor.runtime.simulated.network import NetworkQuality
from minicondor.runtime.state import StateError
from minicondor.sim.pool import HOST, SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.submit import read_submit_file

from .draw import LONGEST_JOB, PROFILES, draw_config, draw_machines, draw_work
from .invariants import ViolationError, Watcher

_STEPS = 40
_QUIET = 2 * 3600.0
"""No timer is nearly this long, so a pool in which no job has changed for so long is done."""
_MOST_ENTRIES = 30_000
"""A run logs about a thousand."""


@dataclass(frozen=True, slots=True)
class Result:
    seed: int
    jobs: int
    faults: int
    problem: str | None
    story: Sequence[LogLine] = ()


def run_chaos(
    seed: int, profile: str | None = None, settings: Sequence[str] = (), *, logs: bool = False
) -> Result:
    run = ChaosRun(seed, profile, settings)
    problem = None
    try:
        with closing(run.pool):
            run.play()
    except (ViolationError, StateError) as violation:
        problem = f"at {run.pool.time:g} s, {violation}"
    except Exception as error:
        if logs:
            raise
        problem = f"at {run.pool.time:g} s, a daemon crashed: {error!r}"
    story = list(map(entry_of, run.pool.world.story)) if logs else []
    return Result(seed, len(run.can_run), run.faults, problem, story)


class ChaosRun:
    def __init__(self, seed: int, profile: str | None = None, settings: Sequence[str] = ()) -> None:
        self._chance = chance = random.Random(f"chaos {seed}")
        self._machines = draw_machines(chance)
        drawn = chance.choice(PROFILES)
        config = load_pool_config(
            host=HOST,
            environ={},
            profile=profile or drawn,
            extra=draw_config(chance, self._machines),
            settings=settings,
            nodes=len(self._machines),
        )
        self._latency = chance.choice((0, 0.001, 0.02))
        self.pool = SimulatedPool(config, seed, self._latency, strict=seed % 2 == 0)
        self._session = SimulatedSession(self.pool, cwd="/")
        self._watcher = Watcher(self.pool, self._machines)
        self._daemons = ["collector", "negotiator", "schedd", *(m.name for m in self._machines)]
        self._dead: list[str] = []
        self.can_run: dict[JobId, bool] = {}
        self.faults = 0

    def play(self) -> None:
        self.take_steps(_STEPS)
        self._mend()
        self.pool.call(Act(Action.RELEASE, Selection(), "chaos is over"))
        self._settle()
        self._watcher.check_end(self.can_run, bytes(self.pool.world.disk.event_logs["/jobs.log"]))

    def take_steps(self, count: int) -> None:
        """Submit, act on jobs, and make and mend faults, with a pause after each."""
        steps = self._submit, self._act, self._crash, self._partition, self._storm, self._mend
        weights = 5, 2, *(self._chance.choice((0, 1, 3)) for _ in range(3)), 4
        for step in self._chance.choices(steps, weights, k=count):
            with suppress(Unreachable):
                step()
            self._pause()

    def _submit(self) -> None:
        work, session = draw_work(self._chance), self._session
        number = session.call(NewCluster())
        with self.pool.sources():
            clusters, _ = read_submit_file(work.text(), None, session, lambda: number)
        session.call(Submit(clusters))
        for proc in range(1 if work.universe == "parallel" else work.procs):
            self.can_run[number, proc] = work.can_run(self._machines)

    def _act(self) -> None:
        actions = Action.HOLD, Action.RELEASE, Action.RELEASE, Action.REMOVE, Action.VACATE
        jobs = self.pool.call(QueryQueue(Selection(), ("ClusterId", "ProcId"))).jobs
        if jobs:
            job = self._chance.choice(jobs)
            proc = self._chance.choice((job.integer("ProcId"), WHOLE_CLUSTER))
            chosen = Selection(((job.integer("ClusterId"), proc),))
            for action in self._chance.choices(actions, k=self._chance.randint(1, 2)):
                self.pool.call(Act(action, chosen, "chaos"))

    def _crash(self) -> None:
        name = self._chance.choice(["schedd", *self._daemons])
        self._note_fault()
        self.pool.crash(name)
        if self._chance.random() < 0.5:
            self.pool.restart(name)
        else:
            self._dead.append(name)

    def _partition(self) -> None:
        self._note_fault()
        self.pool.partition(self._chance.sample(self._daemons, self._chance.randint(1, 2)))

    def _storm(self) -> None:
        self._note_fault()
        jitter, drop, repeat = (self._chance.choice((0, 0.1, 0.5, 1)) for _ in range(3))
        self.pool.set_network(NetworkQuality(self._latency, jitter, drop, repeat))

    def _note_fault(self) -> None:
        self.faults += 1
        self._watcher.calm_since = None

    def _mend(self) -> None:
        if self._watcher.calm_since is None:
            self.pool.partition([])
            self.pool.set_network(NetworkQuality(self._latency))
            while self._dead:
                self.pool.restart(self._dead.pop())
            self._watcher.calm_since = self.pool.time

    def _pause(self) -> None:
        """Let time pass. Half the pauses end after a few events, so that faults strike early."""
        story = self.pool.world.story
        enough = len(story) + self._chance.choice((self._chance.randint(1, 12), 10**9))
        self._advance(self._chance.choice((0.05, 3, 30, LONGEST_JOB)), enough)

    def _settle(self) -> None:
        story = self.pool.world.story
        while len(story) < _MOST_ENTRIES:
            seen = len(story)
            self._advance(_QUIET, _MOST_ENTRIES)
            busy = any(isinstance(logged.event, StatusChanged) for logged in story[seen:])
            if not busy and len(story) < _MOST_ENTRIES:
                return
        raise ViolationError("jobs go on starting and stopping for ever")

    def _advance(self, seconds: float, entries: float = float("inf")) -> None:
        def done() -> bool:
            self._watcher.check()
            self.pool.check()
            return len(self.pool.world.story) >= entries

        self.pool.advance_to(self.pool.time + seconds, done)
