"""A simulated copy of a pool of ours, which runs only as far as it is asked to.

A startd is copied when it is first sent a message, so a big pool costs little more than its ads.
"""

import math
from collections.abc import Callable
from functools import partial

from minicondor.client.live_session import LiveSession
from minicondor.client.pool_state import fetch_state
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.events.records import ClaimRefused, CycleEnded, Evicting, Preempting
from minicondor.jobs.codes import JobId, id_of
from minicondor.protocol.state import DaemonState, QueryState
from minicondor.runtime.executor import Work
from minicondor.scheduling.policy import negotiator_policy, schedd_policy
from minicondor.sim.pool import SimulatedPool
from minicondor.sim.session import SimulatedSession

_CENTRAL_PATIENCE = 4.0
_STARTD_PATIENCE = 1.0
"""Seconds. A stalled daemon is just when users ask why, so the answer goes without a time."""
_MOST_STEPS = 20_000
"""Timers that may fire. Knobs can make a pool very busy with nothing."""


class PoolCopy:
    def __init__(self, session: Session) -> None:
        """Raises UserError."""
        fetch: Callable[[str], DaemonState]
        if isinstance(session, SimulatedSession):
            state = session.pool.export(disk=False, startds=False)
            fetch = session.pool.export_daemon
        else:
            assert isinstance(session, LiveSession)
            state = fetch_state(session.impatient(_CENTRAL_PATIENCE))
            fetch = partial(session.impatient(_STARTD_PATIENCE).call_at, request=QueryState())
        self._pool = pool = SimulatedPool(session.config, start=state, fetch=fetch)
        pool.world.jobs_end = False
        pool.world.on_spawn = self._spawned
        negotiator, schedd = negotiator_policy(pool.config), schedd_policy(pool.config)
        cycle = negotiator.interval + max(negotiator.cycle_delay, negotiator.min_interval)
        passes = 2 * schedd.pass_delay + schedd.exit_delay
        self._horizon = pool.time + schedd.interval + schedd.min_interval + 2 * cycle + passes
        self._steps = self._events_read = 0
        self._starts: dict[JobId, float] = {}
        self._first_cycle: float | None = None
        self._unknown_from = math.inf

    def start_of(self, job: JobId) -> float | None:
        self._run_until(lambda: job in self._starts or self._unknown_from < math.inf)
        start = self._starts.get(job)
        return start if start is not None and start < self._unknown_from else None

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

        try:
            self._pool.advance_to(self._horizon, done)
        except UserError:  # A startd could not be fetched.
            self._steps = _MOST_STEPS

    def _read_events(self) -> None:
        story = self._pool.world.story
        for time, _, event in story[self._events_read :]:
            time += self._pool.world.state.stepped  # The story's clock never steps.
            if isinstance(event, CycleEnded) and self._first_cycle is None:
                self._first_cycle = time
            elif isinstance(event, Preempting | Evicting | ClaimRefused):
                # An evicted job takes its own time to leave. And a live startd, which is copied
                # last, refuses a claim that it has meanwhile granted to the real schedd.
                self._unknown_from = min(self._unknown_from, time)
        self._events_read = len(story)
