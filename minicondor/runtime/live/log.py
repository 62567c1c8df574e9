"""A daemon's log: JSON lines, in a file that is rotated."""

import logging
import logging.handlers
import os
import sys
from contextlib import suppress
from typing import cast

from minicondor.folder import PoolFolder

from ..interface import Log

# For a console renderer that no daemon uses, structlog imports rich and pygments if it can. That
# would be a fifth of a pool's start, so they are out of its sight.
_hidden = sys.modules.setdefault("rich", None) is None  # type: ignore[arg-type]
import structlog  # noqa: E402

if _hidden:
    del sys.modules["rich"]

MAX_SIZE = 32 * 2**20


class _File(logging.handlers.RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A line that the disk refuses is lost, and the daemon goes on."""


def redirect_stderr(folder: PoolFolder) -> None:
    """Send tracebacks of last resort to a file, rotating it first if it is big."""
    path = os.path.join(folder.logs, "stderr.txt")
    with suppress(OSError):
        if os.path.getsize(path) > MAX_SIZE:
            os.replace(path, f"{path}.1")
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    os.dup2(descriptor, 2)
    os.close(descriptor)


def open_log(folder: PoolFolder, daemon: str) -> Log:
    logger = logging.Logger(daemon)
    path = os.path.join(folder.logs, f"{daemon}.log")
    logger.addHandler(_File(path, maxBytes=MAX_SIZE, backupCount=1, delay=True))
    processors: list[structlog.typing.Processor] = [
        structlog.processors.TimeStamper(key="time"),
        structlog.processors.add_log_level,
        structlog.processors.format_exc_info,
        structlog.processors.JSONRenderer(),
    ]
    return cast(Log, structlog.wrap_logger(logger, processors).bind(daemon=daemon))
