"""The master: starts the daemons, restarts any that dies, and leaves no process behind.

It has no event loop, so that a daemon is a fork with everything already imported. Each fork
leads a session, which its jobs inherit, and marks their environment with _CONDOR_ANCESTOR_<its
pid>. A dead startd's strays are found by either, so one that has called setsid is killed too. In a
big pool several startds share a fork, and so die and restart together.
"""

import os
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from minicondor.errors import UserError
from minicondor.events.records import Died, OrderTaken, PoolDown, PoolReady
from minicondor.runtime.live.daemon_processes import DaemonProcesses
from minicondor.runtime.live.log import Emit
from minicondor.runtime.roster import Role, Roster

_FIRST_BACK_OFF, _LAST_BACK_OFF = 0.1, 2.0
_STEADY = 1.0
"""A daemon that has lived this long is restarted at once."""
_STOP_PATIENCE = 5.0
_MOST_STARTD_PROCESSES = 8


@dataclass(slots=True)
class _Process:
    """One process."""

    roles: list[Role]
    started: float
    back_off: float = 0.0


class Master:
    def __init__(self, processes: DaemonProcesses, emit: Emit, roster: Roster) -> None:
        self._processes = processes
        self._emit = emit
        self._roster = roster
        self._running: dict[int, _Process] = {}
        self._resting: list[tuple[float, _Process]] = []

    def start(self) -> None:
        """Return when every daemon is ready. Raises UserError."""
        self._start_missing()
        self._emit(PoolReady(len(self._names_running())))

    def _start_missing(self) -> None:
        running = self._names_running()
        for wave in self._roster.wanted():
            missing = _share_out([role for role in wave if role.name not in running])
            births = [(roles, *self._processes.start(roles)) for roles in missing]
            for roles, pid, _ in births:
                self._running[pid] = _Process(roles, self._processes.clock())
            for problem in filter(None, [ready() for _, _, ready in births]):
                raise UserError(problem)

    def _names_running(self) -> set[str]:
        return {role.name for process in self._running.values() for role in process.roles}

    def watch(self) -> None:
        """Return when told to stop."""
        while not self._processes.told_to_stop:
            self._reap()
            # Carrying out an order may use up the signal that announces the next, or a death.
            if self._processes.take_orders(partial(self._roster.answer, comply=self._comply)):
                continue
            now = self._processes.clock()
            due = [process for at, process in self._resting if at <= now]
            self._resting = [(at, process) for at, process in self._resting if at > now]
            for process in due:
                process.started = now
                self._running[self._processes.restart(process.roles)] = process
            self._processes.wait(min((at - now for at, _ in self._resting), default=None))

    def _comply(self) -> None:
        self._emit(OrderTaken(sorted(self._roster.off)))
        self._processes.announce(self._roster)
        wanted = {role.name: role for wave in self._roster.wanted() for role in wave}
        self._keep_only(wanted)
        try:
            self._start_missing()
        except UserError:
            # One daemon that cannot start must not keep the later waves down.
            now = self._processes.clock()
            running = self._names_running()
            missing = [role for name, role in wanted.items() if name not in running]
            self._resting += [(now, _Process(roles, now)) for roles in _share_out(missing)]
            raise

    def _keep_only(self, wanted: Mapping[str, Role]) -> None:
        """Stop every other daemon. Those that were waiting to restart are missing afterwards."""
        gone = [role for each in self._running.values() for role in each.roles]
        gone = [role for role in gone if role.name not in wanted]
        noticed: dict[str, int] = {}
        for pid, process in self._running.items():
            leaving = [role for role in process.roles if role.name not in wanted]
            process.roles = [wanted[role.name] for role in process.roles if role.name in wanted]
            if leaving and process.roles:
                self._processes.give_notice(pid, leaving)
                noticed.update((role.name, pid) for role in leaving)

        def late() -> list[int]:
            pids = {noticed[name] for name in self._processes.under_notice()}
            return [pid for pid in pids if pid in self._running]

        emptied = [pid for pid, process in self._running.items() if not process.roles]
        self._dismiss(emptied, late)
        # A process that does not answer is killed, and its other daemons start again.
        for pid in [*emptied, *late()]:
            self._running.pop(pid, None)
            self._processes.kill_strays(session=pid)
        for role in [*gone, *(role for _, process in self._resting for role in process.roles)]:
            self._processes.forget(role)
        self._resting.clear()

    def _reap(self) -> list[int]:
        ended = dict(self._processes.reap())
        for pid, status in ended.items():
            if pid in self._running:
                self._died(pid, status)
        return list(ended)

    def _died(self, pid: int, status: int) -> None:
        process = self._running.pop(pid)
        self._processes.kill_strays(session=pid)
        now = self._processes.clock()
        if now - process.started > _STEADY:
            process.back_off = 0.0
        for role in process.roles:
            self._emit(Died(role.name, status, process.back_off))
        self._resting.append((now + process.back_off, process))
        process.back_off = min(max(process.back_off * 2, _FIRST_BACK_OFF), _LAST_BACK_OFF)

    def _dismiss(self, pids: Sequence[int], awaited: Callable[[], list[int]] = list) -> None:
        """Give these processes time to exit, and any that are `awaited` time to answer.

        What is left of their sessions is still to be killed.
        """
        for pid in reversed(pids):
            del self._running[pid]
            os.kill(pid, signal.SIGTERM)
        alive = set(pids)
        deadline = self._processes.clock() + _STOP_PATIENCE
        while (alive or awaited()) and (left := deadline - self._processes.clock()) > 0:
            self._processes.wait(left)
            alive.difference_update(self._reap())

    def stop(self) -> None:
        self._dismiss(list(self._running))
        self._processes.kill_strays()
        self._emit(PoolDown())


def _share_out(roles: Sequence[Role]) -> list[list[Role]]:
    """The daemons of each process. Neighbouring nodes fill up together, so they are kept apart."""
    startds = [role for role in roles if role.kind == "startd"]
    processes = min(len(startds), _MOST_STARTD_PROCESSES)
    others = [[role] for role in roles if role.kind != "startd"]
    return others + [startds[first::processes] for first in range(processes)]
