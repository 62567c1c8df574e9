"""Runs a program on a job's behalf while its files are staged: a plugin, or Apptainer's test."""

import os
import signal
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minicondor.sandbox.launch import Launch

from .process import LiveProcess
from .tasks import first_to_end

_PAUSE = 0.1
_MOST_QUOTED = 400


class Outcome(NamedTuple):
    status: int
    """As wait(2) gives it, which HTCondor makes the subcode of a hold."""
    failure: str | None
    """Completes "The program ...", with the last of what it said. None if it succeeded."""


async def run_program(
    command: Sequence[str],
    environment: Mapping[str, str],
    folder: str,
    stopped: threading.Event,
    patience: float,
) -> Outcome:
    """It is killed if `stopped` is set, or after so many seconds. Raises OSError."""
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".said") as said:
        process = LiveProcess(
            Launch(command, environment, folder, os.devnull, said.name, said.name)
        )
        deadline, in_time = time.monotonic() + patience, True
        try:
            while in_time and not (process.has_ended or stopped.is_set()):
                await first_to_end(process.wait(), timeout=_PAUSE)
                in_time = process.has_ended or time.monotonic() < deadline
        finally:
            process.signal(signal.SIGKILL)
        exit_ = await process.wait()
        said.seek(max(os.fstat(said.fileno()).st_size - _MOST_QUOTED, 0))
        words = " ".join(said.read().decode(errors="replace").split())
    if not exit_.code:
        return Outcome(0, None)
    how = f"was killed by signal {exit_.code}" if exit_.by_signal else f"exited with {exit_.code}"
    how = how if in_time else f"did not finish in {patience:g} seconds"
    status = exit_.code if exit_.by_signal else exit_.code << 8
    return Outcome(status, f"{how}: {words}" if words else how)
