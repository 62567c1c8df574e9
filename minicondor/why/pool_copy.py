"""A simulated copy of a pool of ours, which runs only as far as it is asked to."""

import math
from collections.abc import Callable

from minicondor.client.pool_state import fetch_state
from minicondor.client.session import Session
from minicondor.events.records import CycleEnded, Evicting, Preempting
from minicondor.jobs.codes import JobId, id_of
from minicondor.runtime.executor import Work
from minicondor.scheduling.policy import negotiator_policy, schedd_policy
from minicondor.sim.pool import SimulatedPool
from minicondor.sim.session import SimulatedSession

_MOST_STEPS = 20_000
"""Timers that may fire. Knobs can make a pool very busy with nothing."""


class PoolCopy:
    def __init__(self, session: Session) -> None:
        """Raises UserError."""
        if isinstance(session, SimulatedSession):
            state = session.pool.export(disk=False)
        else:
            state = fetch_state(session)
        self._pool = pool = SimulatedPool(session.config, start=state)
        pool.world.jobs_end = False
        pool.world.on_spawn = self._spawned
        negotiator, schedd = negotiator_policy(pool.config), schedd_policy(pool.config)
        cycle = negotiator.interval + max(negotiator.cycle_delay, negotiator.min_interval)
        passes = 2 * schedd.pass_delay + schedd.exit_delay
        self._horizon = pool.time + schedd.interval + schedd.min_interval + 2 * cycle + passes
        self._steps = self._events_read = 0
        self._starts: dict[JobId, float] = {}
        self._first_cycle: float | None = None
        self._first_eviction = math.inf

    def start_of(self, job: JobId) -> float | None:
        # How long an evicted job takes to leave is up to that job, so nothing after is known.
        self._run_until(lambda: job in self._starts or self._first_eviction < math.inf)
        start = self._starts.get(job)
        return start if start is not None and start < self._first_eviction else None

    def next_cycle(self) -> float | None:
        self._run_until(lambda: self._first_cycle is not None)
        return self._first_cycle

    def _spawned(self, startd: str, work: Work) -> None:
        self._starts.setdefault(id_of(work.stage.job), self._pool.world.now())

    def _run_until(self, is_known: Callable[[], bool]) -> None:
        def done() -> bool:
            self._read_events()
            self._steps += 1
            return is_known() or self._steps > _MOST_STEPS

        self._pool.advance_to(self._horizon, done)

    def _read_events(self) -> None:
        story = self._pool.world.story
        for time, _, event in story[self._events_read :]:
            if isinstance(event, CycleEnded) and self._first_cycle is None:
                self._first_cycle = time
            elif isinstance(event, Preempting | Evicting):
                self._first_eviction = min(self._first_eviction, time)
        self._events_read = len(story)
