"""Runs a simulated copy of a pool of ours, until the jobs in question have started.

A startd is copied when it is first sent a message, so a big pool costs little more than its ads.
"""

import math
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from minicondor.client.live_session import LiveSession
from minicondor.client.pool_state import fetch_state
from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.events.records import ClaimRefused, CycleEnded, Evicting, Preempting
from minicondor.folder import PoolFolder
from minicondor.jobs.codes import JobId, id_of
from minicondor.protocol.message import SCHEDD
from minicondor.protocol.state import DaemonState, Outlook, PoolState, QueryOutlook, QueryState
from minicondor.runtime.executor import Work
from minicondor.runtime.roster import Roster
from minicondor.scheduling import timer_bounds
from minicondor.scheduling.policy import negotiator_policy, schedd_policy
from minicondor.sim.pool import SimulatedPool

_CENTRAL_PATIENCE = 4.0
_STARTD_PATIENCE = 1.0
"""Seconds. A stalled daemon is just when users ask why, so the answer goes without a time."""
_MOST_STEPS = 20_000
"""Timers that may fire. Knobs can make a pool very busy with nothing."""


def live_outlook(folder: PoolFolder, roster: Roster, query: QueryOutlook) -> Outlook:
    """Raises UserError if a daemon is away, or the pool will not stand still."""
    session = LiveSession({}, folder)
    state = fetch_state(session.impatient(_CENTRAL_PATIENCE), roster.switches())
    fetch = partial(session.impatient(_STARTD_PATIENCE).call_at, request=QueryState())
    return _Copy(roster.config, state, fetch).run(query)


def simulated_outlook(pool: SimulatedPool, query: QueryOutlook) -> Outlook:
    state = pool.export(disk=False, startds=False)
    return _Copy(pool.config, state, pool.export_daemon).run(query)


class _Copy:
    def __init__(
        self, config: Config, state: PoolState, fetch: Callable[[str], DaemonState]
    ) -> None:
        self._pool = pool = SimulatedPool(config, start=state, fetch=fetch)
        pool.world.jobs_end = False
        pool.world.on_spawn = self._spawned
        self._steps = self._events_read = 0
        self._awaited: set[JobId] = set()
        self._schedd = SCHEDD
        self._starts: dict[JobId, float] = {}
        self._first_cycle: float | None = None
        self._unknown_from = math.inf

    def run(self, query: QueryOutlook) -> Outlook:
        pool, config = self._pool, self._pool.config
        self._awaited, self._schedd = set(query.jobs), query.schedd
        longest = timer_bounds.until_start(schedd_policy(config), negotiator_policy(config))
        # A startd that cannot be fetched ends the run. What happened before that still holds.
        with closing(pool), suppress(UserError):
            pool.advance_to(pool.time + longest, self._has_seen_enough)
        sure = [(job, start) for job, start in self._starts.items() if start < self._unknown_from]
        return Outlook(tuple(sure), self._first_cycle)

    def _spawned(self, startd: str, work: Work) -> None:
        if work.stage.schedd == self._schedd:
            job = id_of(work.stage.job)
            self._starts.setdefault(job, self._pool.world.now())
            self._awaited.discard(job)

    def _has_seen_enough(self) -> bool:
        self._read_events()
        self._steps += 1
        knows_starts = not self._awaited or self._unknown_from < math.inf
        return (knows_starts and self._first_cycle is not None) or self._steps > _MOST_STEPS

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
