"""Keeping track of every process that descends from this one, on Linux."""

import ctypes
import os
import signal
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_KERNEL_LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")


def adopt_orphans() -> None:
    """Become the parent of any descendant whose own parent dies, instead of init."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def stop_with_parent() -> None:
    """Have SIGTERM sent to this process when its parent dies, however that happens."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM), 0, 0, 0)


def await_signal(
    blocked: set[signal.Signals], timeout: float | None
) -> signal.struct_siginfo | None:
    """Wait for one of these blocked signals; None if `timeout` passes first.

    `signal.sigtimedwait` returns garbage if the process is stopped until after its deadline.
    """
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGALRM})
    if timeout is not None:
        signal.setitimer(signal.ITIMER_REAL, max(timeout, 0.001))
    info = signal.sigwaitinfo({signal.SIGALRM, *blocked})
    signal.setitimer(signal.ITIMER_REAL, 0)
    if signal.SIGALRM in signal.sigpending():
        signal.sigwait({signal.SIGALRM})
    return None if info.si_signo == signal.SIGALRM else info


def mark_variable(ancestor: int) -> str:
    """The environment variable by which a startd recognises its jobs' descendants."""
    return f"_CONDOR_ANCESTOR_{ancestor}"


def mark_of(pid: int, ancestor: int) -> str | None:
    variables = b"\0" + _read(f"/proc/{pid}/environ")
    _, found, rest = variables.partition(f"\0{mark_variable(ancestor)}=".encode())
    return os.fsdecode(rest.partition(b"\0")[0]) if found else None


def resident_kib(pid: int) -> int:
    pages = _read(f"/proc/{pid}/statm").split()[1:2]
    return sum(map(int, pages)) * os.sysconf("SC_PAGESIZE") // 1024


def cpu_seconds(pid: int) -> tuple[float, float]:
    """A process's user and system time, with that of the children that it has waited for."""
    user, system, waited_user, waited_system = map(int, _status(pid)[11:15] or [b"0"] * 4)
    rate = os.sysconf("SC_CLK_TCK")
    return (user + waited_user) / rate, (system + waited_system) / rate


def children(parent: int) -> list[int]:
    if not _KERNEL_LISTS_CHILDREN:
        return [
            int(name)
            for name in filter(str.isdigit, os.listdir("/proc"))
            if _status(name)[1:2] == [b"%d" % parent]
        ]
    try:
        threads = os.listdir(f"/proc/{parent}/task")
    except OSError:
        return []
    lists = (_read(f"/proc/{parent}/task/{thread}/children") for thread in threads)
    return [int(pid) for pids in lists for pid in pids.split()]


def descend(roots: Iterable[int]) -> list[int]:
    """These processes and their descendants, parents first."""
    found = list(roots)
    for pid in found:
        found += children(pid)
    return found


def is_asleep(pid: int) -> bool:
    return _status(pid)[:1] == [b"S"]


def _status(pid: int | str) -> list[bytes]:
    """A process's state, its parent, and so on."""
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    """Read a file in /proc. It reads as empty if the process has gone, or is not ours to see."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read()
    return b""


def kill_children(session: int | None = None) -> None:
    """Kill our children, and then theirs as we adopt them.

    With `session`, kill only those that are in it or that its leader has marked.
    """
    while True:
        doomed = [
            pid
            for pid in children(os.getpid())
            if session is None or os.getsid(pid) == session or mark_of(pid, session)
        ]
        killed = [pid for pid in doomed if _kill(pid)]
        if not killed:
            return
        for pid in killed:
            os.waitpid(pid, 0)


def kill_by_variable(beginning: str) -> None:
    """Kill every other process of this user with a variable whose `NAME=value` begins so."""
    wanted = b"\0" + os.fsencode(beginning)

    def doomed(pid: int) -> bool:
        with suppress(OSError):
            ours = pid != os.getpid() and os.stat(f"/proc/{pid}").st_uid == os.geteuid()
            return ours and wanted in b"\0" + _read(f"/proc/{pid}/environ") and _kill(pid)
        return False

    # One may fork before the signal reaches it. The dead have no environment.
    while sum(doomed(int(name)) for name in os.listdir("/proc") if name.isdigit()):
        pass


def _kill(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except PermissionError:  # It runs a setuid program.
        return False
    return True


def fork(main: Callable[[], object], keep: Sequence[int]) -> int:
    """Run `main` in a child that leads a new session and holds only the descriptors in `keep`."""
    pid = os.fork()
    if pid:
        return pid
    status = os.EX_SOFTWARE
    try:
        os.setsid()
        # Where Python was built without close_range(2), as conda's is, `closerange` tries each.
        for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {0, 1, 2, *keep}:
            with suppress(OSError):  # The listing's own is closed already.
                os.close(descriptor)
        main()
        status = os.EX_OK
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)
