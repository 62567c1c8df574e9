"""The master: starts the daemons, restarts any that dies, and leaves no process behind.

It has no event loop, so that a daemon is a fork with everything already imported. Each daemon
leads a session, which its jobs inherit; that is how a dead startd's jobs are found.
"""

import os
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from minicondor.errors import UserError
from minicondor.runtime.interface import Log
from minicondor.runtime.live.nursery import Nursery
from minicondor.runtime.roster import Role
from minicondor.runtime.switchboard import Switchboard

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
    def __init__(self, nursery: Nursery, log: Log, board: Switchboard) -> None:
        self._nursery = nursery
        self._log = log
        self._board = board
        self._running: dict[int, _Charge] = {}
        self._resting: list[tuple[float, _Charge]] = []

    def start(self) -> None:
        """Return when every daemon is ready. Raises UserError."""
        self._start_missing()
        self._log.info("pool is ready", daemons=len(self._running))

    def _start_missing(self) -> None:
        running = {charge.role.name for charge in self._running.values()}
        for wave in self._board.wanted():
            missing = [role for role in wave if role.name not in running]
            births = [(role, *self._nursery.start(role)) for role in missing]
            for role, pid, _ in births:
                self._running[pid] = _Charge(role, self._nursery.clock())
            for role, problem in [(role, ready()) for role, _, ready in births]:
                if problem:
                    raise UserError(f"{role.name} cannot start: {problem}")

    def watch(self) -> None:
        """Return when told to stop."""
        while not self._nursery.told_to_stop:
            self._reap()
            # Carrying out an order may use up the signal that announces the next, or a death.
            if self._nursery.take_orders(partial(self._board.answer, comply=self._comply)):
                continue
            now = self._nursery.clock()
            due = [charge for at, charge in self._resting if at <= now]
            self._resting = [(at, charge) for at, charge in self._resting if at > now]
            for charge in due:
                charge.started = now
                self._running[self._nursery.restart(charge.role)] = charge
            self._nursery.wait(min((at - now for at, _ in self._resting), default=None))

    def _comply(self) -> None:
        self._log.info("took an order", off=sorted(self._board.off))
        self._nursery.announce(self._board)
        wanted = {role.name: role for wave in self._board.wanted() for role in wave}
        unwanted = [pid for pid, each in self._running.items() if each.role.name not in wanted]
        for pid, role in self._dismiss(unwanted).items():
            self._nursery.kill_strays(session=pid)
            self._nursery.forget(role)
        for _, charge in self._resting:
            self._nursery.forget(charge.role)
        self._resting.clear()
        for charge in self._running.values():
            charge.role = wanted[charge.role.name]
        try:
            self._start_missing()
        except UserError:
            # One daemon that cannot start must not keep the later waves down.
            now = self._nursery.clock()
            for charge in self._running.values():
                del wanted[charge.role.name]
            self._resting += [(now, _Charge(role, now)) for role in wanted.values()]
            raise

    def _reap(self) -> list[int]:
        ended = dict(self._nursery.reap())
        for pid, status in ended.items():
            if pid in self._running:
                self._died(pid, status)
        return list(ended)

    def _died(self, pid: int, status: int) -> None:
        charge = self._running.pop(pid)
        self._nursery.kill_strays(session=pid)
        now = self._nursery.clock()
        if now - charge.started > _STEADY:
            charge.back_off = 0.0
        self._log.warning("died", name=charge.role.name, status=status, restart_in=charge.back_off)
        self._resting.append((now + charge.back_off, charge))
        charge.back_off = min(max(charge.back_off * 2, _FIRST_BACK_OFF), _LAST_BACK_OFF)

    def _dismiss(self, pids: Sequence[int]) -> dict[int, Role]:
        """Give these daemons time to exit. What is left of their sessions is still to be killed."""
        leaving = {pid: self._running.pop(pid).role for pid in pids}
        for pid in reversed(pids):
            os.kill(pid, signal.SIGTERM)
        alive = set(pids)
        deadline = self._nursery.clock() + _STOP_PATIENCE
        while alive and (left := deadline - self._nursery.clock()) > 0:
            self._nursery.wait(left)
            alive.difference_update(self._reap())
        return leaving

    def stop(self) -> None:
        self._dismiss(list(self._running))
        self._nursery.kill_strays()
        self._log.info("pool is down")
