"""Running the command of `minicondor run`, so that it never outlives us.

Linux can signal a process when its parent dies, but not that process's descendants. So a small
process, the supervisor, stands between us and the command. It adopts all that the command orphans,
and kills it all when the command ends or we die.
"""

import os
import signal
import sys
import traceback
from collections.abc import Callable

from minicondor.runtime.live import family

FORWARDED = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
AWAITED = {signal.SIGCHLD, *FORWARDED}
_EXIT_TIMEOUT = 10.0
_SI_KERNEL = 0x80


def run_command(words: list[str], if_killed: Callable[[], None]) -> int:
    """Run a command, pass signals on to it, and return its exit status as a shell would.

    The caller has blocked the AWAITED signals. If it is killed, the supervisor calls `if_killed`.
    """
    if early := signal.sigpending() & FORWARDED:
        return 128 + int(min(early))
    us = os.getpid()
    if supervisor := os.fork():
        return _wait_for(supervisor, abandoned=lambda: False)
    status: int = os.EX_SOFTWARE
    try:
        status = _supervise(words, abandoned=lambda: os.getppid() != us)
        family.kill_children()
        if status == 128 + signal.SIGKILL and os.getppid() == us:
            # The whole process group may have been killed, and our parent be about to die too.
            family.await_signal({signal.SIGTERM}, 0.5)
        if os.getppid() != us:
            if_killed()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _supervise(words: list[str], abandoned: Callable[[], bool]) -> int:
    family.adopt_orphans()
    family.stop_with_parent()
    try:
        pid = os.posix_spawnp(
            words[0], words, os.environ, setsigmask=(), setsigdef=(signal.SIGPIPE, signal.SIGXFSZ)
        )
    except OSError as error:
        print(f"ERROR: cannot run {words[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return 127 if isinstance(error, FileNotFoundError) else 126
    # The command stays in the caller's process group. We leave it, to outlive a kill of the group.
    os.setpgid(0, 0)
    return _wait_for(pid, abandoned)


def _wait_for(child: int, abandoned: Callable[[], bool]) -> int:
    """Wait for a child and pass signals on to it. Kill it if it ignores one, or if `abandoned`."""
    signalled = False
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        if abandoned():
            os.kill(child, signal.SIGKILL)
        info = family.await_signal(AWAITED, _EXIT_TIMEOUT if signalled else None)
        if info is None:
            os.kill(child, signal.SIGKILL)
        # A terminal's Ctrl-C comes from the kernel, and has reached the command already.
        elif info.si_signo != signal.SIGCHLD and info.si_code != _SI_KERNEL:
            os.kill(child, info.si_signo)
            signalled = True
    status = os.waitstatus_to_exitcode(ended[1])
    return 128 - status if status < 0 else status
