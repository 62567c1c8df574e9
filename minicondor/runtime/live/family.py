"""Keeping track of every process that descends from this one, on Linux."""

import ctypes
import os
import signal
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Become the parent of any descendant whose own parent dies, instead of init."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def stop_with_parent() -> None:
    """Have SIGTERM sent to this process when its parent dies, however that happens."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM), 0, 0, 0)


def kill_children(session: int | None = None) -> None:
    """Kill our children (of one session, if given), and then theirs as we adopt them."""
    while True:
        killed = [pid for pid, its in _children() if session in (None, its) and _kill(pid)]
        if not killed:
            return
        for pid in killed:
            os.waitpid(pid, 0)


def _kill(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except PermissionError:  # It runs a setuid program.
        return False
    return True


def _children() -> list[tuple[int, int]]:
    """Each child's id and session."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as file:
            _, parent, _, session = file.read().rpartition(b")")[2].split()[:4]
            if int(parent) == os.getpid():
                found.append((int(name), int(session)))
    return found


def fork(main: Callable[[], object], keep: Sequence[int]) -> int:
    """Run `main` in a child that leads a new session and holds only the descriptors in `keep`."""
    pid = os.fork()
    if pid:
        return pid
    status = os.EX_SOFTWARE
    try:
        os.setsid()
        for low, high in zip((2, *sorted(keep)), (*sorted(keep), 2**20), strict=True):
            os.closerange(low + 1, high)
        main()
        status = os.EX_OK
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)
