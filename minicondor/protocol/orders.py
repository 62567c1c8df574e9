"""How a tool calls the master, which has no socket: a file each way, and a signal to wake it.

Only the pool's owner can write in its folder, so these messages are not signed.
"""

import fcntl
import os
import signal
from collections.abc import Callable
from contextlib import suppress

from minicondor.errors import UserError
from minicondor.folder import PoolFolder, try_lock, write_whole

from .codec import decode, encode
from .message import Malformed, Refusal, Unreachable

_ORDER, _ANSWER = ".order.", ".answer."


def place(folder: PoolFolder, request: object, pause: Callable[[], None]) -> object:
    """Send the master a request, and return its answer. `pause` sleeps, or raises to give up."""
    token = os.urandom(8).hex()
    order = os.path.join(folder.addresses, _ORDER + token)
    folder.require_running()
    turn = os.open(folder.path, os.O_RDONLY)
    try:
        # `up` holds this until its master is ready.
        while not try_lock(turn, fcntl.LOCK_SH):
            pause()
        write_whole(order, encode(request))
        for pid in folder.master_pids():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCHLD)  # The master wakes for this signal anyway.
    finally:
        os.close(turn)
    try:
        while True:
            with suppress(FileNotFoundError):
                return _take(os.path.join(folder.addresses, _ANSWER + token))
            folder.require_running()
            pause()
    except UserError as error:
        try:
            os.unlink(order)
        except FileNotFoundError:
            raise Unreachable(f"{error}. It may or may not have done what was asked") from None
        raise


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
