"""Stops a regular-expression search that runs too long.

`re` counts no steps, but it does stop for a signal, which only the main thread can take. So another
thread first has a helper process try the search. That process runs this file as a script, which
must therefore import nothing of ours.
"""

import atexit
import marshal
import os
import re
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

Found = re.Match[bytes] | None


def timed_search(
    regex: re.Pattern[bytes], data: bytes, at: int, seconds: float
) -> tuple[Found, float]:
    """Return the first match and the CPU time taken. Raises TimeoutError after `seconds` of it."""
    if threading.current_thread() is threading.main_thread():
        return _search_until_signal(regex, data, at, seconds)
    took = _helper.time_search((regex.pattern, regex.flags, data, at, seconds))
    if took is None:
        raise TimeoutError
    return regex.search(data, at), took


def _search_until_signal(
    regex: re.Pattern[bytes], data: bytes, at: int, seconds: float
) -> tuple[Found, float]:
    def stop(*_: object) -> None:
        raise TimeoutError

    began = time.thread_time()
    previous = signal.signal(signal.SIGVTALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        return regex.search(data, at), time.thread_time() - began
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


class _Helper:
    """The helper process. It starts when it is first needed, and ends with this one."""

    def __init__(self) -> None:
        self.forget()
        os.register_at_fork(after_in_child=self.forget)
        atexit.register(self._stop)

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: Popen[bytes] | None = None

    def time_search(self, search: tuple[bytes, int, bytes, int, float]) -> float | None:
        """How long a search takes; None if too long, or if no helper can run to find out."""
        with self._lock:
            for _ in range(2):  # Somebody may have killed the last helper.
                try:
                    return self._ask(search)
                except (OSError, EOFError):
                    self._stop()
        return None

    def _ask(self, search: tuple[bytes, int, bytes, int, float]) -> float | None:
        from subprocess import PIPE, Popen

        if self._process is None:
            command = [sys.executable, "-ISWignore", __file__]
            self._process = Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True)
        assert self._process.stdin and self._process.stdout
        marshal.dump(search, self._process.stdin)
        self._process.stdin.flush()
        took: float | None = marshal.load(self._process.stdout)
        return took

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


_helper = _Helper()


def _serve() -> None:
    """Be the helper, until our input ends."""
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGVTALRM})
    with suppress(EOFError, BrokenPipeError):
        while True:
            pattern, flags, data, at, seconds = marshal.load(sys.stdin.buffer)
            took = None
            with suppress(TimeoutError):
                _, took = _search_until_signal(re.compile(pattern, flags), data, at, seconds)
            os.write(sys.stdout.fileno(), marshal.dumps(took))


if __name__ == "__main__":
    _serve()
