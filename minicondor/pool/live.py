"""A Pool's backend of real processes, in a temporary folder."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from minicondor.client.environment import UNSET, variables
from minicondor.client.live_session import LiveSession
from minicondor.errors import UserError
from minicondor.events.log_files import LogFiles
from minicondor.events.rendering import LogLine
from minicondor.folder import PoolFolder
from minicondor.protocol.master import QueryDaemons, Switch
from minicondor.runtime.roster import find_daemon

from .backend import Description
from .records import Completed
from .submitting import submit

# The pool and its folder last until this command's input ends, as it does if we are killed.
_HOLD_OPEN = ("sh", "-c", 'printf "%s\\n" "$MINICONDOR_DIR"; read line')
_PAUSE = 0.01


class LiveBackend:
    patience = 60.0

    def __init__(self, description: Description) -> None:
        self._folder = PoolFolder(self._start(description))
        self._environ = {**os.environ, **variables(self._folder, os.environ)}
        self._environ.pop(UNSET, None)
        self.session = LiveSession(self._environ, self._folder, description.cwd)
        self.started = time.time()

    def _start(self, description: Description) -> str:
        """Start the pool under `minicondor run`, and return the path of its folder."""
        options = ["--profile", description.profile]
        options += [f"--config={name}" for name in description.files]
        options += [f"--config-text={description.config}"]
        if description.nodes is not None:
            options.append(f"--nodes={description.nodes}")
        if description.slots is not None:
            options.append(f"--slots={description.slots}")
        with tempfile.TemporaryFile("w+", errors="replace") as stderr:
            self._runner = subprocess.Popen(
                [sys.executable, "-P", "-m", "minicondor", "run", *options, "--", *_HOLD_OPEN],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
            )
            ready = self._runner.stdout and self._runner.stdout.readline()
            stderr.seek(0)
            said = stderr.read().strip()
        if not ready:
            self.close()
            raise UserError(said.removeprefix("ERROR: "))
        if said:
            warnings.warn(said, stacklevel=2)
        return os.fsdecode(ready.removesuffix(b"\n"))

    def submit(self, text: str, name: str | None) -> list[str]:
        return submit(self.session, text, name, os.path.join(self._folder.path, "jobs.log"))

    def run(self, command: Sequence[str]) -> Completed:
        return run_command(command, self.session.cwd, self._environ)

    def pass_time(self, seconds: float, done: Callable[[], bool] | None) -> bool:
        return poll(seconds, done, _PAUSE)

    def switch(self, name: str, *, on: bool) -> None:
        self.session.call(Switch((find_daemon(name, self.session.call(QueryDaemons())),), on))

    def simulation(self) -> NoReturn:
        raise UserError("only a simulated pool has a network that can be made to fail")

    def story(self) -> Sequence[LogLine]:
        return LogFiles(self._folder.logs).read()

    def close(self) -> None:
        # Closing the pipe is not enough while a process that the test forked has it open too.
        self._runner.communicate(b"\n")


def run_command(command: Sequence[str], cwd: str, environ: Mapping[str, str]) -> Completed:
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env=environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
    except OSError as error:
        raise UserError(f"cannot run {command[0]}: {error.strerror}") from None
    return Completed(done.returncode, done.stdout, done.stderr)


def poll(seconds: float, done: Callable[[], bool] | None, pause: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (done and done()):
        left = deadline - time.monotonic()
        if left <= 0:
            return False
        time.sleep(min(left, pause) if done else left)
    return True
