"""How a tool calls the master, which has no socket: a file each way, and a signal to wake it.

Only the pool's owner can write in its folder, so these messages are not signed.
"""

import fcntl
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from minicondor.errors import UserError
from minicondor.folder import PoolFolder, try_lock, write_whole

from .codec import decode, encode
from .message import Malformed, Refusal, Unreachable

_ORDER, _ANSWER = ".order.", ".answer."
_UNWANTED_AFTER = 60.0
"""Seconds after which an answer that nobody has collected is removed."""


class InFork(NamedTuple):
    """In place of an answer: work that would hold the master up, and whose result is the answer."""

    work: Callable[[], object]


def place(folder: PoolFolder, request: object, pause: Callable[[], None]) -> str:
    """Send the master a request, and return its token. `pause` sleeps, or raises to give up."""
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
    return token


def collect(folder: PoolFolder, token: str, pause: Callable[[], None]) -> object:
    """Wait for the answer to an order."""
    try:
        while True:
            with suppress(FileNotFoundError):
                return _take(os.path.join(folder.addresses, _ANSWER + token))
            folder.require_running()
            pause()
    except UserError as error:
        try:
            os.unlink(os.path.join(folder.addresses, _ORDER + token))
        except FileNotFoundError:
            raise Unreachable(f"{error}. It may or may not have done what was asked") from None
        raise


def serve(
    folder: PoolFolder,
    answer: Callable[[object], object],
    fork: Callable[[Callable[[], None]], object],
) -> bool:
    """Answer every order that is waiting; False if there is none."""
    names = os.listdir(folder.addresses)
    for name in names:
        if name.startswith(_ANSWER):
            _remove_if_unwanted(os.path.join(folder.addresses, name))
    waiting = [name for name in names if name.startswith(_ORDER)]
    for name in waiting:
        path = os.path.join(folder.addresses, _ANSWER + name.removeprefix(_ORDER))
        try:
            reply = answer(_take(os.path.join(folder.addresses, name)))
            if isinstance(reply, InFork):
                fork(partial(_work_and_reply, reply.work, path))
                continue
        except (UserError, Malformed, OSError) as error:
            reply = Refusal(str(error))
        _reply(reply, path)
    return bool(waiting)


def _work_and_reply(work: Callable[[], object], path: str) -> None:
    reply: object = Refusal("the master's fork failed; see `minicondor logs master`")
    try:
        reply = work()
    except UserError as error:
        reply = Refusal(str(error))
    finally:
        _reply(reply, path)


def _reply(reply: object, path: str) -> None:
    try:
        write_whole(path, encode(reply))
    except OSError:
        # An empty file needs no room, and ends the tool's wait.
        with suppress(OSError), open(path, "wb"):
            pass


def _remove_if_unwanted(path: str) -> None:
    with suppress(OSError):
        if time.time() - os.stat(path).st_mtime > _UNWANTED_AFTER:
            os.unlink(path)


def _take(path: str) -> object:
    with open(path, "rb") as file:
        os.unlink(path)
        return decode(file.read())
