"""When things will happen in a pool of ours, found by running a copy of it in virtual time.

In the copy nothing is submitted and no job ends by itself. Most answers need no time, so it is
made only on demand. A live pool is copied by a fork of its master, which has the daemons loaded.
"""

from collections.abc import Callable, Iterable
from functools import cached_property

from minicondor.client.live_session import LiveSession
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import JobId
from minicondor.protocol.state import Outlook, QueryOutlook

_PATIENCE = 10.0
"""Seconds, after which the answer goes without a time."""
_UNKNOWN = Outlook((), None)


class Future:
    def __init__(self, session: Session, jobs: Iterable[JobId]) -> None:
        """`jobs` are those whose starts may be asked for."""
        self._session = session
        self._jobs = tuple(jobs)
        self._await_outlook: Callable[[], Outlook] | None = None

    def begin(self) -> None:
        """Have a live pool's copy begin to run now, while the caller does other work."""
        if isinstance(self._session, LiveSession) and self._await_outlook is None:
            try:
                request = QueryOutlook(self._jobs, self._session.schedd)
                self._await_outlook = self._session.impatient(_PATIENCE).order(request)
            except UserError:
                self._await_outlook = lambda: _UNKNOWN

    def start_of(self, job: JobId) -> float | None:
        """None if it does not start within a few cycles, or only after another job is evicted."""
        return self._starts.get(job)

    def next_cycle(self) -> float | None:
        return self._outlook.first_cycle

    @cached_property
    def _starts(self) -> dict[JobId, float]:
        return dict(self._outlook.starts)

    @cached_property
    def _outlook(self) -> Outlook:
        self.begin()
        try:
            return self._await_outlook() if self._await_outlook else self._simulated_outlook()
        except UserError:  # A daemon is away, or the pool will not stand still.
            return _UNKNOWN

    def _simulated_outlook(self) -> Outlook:
        from minicondor.sim.session import SimulatedSession

        from .pool_copy import simulated_outlook

        assert isinstance(self._session, SimulatedSession)
        return simulated_outlook(self._session.pool, QueryOutlook(self._jobs, self._session.schedd))
