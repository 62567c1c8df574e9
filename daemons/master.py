"""The master: starts the daemons, restarts any that dies, and leaves no process behind.

It has no event loop, so that a daemon is a fork with everything already imported. Each daemon
leads a session, which its jobs inherit; that is how a dead startd's jobs are found.
"""

import os
import signal
from collections.abc import Sequence
from dataclasses import dataclass

from minicondor.errors import UserError
from minicondor.runtime.interface import Log
from minicondor.runtime.live.nursery import Nursery
from minicondor.runtime.roster import Role

_FIRST_BACK_OFF, _LAST_BACK_OFF = 0.1, 30.0
_STEADY = 10.0
"""A daemon that has lived this long is restarted at once."""
_STOP_PATIENCE = 5.0


@dataclass(slots=True)
class _Charge:
    role: Role
    started: float
    back_off: float = 0.0


class Master:
    def __init__(self, nursery: Nursery, log: Log) -> None:
        self._nursery = nursery
        self._log = log
        self._running: dict[int, _Charge] = {}
        self._resting: list[tuple[float, _Charge]] = []

    def start(self, waves: Sequence[Sequence[Role]]) -> None:
        """Return when every daemon is ready. Raises UserError."""
        for wave in waves:
            births = [(role, *self._nursery.start(role)) for role in wave]
            for role, pid, _ in births:
                self._running[pid] = _Charge(role, self._nursery.clock())
            for role, _, ready in births:
                if problem := ready():
                    raise UserError(f"{role.name} cannot start: {problem}")
        self._log.info("pool is ready", daemons=len(self._running))

    def watch(self) -> None:
        """Return when told to stop."""
        while True:
            now = self._nursery.clock()
            due = [charge for at, charge in self._resting if at <= now]
            self._resting = [(at, charge) for at, charge in self._resting if at > now]
            for charge in due:
                charge.started = now
                self._running[self._nursery.restart(charge.role)] = charge
            if self._nursery.wait(min((at - now for at, _ in self._resting), default=None)):
                return
            for pid, status in self._nursery.reap():
                if pid in self._running:
                    self._died(pid, status)

    def _died(self, pid: int, status: int) -> None:
        charge = self._running.pop(pid)
        self._nursery.kill_strays(session=pid)
        now = self._nursery.clock()
        if now - charge.started > _STEADY:
            charge.back_off = 0.0
        self._log.warning("died", name=charge.role.name, status=status, restart_in=charge.back_off)
        self._resting.append((now + charge.back_off, charge))
        charge.back_off = min(max(charge.back_off * 2, _FIRST_BACK_OFF), _LAST_BACK_OFF)

    def stop(self) -> None:
        for pid in reversed(self._running):
            os.kill(pid, signal.SIGTERM)
        deadline = self._nursery.clock() + _STOP_PATIENCE
        while self._running and (left := deadline - self._nursery.clock()) > 0:
            self._nursery.wait(left)
            for pid, _ in self._nursery.reap():
                self._running.pop(pid, None)
        self._nursery.kill_strays()
        self._log.info("pool is down")
