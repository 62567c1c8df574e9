"""A startd's children: which job each belongs to, and collecting them when they die.

The startd adopts whatever a job orphans, so a job's processes are some of the startd's children
and their descendants. An adopted child shows whose it is by a mark in its environment, or by its
process group. One that has shed both may be from any job that ran when it was first seen, and it is
killed when the last of those ends.
"""

import asyncio
import itertools
import os
import signal
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from resource import struct_rusage

from . import family

OnDeath = Callable[[int, struct_rusage], None]


@dataclass(eq=False, slots=True)
class ProcessFamily:
    """All the processes of one job."""

    mark: str
    gone: asyncio.Future[None]
    ending: bool = False


class Reaper:
    """Collects every child of this process, so a process can have only one Reaper."""

    def __init__(self) -> None:
        family.adopt_orphans()
        self._loop = asyncio.get_running_loop()
        self._marks = map(str, itertools.count())
        self._families: dict[str, ProcessFamily] = {}
        self._started: dict[int, tuple[ProcessFamily, OnDeath]] = {}
        self._suspects: dict[int, set[ProcessFamily]] = {}
        # uvloop takes no handler for SIGCHLD, and its own children come without resource usage.
        signal.signal(signal.SIGCHLD, self._child_died)

    def new_family(self) -> ProcessFamily:
        return ProcessFamily(next(self._marks), self._loop.create_future())

    def add(self, pid: int, owner: ProcessFamily, on_death: OnDeath) -> None:
        """Register a child that we have started, and that leads a process group."""
        self._families[owner.mark] = owner
        self._started[pid] = owner, on_death

    def members(self, owner: ProcessFamily) -> list[int]:
        children = family.children(os.getpid())
        return family.descend(pid for pid in children if self._owners(pid) == {owner})

    def signal(self, owner: ProcessFamily, number: int) -> None:
        """Signal all of a job's processes. SIGSTOP is repeated until no new child appears."""
        reached: set[int] = set()
        while True:
            fresh = [pid for pid in self.members(owner) if pid not in reached]
            reached.update(fresh)
            if not _signal_each(fresh, number) or number != signal.SIGSTOP:
                return

    def _child_died(self, *_: object) -> None:
        with suppress(RuntimeError):  # The daemon's loop has closed.
            self._loop.call_soon_threadsafe(self._collect)

    def _collect(self) -> None:
        try:
            while (death := os.wait4(-1, os.WNOHANG))[0]:
                pid, status, usage = death
                self._suspects.pop(pid, None)
                if pid in self._started:
                    self._started.pop(pid)[1](status, usage)
        except ChildProcessError:
            self._sweep([])
        else:
            self._sweep(family.children(os.getpid()))

    def _sweep(self, children: list[int]) -> None:
        """Kill the remaining processes of jobs that are ending. It runs again after each death."""
        dying: set[ProcessFamily] = set()
        for child in children:
            owners = self._owners(child)
            if all(owner.ending for owner in owners):
                tree = family.descend([child])
                # A dying process no longer shows its mark.
                self._suspects.update(dict.fromkeys(tree, owners))
                if _signal_each(tree[:1], signal.SIGKILL):
                    dying |= owners
                _signal_each(tree[1:], signal.SIGKILL)
        for over in [each for each in self._families.values() if each.ending and each not in dying]:
            del self._families[over.mark]
            self._suspects = {
                pid: rest for pid, owners in self._suspects.items() if (rest := owners - {over})
            }
            over.gone.set_result(None)

    def _owners(self, child: int) -> set[ProcessFamily]:
        if child in self._started:
            return {self._started[child][0]}
        if mark := family.mark_of(child, os.getpid()):
            return {self._families[mark]} if mark in self._families else set()
        if leader := self._started.get(os.getpgid(child)):
            return {leader[0]}
        return self._suspects.setdefault(child, set(self._families.values()))


def _signal_each(pids: Iterable[int], number: int) -> int:
    """Signal these processes, and count those reached. One that runs a setuid program is not."""
    count = 0
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
            count += 1
    return count
