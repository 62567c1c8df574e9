"""How long a command waits for a pool, and how it tells its user."""

import sys
import time

from minicondor.protocol.message import Unreachable

NOTICE_AFTER = 2.0
GIVE_UP_AFTER = 25.0


class Patience:
    """One wait, which begins when this is made. `what` completes "waiting for ..."."""

    def __init__(self, what: str, *, verbose: bool, patience: float | None = None) -> None:
        self._patience = patience or GIVE_UP_AFTER
        self._what = what
        self._owes_notice = verbose
        self._began = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def check(self) -> None:
        """Call this often. It says once what is awaited, and in the end raises Unreachable."""
        if self._owes_notice and self.elapsed >= NOTICE_AFTER:
            self._owes_notice = False
            print(f"Waiting for {self._what}...", file=sys.stderr, flush=True)
        if self.elapsed >= self._patience:
            raise Unreachable(
                f"gave up waiting for {self._what} after {self._patience:g} s; "
                "see `minicondor ps` and `minicondor logs`"
            )

    def pause(self, seconds: float = 0.002) -> None:
        """Sleep before the next look at whatever is awaited."""
        self.check()
        time.sleep(seconds)
