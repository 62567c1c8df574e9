"""When things will happen in a pool of ours, found by running a copy of it in virtual time.

In the copy nothing is submitted and no job ends by itself. It is made only when it is first asked
about, since most answers need no time.
"""

from functools import cached_property
from typing import TYPE_CHECKING

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import JobId

if TYPE_CHECKING:
    from .pool_copy import PoolCopy


class Future:
    def __init__(self, session: Session) -> None:
        self._session = session

    def start_of(self, job: JobId) -> float | None:
        """None if it does not start within a few cycles, or only after another job is evicted."""
        return self._copy.start_of(job) if self._copy else None

    def next_cycle(self) -> float | None:
        return self._copy.next_cycle() if self._copy else None

    @cached_property
    def _copy(self) -> "PoolCopy | None":
        from .pool_copy import PoolCopy

        try:
            return PoolCopy(self._session)
        except UserError:  # A daemon is away, or the pool will not stand still.
            return None
