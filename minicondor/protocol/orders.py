"""How a tool calls the master, which has no socket: a file each way, and a signal to wake it.

Only the pool's owner can write in its folder, so these messages are not signed.
"""

import fcntl
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from minicondor.errors import UserError
from minicondor.folder import MASTER, PoolFolder, write_whole

from .codec import decode, encode
from .message import Malformed, Refusal

_ORDER, _ANSWER = ".order.", ".answer."


def place(folder: PoolFolder, request: object) -> object:
    """The master's answer."""
    token = os.urandom(8).hex()
    folder.require_running()
    turn = os.open(folder.path, os.O_RDONLY)
    try:
        # `up` holds this until its master is ready.
        fcntl.flock(turn, fcntl.LOCK_SH)
        write_whole(os.path.join(folder.addresses, _ORDER + token), encode(request))
        with suppress(FileNotFoundError, ProcessLookupError):
            # The master wakes for this signal anyway, and it harms no process that gets it instead.
            os.kill(folder.locate(MASTER)[0], signal.SIGCHLD)
    finally:
        os.close(turn)
    while True:
        with suppress(FileNotFoundError):
            return _take(os.path.join(folder.addresses, _ANSWER + token))
        folder.require_running()
        time.sleep(0.002)


def serve(folder: PoolFolder, answer: Callable[[object], object]) -> bool:
    """Answer every order that is waiting; False if there is none."""
    waiting = [name for name in os.listdir(folder.addresses) if name.startswith(_ORDER)]
    for name in waiting:
        try:
            reply = answer(_take(os.path.join(folder.addresses, name)))
        except (UserError, Malformed, OSError) as error:
            reply = Refusal(str(error))
        path = os.path.join(folder.addresses, _ANSWER + name.removeprefix(_ORDER))
        try:
            write_whole(path, encode(reply))
        except OSError:
            # An empty file needs no room, and ends the tool's wait.
            with suppress(OSError), open(path, "wb"):
                pass
    return bool(waiting)


def _take(path: str) -> object:
    with open(path, "rb") as file:
        os.unlink(path)
        return decode(file.read())
