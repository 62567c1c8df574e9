"""Bringing a live pool up in its folder."""

import fcntl
import gc
import os
import resource
import shutil
from contextlib import suppress

from minicondor.config import Config
from minicondor.daemons.kinds import DAEMONS
from minicondor.daemons.master import Master
from minicondor.errors import UserError
from minicondor.folder import MASTER, PoolFolder
from minicondor.runtime.live import family
from minicondor.runtime.live.daemon_processes import DaemonProcesses
from minicondor.runtime.live.host import READY, hear, tell
from minicondor.runtime.live.log import open_log, redirect_stderr
from minicondor.runtime.roster import Roster

_ENOUGH_FILES = 2**16
"""Where the hard limit is far higher, a job that closes every possible descriptor would crawl."""


def start_pool(folder: PoolFolder, config: Config, *, tethered: bool) -> int:
    """Fork a master and return its process id once a job can run.

    A `tethered` pool goes down when this process dies.
    """
    roster = Roster(config)
    files = _file_limit(sum(role.kind == "startd" for role in roster.roles().values()))
    ours, theirs = os.pipe()
    pid = family.fork(lambda: _be_master(folder, roster, theirs, tethered, files), [theirs])
    os.close(theirs)
    news = hear(ours)
    if news != READY:
        os.waitpid(pid, 0)
        raise UserError(news or f"the pool did not start; see {folder.logs}")
    return pid


def _file_limit(startds: int) -> tuple[int, int]:
    """The schedd, the collector and a gang's first node each have a connection to every startd."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, needed = max(soft, min(hard, _ENOUGH_FILES)), 3 * startds + 64
    if soft < needed:
        raise UserError(
            f"{startds:,} nodes need {needed:,} open files, but the limit is {soft:,}: "
            "raise it with `ulimit -n`, or simulate a pool of this size with `minicondor sim`"
        )
    return soft, hard


def _be_master(
    folder: PoolFolder, roster: Roster, report: int, tethered: bool, files: tuple[int, int]
) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, files)
    if tethered:
        family.stop_with_parent()
    try:
        occupancy = _move_in(folder)
    except OSError as error:
        tell(report, f"cannot write {error.filename or folder.path}: {error.strerror}")
        return
    master = Master(DaemonProcesses(folder, occupancy, DAEMONS), open_log(folder, MASTER), roster)
    # Spares the daemons from copying, page by page, all that they share with us.
    gc.freeze()
    try:
        master.start()
    except UserError as error:
        tell(report, str(error))
    else:
        with suppress(BrokenPipeError):
            tell(report, READY)
            master.watch()
    finally:
        master.stop()
        _clear(folder)


def _move_in(folder: PoolFolder) -> int:
    """Return a descriptor for every daemon to hold."""
    _detach(folder)
    os.lockf(os.open(folder.lock_file, os.O_RDWR | os.O_CREAT, 0o600), os.F_LOCK, 0)
    # Every daemon shares this lock, so those of a master that was killed are gone before we go on.
    occupancy = os.open(folder.addresses, os.O_RDONLY)
    fcntl.flock(occupancy, fcntl.LOCK_EX)
    if os.listdir(folder.execute):
        # The last master was killed. If a startd was too, nobody has ended its jobs.
        family.kill_by_variable(f"_CONDOR_SCRATCH_DIR={folder.execute}/")
    _clear(folder)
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


def _clear(folder: PoolFolder) -> None:
    for name in os.listdir(folder.addresses):
        os.unlink(os.path.join(folder.addresses, name))
    for name in os.listdir(folder.execute):
        shutil.rmtree(os.path.join(folder.execute, name), ignore_errors=True)
