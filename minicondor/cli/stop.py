"""Stopping a live pool, and clearing away what a killed one has left.

A process id in the pool's folder may be stale, or from another host. So a process is signalled only
if it proves to be the pool's: it has the pool's lock open, or a job's scratch folder in its
environment.
"""

import os
import signal
from collections.abc import Callable
from contextlib import suppress

from minicondor.client.waiting import Patience
from minicondor.folder import PoolFolder, try_lock
from minicondor.runtime.live import family
from minicondor.runtime.live.removal import remove_tree

_MASTER_GRACE = 12.0
"""Seconds until SIGKILL. The master itself gives its daemons 5."""
_DAEMON_GRACE = 5.0


def stop_master(folder: PoolFolder) -> None:
    """Return when the master has exited, which it does after its daemons and their jobs."""
    folder.require_here(processes=True)
    wait = Patience("the master to stop the pool", verbose=True)
    _end(folder.master_pids, lambda: not folder.is_running(), _MASTER_GRACE, wait)


def end_leftovers(folder: PoolFolder) -> None:
    """End any daemons and jobs that have outlived their master, and remove their files."""
    wait = Patience("the last pool's daemons to exit", verbose=True)
    lock = os.open(folder.addresses, os.O_RDONLY)
    try:
        # Every daemon shares a lock on this folder.
        _end(folder.daemon_pids, lambda: try_lock(lock), _DAEMON_GRACE, wait)
        if os.listdir(folder.execute):
            # If a startd was killed too, nobody has ended its jobs.
            family.kill_by_variable(f"_CONDOR_SCRATCH_DIR={folder.execute}/")
        clear(folder)
    finally:
        os.close(lock)


def clear(folder: PoolFolder) -> None:
    """Remove the daemons' addresses and the jobs' scratch folders."""
    for name in os.listdir(folder.addresses):
        os.unlink(os.path.join(folder.addresses, name))
    for name in os.listdir(folder.execute):
        remove_tree(os.path.join(folder.execute, name))


def _end(
    find: Callable[[], list[int]], ended: Callable[[], bool], grace: float, wait: Patience
) -> None:
    """Ask the processes that `find` returns to exit, and kill them after `grace` seconds."""
    asked: set[int] = set()
    while not ended():
        for pid in find():
            with suppress(ProcessLookupError):
                if wait.elapsed > grace:
                    os.kill(pid, signal.SIGKILL)
                elif pid not in asked:
                    asked.add(pid)
                    os.kill(pid, signal.SIGTERM)
                    os.kill(pid, signal.SIGCONT)  # It may be stopped.
        wait.pause(0.005)
