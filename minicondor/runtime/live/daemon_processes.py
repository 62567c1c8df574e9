"""Forks daemons for the master, and waits for signals, deaths and tools' orders."""

import json
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from minicondor.folder import PoolFolder, is_still_at, write_whole
from minicondor.protocol import orders

from ..roster import Role, Roster
from ..state import MakeDaemon
from . import family
from .host import NOTICE, READY, await_start, host
from .log import redirect_stderr

STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
_FOLDER_CHECK_INTERVAL = 0.5
"""Nothing signals that a folder, or one above it, was moved or deleted, so the master looks."""


def store_machines(folder: PoolFolder, roster: Roster) -> None:
    """Write down each node's machine name, so that `ps` need not ask the master."""
    write_whole(folder.machines_file, json.dumps(roster.machines()).encode())


class DaemonProcesses:
    def __init__(
        self, folder: PoolFolder, inherited: int, classes: Mapping[str, MakeDaemon]
    ) -> None:
        """Every daemon holds the descriptor `inherited` for as long as it lives."""
        self._folder = folder
        self._inherited = inherited
        self._classes = classes
        self._locks = {
            folder.addresses: os.fstat(inherited),
            folder.lock_file: os.stat(folder.lock_file),
        }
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
            news = (
                await_start(ours)
                or f"{roles[0].name} cannot start: it died; see {self._folder.logs}"
            )
            return None if news == READY else news

        return pid, problem

    def restart(self, roles: Sequence[Role]) -> int:
        with suppress(OSError):
            redirect_stderr(self._folder)
        return self._fork(roles, None)

    def _fork(self, roles: Sequence[Role], report: int | None) -> int:
        keep = [self._inherited, *([] if report is None else [report])]
        make = self._classes[roles[0].kind]
        return family.fork(lambda: host(roles, make, self._folder, report), keep)

    def wait(self, timeout: float | None) -> None:
        """Sleep until a child dies, an order or a stop signal comes, or a short time passes."""
        longest = _FOLDER_CHECK_INTERVAL
        seconds = longest if timeout is None else min(timeout, longest)
        info = family.await_signal({signal.SIGCHLD, *STOP_SIGNALS}, seconds)
        self.told_to_stop |= info is not None and info.si_signo in STOP_SIGNALS

    def folder_is_gone(self) -> bool:
        """Whether the pool's folder has been deleted, moved or replaced."""
        return not all(is_still_at(path, info) for path, info in self._locks.items())

    def take_orders(self, answer: Callable[[object], object]) -> bool:
        return orders.serve(self._folder, answer, lambda work: family.fork(work, keep=[]))

    def announce(self, roster: Roster) -> None:
        """Let tools see the config, and which daemons are off."""
        self._folder.store_config(roster.config.dump())
        self._folder.store_off(roster.off)
        store_machines(self._folder, roster)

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
