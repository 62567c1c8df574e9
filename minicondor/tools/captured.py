"""Runs a tool inside this process against a simulated pool, and keeps what it prints."""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from minicondor.sim.session import SimulatedSession

from . import launch


class ToolOutput(NamedTuple):
    status: int
    stdout: str
    stderr: str


def run_tool(session: SimulatedSession, command: Sequence[str]) -> ToolOutput:
    stdout, stderr = io.StringIO(), io.StringIO()
    with session.pool.sources(), redirect_stdout(stdout), redirect_stderr(stderr):
        status = launch.run(list(command), session)
    return ToolOutput(status, stdout.getvalue(), stderr.getvalue())
