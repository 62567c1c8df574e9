"""The master: starts the daemons, restarts any that dies, and leaves no process behind.

It has no event loop, so that a daemon is a fork with everything already imported. Each fork
leads a session, which its jobs inherit, and marks their environment with _CONDOR_ANCESTOR_<its
pid>. A dead startd's strays are found by either, so one that has called setsid is killed too. In a
big pool several startds share a fork, and so die and restart together.
"""

import os
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from minicondor.errors import UserError
from minicondor.events.records import Died, OrderTaken, PoolDown, PoolReady
from minicondor.protocol.orders import InFork
from minicondor.protocol.state import Outlook, QueryOutlook
from minicondor.runtime.live.daemon_processes import DaemonProcesses
from minicondor.runtime.live.log import Emit
from minicondor.runtime.roster import Role, Roster

_FIRST_BACK_OFF, _LAST_BACK_OFF = 0.1, 2.0
_STEADY = 1.0
"""A daemon that has lived this long is restarted at once."""
_STOP_TIMEOUT = 5.0
_MOST_STARTD_PROCESSES = 8

RunCopy = Callable[[Roster, QueryOutlook], Outlook]


@dataclass(slots=True)
class _Child:
    """A process that the master has forked, and the daemons that run in it."""

    roles: list[Role]
    started: float
    back_off: float = 0.0


class Master:
    def __init__(
        self, processes: DaemonProcesses, emit: Emit, roster: Roster, run_copy: RunCopy
    ) -> None:
        self._run_copy = run_copy
        self._processes = processes
        self._emit = emit
        self._roster = roster
        self._running: dict[int, _Child] = {}
        self._awaiting_restart: list[tuple[float, _Child]] = []

    def start(self) -> None:
        """Start the daemons, and return when all are ready. Raises UserError."""
        self._start_missing()
        self._emit(PoolReady(len(self._names_running())))

    def _start_missing(self) -> None:
        for wave in self._roster.missing(self._names_running()):
            started = [(roles, *self._processes.start(roles)) for roles in _group_by_process(wave)]
            for roles, pid, _ in started:
                self._running[pid] = _Child(roles, self._processes.clock())
            for problem in filter(None, [ready() for _, _, ready in started]):
                raise UserError(problem)

    def _names_running(self) -> set[str]:
        return {role.name for process in self._running.values() for role in process.roles}

    def watch(self) -> None:
        """Restart daemons that die and carry out orders, until told to stop or the folder goes."""
        while not (self._processes.told_to_stop or self._processes.folder_is_gone()):
            self._reap()
            # Carrying out an order may use up the signal that announces the next, or a death.
            if self._processes.take_orders(self._answer):
                continue
            now = self._processes.clock()
            due = [process for at, process in self._awaiting_restart if at <= now]
            self._awaiting_restart = [
                (at, process) for at, process in self._awaiting_restart if at > now
            ]
            for process in due:
                process.started = now
                self._running[self._processes.restart(process.roles)] = process
            self._processes.wait(min((at - now for at, _ in self._awaiting_restart), default=None))

    def _answer(self, request: object) -> object:
        if isinstance(request, QueryOutlook):
            return InFork(partial(self._run_copy, self._roster, request))
        return self._roster.answer(request, self._apply_orders)

    def _apply_orders(self) -> None:
        self._emit(OrderTaken(sorted(self._roster.off)))
        self._processes.announce(self._roster)
        self._stop_unwanted()
        try:
            self._start_missing()
        except UserError:
            # One daemon that cannot start must not keep the later waves down.
            now = self._processes.clock()
            waves = self._roster.missing(self._names_running())
            missing = [role for wave in waves for role in wave]
            self._awaiting_restart += [
                (now, _Child(roles, now)) for roles in _group_by_process(missing)
            ]
            raise

    def _stop_unwanted(self) -> None:
        """Stop the daemons that are not wanted, and cancel every pending restart."""
        unwanted, roles = set(self._roster.unwanted(self._names_running())), self._roster.roles()
        gone: list[Role] = []
        noticed: dict[str, int] = {}
        for pid, process in self._running.items():
            leaving = [role for role in process.roles if role.name in unwanted]
            process.roles = [roles[r.name] for r in process.roles if r.name not in unwanted]
            gone += leaving
            if leaving and process.roles:
                self._processes.give_notice(pid, leaving)
                noticed.update((role.name, pid) for role in leaving)

        def late() -> list[int]:
            pids = {noticed[name] for name in self._processes.under_notice()}
            return [pid for pid in pids if pid in self._running]

        emptied = [pid for pid, process in self._running.items() if not process.roles]
        self._terminate(emptied, late)
        # A process that does not answer is killed, and its other daemons start again.
        for pid in [*emptied, *late()]:
            self._running.pop(pid, None)
            self._processes.kill_strays(session=pid)
        for role in [
            *gone,
            *(role for _, process in self._awaiting_restart for role in process.roles),
        ]:
            self._processes.forget(role)
        self._awaiting_restart.clear()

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
        self._awaiting_restart.append((now + process.back_off, process))
        process.back_off = min(max(process.back_off * 2, _FIRST_BACK_OFF), _LAST_BACK_OFF)

    def _terminate(self, pids: Sequence[int], awaited: Callable[[], list[int]] = list) -> None:
        """Send these processes SIGTERM, and wait a while for them to exit.

        It also waits for those that `awaited` returns. The caller kills whatever is left.
        """
        for pid in reversed(pids):
            del self._running[pid]
            os.kill(pid, signal.SIGTERM)
        alive = set(pids)
        deadline = self._processes.clock() + _STOP_TIMEOUT
        while (alive or awaited()) and (left := deadline - self._processes.clock()) > 0:
            self._processes.wait(left)
            alive.difference_update(self._reap())

    def stop(self) -> None:
        # A daemon that tidied up in a lost folder could harm a new pool at the same path.
        if not self._processes.folder_is_gone():
            self._terminate(list(self._running))
        self._processes.kill_strays()
        self._emit(PoolDown())


def _group_by_process(roles: Sequence[Role]) -> list[list[Role]]:
    """Group the daemons into processes.

    Neighbouring nodes get busy together, so their startds go into different processes.
    """
    startds = [role for role in roles if role.kind == "startd"]
    processes = min(len(startds), _MOST_STARTD_PROCESSES)
    others = [[role] for role in roles if role.kind != "startd"]
    return others + [startds[first::processes] for first in range(processes)]
