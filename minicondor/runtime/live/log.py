"""A daemon's log: JSON lines, in a file that is rotated."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from minicondor.events.records import DaemonEvent
from minicondor.events.rendering import render
from minicondor.folder import PoolFolder

# For a console renderer that no daemon uses, structlog imports rich and pygments if it can. That
# would be a fifth of a pool's start, so they are out of its sight.
_hidden = sys.modules.setdefault("rich", None) is None  # type: ignore[arg-type]
import structlog  # noqa: E402

if _hidden:
    del sys.modules["rich"]

MAX_SIZE = 32 * 2**20
_ENCODER = json.JSONEncoder(default=repr, check_circular=False)

Emit = Callable[[DaemonEvent], None]


class _File:
    """Appends lines to a file that is rotated, at one system call a line.

    The rotating handler of `logging` costs five.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._size = 0

    def info(self, line: str) -> None:
        """A line that the disk refuses is lost, and the daemon goes on."""
        with suppress(OSError):
            if self._descriptor is None:
                self._descriptor = _open_rotating(self._path)
                self._size = os.fstat(self._descriptor).st_size
            data = f"{line}\n".encode()
            if os.write(self._descriptor, data) < len(data):
                os.ftruncate(self._descriptor, self._size)
                return
            self._size += len(data)
            if self._size > MAX_SIZE:
                descriptor, self._descriptor = self._descriptor, None
                os.close(descriptor)

    warning = info


def _open_rotating(path: str) -> int:
    with suppress(OSError):
        if os.path.getsize(path) > MAX_SIZE:
            os.replace(path, f"{path}.1")
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


def redirect_stderr(folder: PoolFolder) -> None:
    """Send tracebacks of last resort to a file."""
    descriptor = _open_rotating(os.path.join(folder.logs, "stderr.txt"))
    os.dup2(descriptor, 2)
    os.close(descriptor)


def _as_json(_: object, __: str, entry: structlog.typing.EventDict) -> str:
    """JSONRenderer would make a new encoder for each line."""
    return _ENCODER.encode(entry)


def open_log(folder: PoolFolder, daemon: str) -> Emit:
    file = _File(os.path.join(folder.logs, f"{daemon}.log"))
    processors: list[structlog.typing.Processor] = [
        structlog.processors.TimeStamper(key="time"),
        structlog.processors.add_log_level,
        _as_json,
    ]
    logger = structlog.wrap_logger(file, processors).bind(daemon=daemon)

    def emit(event: DaemonEvent) -> None:
        words, facts = render(event)
        getattr(logger, event.level)(words, **facts)

    return emit
