"""mc_prted FOLDER POSITION: runs the ranks that mc_move_rank hands to it, until mpirun exits.

A rank arrives on a Unix socket as its three streams and a line of JSON. Each later byte is a signal
for it, and the end of the connection kills it. The answer is its exit status.
"""

import json
import os
import signal
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Thread
from typing import BinaryIO

from minicondor.client.session import Session
from minicondor.errors import UserError

LAUNCHER = "launcher"
"""The name of the socket on which mc_prterun waits for the daemons."""
_NOT_STARTED = 127


def main(arguments: list[str], session: Session) -> int:
    if len(arguments) < 2:
        raise UserError("mc_prted is for mc_prterun to call")
    folder, position = arguments[:2]
    with listen(folder, position) as listener, connect(folder, LAUNCHER) as launcher:
        Thread(target=_accept_ranks, args=(listener, session.environ), daemon=True).start()
        launcher.recv(1)
    return 0


def listen(folder: str, name: str) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    with _address(folder, name) as address:
        listener.bind(address)
    listener.listen(socket.SOMAXCONN)
    return listener


def connect(folder: str, name: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    with _address(folder, name) as address:
        connection.connect(address)
    return connection


@contextmanager
def _address(folder: str, name: str) -> Iterator[str]:
    """A short path to a socket, since an address has room for only 107 bytes."""
    descriptor = os.open(folder, os.O_PATH)
    try:
        yield f"/proc/self/fd/{descriptor}/{name}"
    finally:
        os.close(descriptor)


def _accept_ranks(listener: socket.socket, environ: Mapping[str, str]) -> None:
    while True:
        Thread(target=_run_rank, args=(listener.accept()[0], environ), daemon=True).start()


def _run_rank(mover: socket.socket, environ: Mapping[str, str]) -> None:
    with mover, suppress(ConnectionError, json.JSONDecodeError):
        streams = socket.recv_fds(mover, 1, 3)[1]
        orders = mover.makefile("rb")
        command, folder, variables = json.loads(orders.readline())
        # Open MPI 5 does not start without a HOME.
        environment = {"HOME": os.getcwd(), **environ, **variables}
        stdin, stdout, stderr = streams
        try:
            rank = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=stdin, stdout=stdout, stderr=stderr
            )
        except OSError as error:
            os.write(stderr, os.fsencode(f"ERROR: cannot run {command[0]}: {error.strerror}\n"))
            mover.sendall(b"%d\n" % _NOT_STARTED)
            return
        finally:
            for descriptor in streams:
                os.close(descriptor)
        Thread(target=_pass_signals, args=(orders, rank), daemon=True).start()
        mover.sendall(b"%d\n" % rank.wait())


def _pass_signals(orders: BinaryIO, rank: subprocess.Popen[bytes]) -> None:
    with orders, suppress(ConnectionError):
        while number := orders.read(1):
            rank.send_signal(number[0])
    rank.send_signal(signal.SIGKILL)
