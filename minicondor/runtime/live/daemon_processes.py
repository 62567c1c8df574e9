"""Forks daemons for the master, and waits for signals, deaths and tools' orders."""

import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from minicondor.folder import PoolFolder
from minicondor.protocol import orders

from ..roster import Role
from ..switchboard import Switchboard
from . import family
from .host import NOTICE, READY, hear, host
from .log import redirect_stderr

STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}


class DaemonProcesses:
    def __init__(self, folder: PoolFolder, inherited: int) -> None:
        """Every daemon holds the descriptor `inherited` for as long as it lives."""
        self._folder = folder
        self._inherited = inherited
        self.told_to_stop = False
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD, NOTICE, *STOP_SIGNALS})
        family.adopt_orphans()

    clock = staticmethod(time.monotonic)
    kill_strays = staticmethod(family.kill_children)

    def start(self, roles: Sequence[Role]) -> tuple[int, Callable[[], str | None]]:
        """Fork a process for these daemons.

        Returns its id, and a function that waits until they are ready and returns any error.
        """
        ours, theirs = os.pipe()
        pid = self._fork(roles, theirs)
        os.close(theirs)

        def problem() -> str | None:
            news = hear(ours) or f"{roles[0].name} cannot start: it died; see {self._folder.logs}"
            return None if news == READY else news

        return pid, problem

    def restart(self, roles: Sequence[Role]) -> int:
        with suppress(OSError):
            redirect_stderr(self._folder)
        return self._fork(roles, None)

    def _fork(self, roles: Sequence[Role], report: int | None) -> int:
        keep = [self._inherited, *([] if report is None else [report])]
        return family.fork(lambda: host(roles, self._folder, report), keep)

    def wait(self, timeout: float | None) -> None:
        """Sleep until a child may have died, an order may have come, or we are told to stop."""
        awaited = {signal.SIGCHLD, *STOP_SIGNALS}
        info = (
            signal.sigwaitinfo(awaited)
            if timeout is None
            else signal.sigtimedwait(awaited, timeout)
        )
        self.told_to_stop |= info is not None and info.si_signo in STOP_SIGNALS

    def take_orders(self, answer: Callable[[object], object]) -> bool:
        return orders.serve(self._folder, answer)

    def announce(self, board: Switchboard) -> None:
        """Let tools see the config, and which daemons are off."""
        self._folder.store_config(board.config.dump())
        self._folder.store_off(board.off)

    def forget(self, role: Role) -> None:
        self._folder.withdraw(role.name)
        self._folder.lift_notice(role.name)

    def give_notice(self, pid: int, roles: Iterable[Role]) -> None:
        """Tell a process to stop some of its daemons. It sends us SIGCHLD when it has."""
        for role in roles:
            self._folder.give_notice(role.name)
        os.kill(pid, NOTICE)

    def under_notice(self) -> list[str]:
        return self._folder.under_notice()

    def reap(self) -> Iterator[tuple[int, int]]:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                yield ended[0], os.waitstatus_to_exitcode(ended[1])
