"""A program's Runtime in the process of a real job. Its one loop sleeps until there is news."""

import heapq
import itertools
import os
import select
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from minicondor.dag.files import Files, as_bytes
from minicondor.events.records import DaemonEvent
from minicondor.protocol.message import Request
from minicondor.submit import Submitter

from ..alarm import K, Timer
from ..program import Launch, Program, ProgramRuntime, R, ScriptRun

_QUICKEST_LOOK, _SLOWEST_LOOK = 0.001, 0.1
_SIGNALS = (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)


class _Timer:
    def __init__(self, due: float, order: int, ring: Callable[[], object]) -> None:
        self.due = due
        self.order = order
        self.ring: Callable[[], object] | None = ring

    def cancel(self) -> None:
        self.ring = None


class LiveProgramRuntime(ProgramRuntime):
    has_job_files = True

    def __init__(
        self, arguments: Sequence[str], submitter: Submitter, ask: Callable[[Request[Any]], Any]
    ) -> None:
        super().__init__()
        self.arguments, self.files, self.pid = arguments, Files(), os.getpid()
        self.environ, self.config = submitter.environ, submitter.config
        self.user, self.cwd = submitter.user, submitter.cwd
        self._ask = ask
        self._orders = itertools.count()
        self._timers: list[tuple[float, int, _Timer]] = []
        self._signals: deque[int] = deque()
        self._scripts: dict[int, subprocess.Popen[bytes]] = {}
        self._failed: deque[tuple[int, str]] = deque()
        self._sizes: dict[str, int | None] = {}
        self._exit_code: int | None = None

    def run(self, launch: Launch) -> int:
        """Run a program until it exits, and return its exit code."""
        wakeup, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in _SIGNALS:
            signal.signal(number, lambda number, _: self._signals.append(number))
        launch(self, None)
        pause = _QUICKEST_LOOK
        while self._exit_code is None and self.program:
            if self._tell_news(self.program):
                pause = _QUICKEST_LOOK
                continue
            # The schedd does not say when it writes a log, so look, less often as time passes.
            pause = max(pause * 1.1, self.program.allowed_lag)
            pause = min(pause, _SLOWEST_LOOK) if self._sizes else 3600
            until_alarm = self._timers[0][0] - time.monotonic() if self._timers else pause
            if select.select([wakeup], [], [], max(min(pause, until_alarm), 0))[0]:
                os.read(wakeup, 4096)
        self.kill_scripts()
        return self._exit_code or 0

    def _tell_news(self, program: Program) -> bool:
        """Tell the program of one thing that has happened, if anything has."""
        sizes = {path: self.files.size(path) for path in self._sizes}
        if self._signals:
            program.signalled(self._signals.popleft())
        elif self._failed:
            key, trouble = self._failed.popleft()
            program.script_ended(key, 1, trouble)
        elif ended := [key for key, each in self._scripts.items() if each.poll() is not None]:
            program.script_ended(ended[0], self._scripts.pop(ended[0]).returncode, "")
        elif self._timers and self._timers[0][0] <= time.monotonic():
            if ring := heapq.heappop(self._timers)[2].ring:
                ring()
        elif sizes != self._sizes:
            self._sizes = sizes
            program.files_changed()
        else:
            return False
        return True

    def now(self) -> float:
        return time.time()

    def set_timer(self, delay: float, ring: Callable[[K], object], key: K) -> Timer:
        timer = _Timer(self.now() + delay, next(self._orders), partial(ring, key))
        heapq.heappush(self._timers, (time.monotonic() + delay, timer.order, timer))
        return timer

    def call(self, request: Request[R]) -> R:
        answer: R = self._ask(request)
        return answer

    def emit(self, event: DaemonEvent) -> None:
        """A job has no log in the pool's folder."""

    def watch(self, paths: Sequence[str]) -> None:
        self._sizes = dict.fromkeys(paths)

    def run_script(self, key: int, run: ScriptRun) -> None:
        program, *arguments = run.script.words
        try:
            with ExitStack() as stack:
                stdout, stderr = _streams(run, stack)
                self._scripts[key] = subprocess.Popen(
                    [os.path.join(run.folder, program), *arguments],
                    cwd=run.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    process_group=0,
                )
        except OSError as error:
            self._failed.append((key, str(error)))

    def kill_scripts(self) -> None:
        self._failed.clear()
        while self._scripts:
            _, process = self._scripts.popitem()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def exit(self, code: int) -> None:
        self._exit_code = code


def _streams(run: ScriptRun, stack: ExitStack) -> tuple[int, int]:
    """Where a script's standard output and error go."""
    script, kept = run.script, subprocess.DEVNULL
    if script.debug_file:
        path = os.path.join(run.folder, script.debug_file)
        kept = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        stack.callback(os.close, kept)
        os.write(
            kept, as_bytes(f"*** Node={run.node} Type={run.kind} Cmd='{' '.join(script.words)}'\n")
        )
    stdout = subprocess.DEVNULL if script.debug_streams == "STDERR" else kept
    return stdout, subprocess.DEVNULL if script.debug_streams == "STDOUT" else kept
