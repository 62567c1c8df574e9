"""Runs a daemon's scripts, and passes on what they print as it comes."""

import asyncio
import os
import signal
from collections.abc import Callable

from minicondor.sandbox.launch import Launch

from ..scripts import Script, ScriptEnded, ScriptPrinted
from .process import LiveProcess

_MOST_BYTES = 2**20
"""Of one ad."""


async def run_script(script: Script, deliver: Callable[[object], None]) -> None:
    """The script, and all that it has started, is killed if this is cancelled."""
    ours, theirs = os.pipe()
    with open(ours, "rb", buffering=0) as pipe:
        environment, output = {**os.environ, **script.environment}, f"/dev/fd/{theirs}"
        try:
            process = LiveProcess(
                Launch(script.command, environment, script.folder, os.devnull, output, os.devnull)
            )
        except OSError as error:
            deliver(ScriptEnded(script.name, str(error)))
            return
        finally:
            os.close(theirs)
        reader, transport, trouble = asyncio.StreamReader(_MOST_BYTES), None, ""
        try:
            transport, _ = await asyncio.get_running_loop().connect_read_pipe(
                lambda: asyncio.StreamReaderProtocol(reader), pipe
            )
            await _pass_on(script.name, reader, deliver)
            await process.wait()
        except ValueError:
            trouble = f"it printed more than {_MOST_BYTES >> 20} MiB for one ad"
        finally:
            if transport:
                transport.close()
            process.signal(signal.SIGKILL)
            await process.wait()
    deliver(ScriptEnded(script.name, trouble))


async def _pass_on(
    name: str, reader: asyncio.StreamReader, deliver: Callable[[object], None]
) -> None:
    """Raises ValueError if an ad is too long."""
    lines: list[str] = []
    size = 0
    async for line in reader:
        size += len(line)
        if size > _MOST_BYTES:
            raise ValueError
        lines.append(os.fsdecode(line).strip())
        if line.startswith(b"-"):
            deliver(ScriptPrinted(name, lines))
            lines, size = [], 0
    deliver(ScriptPrinted(name, lines))
