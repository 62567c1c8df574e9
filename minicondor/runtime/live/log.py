"""A daemon's log: JSON lines, in a file that is rotated."""

import logging
import logging.handlers
import os
from typing import cast

import structlog

from minicondor.folder import PoolFolder

from ..interface import Log

MAX_SIZE = 32 * 2**20


def open_log(folder: PoolFolder, daemon: str) -> Log:
    logger = logging.Logger(daemon)
    path = os.path.join(folder.logs, f"{daemon}.log")
    logger.addHandler(logging.handlers.RotatingFileHandler(path, maxBytes=MAX_SIZE, backupCount=1))
    processors: list[structlog.typing.Processor] = [
        structlog.processors.TimeStamper(key="time"),
        structlog.processors.add_log_level,
        structlog.processors.format_exc_info,
        structlog.processors.JSONRenderer(),
    ]
    return cast(Log, structlog.wrap_logger(logger, processors).bind(daemon=daemon))
