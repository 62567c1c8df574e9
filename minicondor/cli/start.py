"""Bringing a live pool up in its folder."""

import fcntl
import gc
import os
import resource
from contextlib import suppress
from functools import partial
from importlib import import_module

from minicondor.config import Config
from minicondor.daemons.kinds import DAEMONS
from minicondor.daemons.master import Master
from minicondor.errors import UserError
from minicondor.folder import MASTER, PoolFolder, is_still_at
from minicondor.protocol.state import Outlook, QueryOutlook
from minicondor.runtime.live import family
from minicondor.runtime.live.daemon_processes import DaemonProcesses, store_machines
from minicondor.runtime.live.host import READY, await_start, report_start
from minicondor.runtime.live.log import open_log, redirect_stderr
from minicondor.runtime.roster import Roster

from .stop import clear, end_leftovers

_ENOUGH_FILES = 2**16
"""We raise `ulimit -n` no further, or a job that closes every possible descriptor would crawl."""


def start_pool(folder: PoolFolder, config: Config, *, dies_with_us: bool) -> int:
    """Fork a master and return its process id once a job can run.

    With `dies_with_us`, the pool goes down when this process dies.
    """
    roster = Roster(config)
    files = _file_limit(sum(role.kind == "startd" for role in roster.roles().values()))
    end_leftovers(folder)
    import_module("minicondor.classad.compiler")  # Or each daemon would load a copy of its own.
    ours, theirs = os.pipe()
    pid = family.fork(lambda: _run_master(folder, roster, theirs, dies_with_us, files), [theirs])
    os.close(theirs)
    news = await_start(ours)
    if news != READY:
        os.waitpid(pid, 0)
        raise UserError(news or f"the pool did not start; see {folder.logs}")
    return pid


def _file_limit(startds: int) -> tuple[int, int]:
    """The limits on open files for the daemons. Raises UserError if they are too low.

    The schedd, the collector and a gang's first node each have a connection to every startd.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, needed = max(soft, min(hard, _ENOUGH_FILES)), 3 * startds + 64
    if soft < needed:
        raise UserError(
            f"{startds:,} nodes need {needed:,} open files, but the limit is {soft:,}: "
            "raise it with `ulimit -n`, or simulate a pool of this size with `minicondor sim`"
        )
    return soft, hard


def _run_master(
    folder: PoolFolder, roster: Roster, report: int, dies_with_us: bool, files: tuple[int, int]
) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, files)
    if dies_with_us:
        family.stop_with_parent()
    try:
        occupancy = _take_folder(folder)
        store_machines(folder, roster)
    except OSError as error:
        report_start(report, f"cannot write {error.filename or folder.path}: {error.strerror}")
        return
    processes = DaemonProcesses(folder, occupancy, DAEMONS)
    master = Master(processes, open_log(folder, MASTER), roster, partial(_run_copy, folder))
    # Otherwise the garbage collector writes to each object, and every daemon copies our memory.
    gc.freeze()
    try:
        master.start()
    except UserError as error:
        report_start(report, str(error))
    else:
        with suppress(BrokenPipeError):
            report_start(report, READY)
            master.watch()
    finally:
        master.stop()
        # Otherwise the path may now be another pool's.
        if is_still_at(folder.addresses, os.fstat(occupancy)):
            clear(folder)


def _run_copy(folder: PoolFolder, roster: Roster, query: QueryOutlook) -> Outlook:
    """This runs in a short-lived fork, so the master and the daemons never load the simulator."""
    gc.disable()
    from minicondor.why.pool_copy import live_outlook

    return live_outlook(folder, roster, query)


def _take_folder(folder: PoolFolder) -> int:
    """Lock the folder, and make it this pool's. Return the lock that the daemons share."""
    _detach(folder)
    os.lockf(os.open(folder.lock_file, os.O_RDWR | os.O_CREAT, 0o600), os.F_LOCK, 0)
    # Every daemon shares this lock, so it is held until the last of them has gone.
    occupancy = os.open(folder.addresses, os.O_RDONLY)
    fcntl.flock(occupancy, fcntl.LOCK_EX)
    folder.publish_host()
    folder.renew_key()
    folder.publish(MASTER)
    return occupancy


def _detach(folder: PoolFolder) -> None:
    """Let go of the terminal and the current folder."""
    os.chdir("/")
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in 0, 1:
        os.dup2(nothing, number)
    os.close(nothing)
    redirect_stderr(folder)
