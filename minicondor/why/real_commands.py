"""Runs a real pool's condor_* commands, and does not wait long for them."""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence

from minicondor.classad import Ad, ParseError, parse_ads
from minicondor.errors import UserError

SILENCE = 2.0
"""Seconds after which the user is told what is awaited."""
PATIENCE = 28.0
"""Seconds for all the commands of one answer together."""
_BRIEF_PATIENCE = 4.0
"""For a command that the answer can do without."""
_WAY_OUT = "save listings and use --jobs and --slots"


class RealCommands:
    def __init__(
        self,
        environ: Mapping[str, str],
        schedd: str | None = None,
        pool: str | None = None,
        *,
        patience: float | None = None,
        way_out: str = _WAY_OUT,
    ) -> None:
        """`patience` takes the place of PATIENCE. `way_out` is advice for when commands fail."""
        self._patience = patience or PATIENCE
        self._way_out = way_out
        self._environ = environ
        self._waited = 0.0
        self._has_spoken = False
        self.at_pool = ["-pool", pool] if pool else []
        self.at_schedd = ["-name", schedd, *self.at_pool] if schedd else []

    def ads(self, *command: str, optional: bool = False) -> list[Ad]:
        return ads_in(self.text(*command, "-long", optional=optional), command[0])

    def text(self, *command: str, optional: bool = False) -> str:
        """What a command prints. Raises UserError if it fails."""
        done = self.run(command, optional=optional)
        if done.returncode:
            raise UserError(f"{command[0]} failed: {complaint(done)}")
        return done.stdout

    def run(
        self, command: Sequence[str], *, cwd: str | None = None, optional: bool = False
    ) -> subprocess.CompletedProcess[str]:
        began, left = time.monotonic(), self._patience - self._waited
        patience = min(left, _BRIEF_PATIENCE) if optional else left
        with self._start(command, cwd) as process:
            try:
                printed = self._await(process, command[0], patience)
            except subprocess.TimeoutExpired:
                problem = f"{command[0]} did not answer in {patience:.0f} s"
                raise UserError(problem if optional else f"{problem}: {self._way_out}") from None
            finally:
                process.kill()
                self._waited += time.monotonic() - began
        return subprocess.CompletedProcess(command, process.returncode, *printed)

    def _await(self, process: subprocess.Popen[str], tool: str, patience: float) -> tuple[str, str]:
        silence = 0.0 if self._has_spoken else max(SILENCE - self._waited, 0.0)
        if not self._has_spoken and silence < patience:
            try:
                return process.communicate(timeout=silence)
            except subprocess.TimeoutExpired:
                print(f"Waiting for {tool}, for up to {patience:.0f} s.", file=sys.stderr)
                self._has_spoken = True
                patience -= silence
        return process.communicate(timeout=patience)

    def _start(self, command: Sequence[str], cwd: str | None) -> subprocess.Popen[str]:
        try:
            return subprocess.Popen(
                command,
                cwd=cwd,
                env=self._environ,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="surrogateescape",
            )
        except OSError as error:
            raise UserError(
                f"cannot run {command[0]} ({error.strerror}): --htcondor needs HTCondor's commands "
                f"on the PATH. Elsewhere, {self._way_out}"
            ) from None


def complaint(done: subprocess.CompletedProcess[str]) -> str:
    """The end of what a command said on stderr, where its error follows its warnings."""
    return " ".join(done.stderr.split())[-300:]


def ads_in(text: str, tool: str) -> list[Ad]:
    try:
        return parse_ads(text)
    except ParseError as error:
        raise UserError(f"in what {tool} printed, line {error.line}: {error}") from None
