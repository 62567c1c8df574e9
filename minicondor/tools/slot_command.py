"""Running a command in a job's slot, as one of the job's processes.

The startd starts the command. Its streams are named pipes or a terminal of our making, so no data
passes through a daemon.
"""

import os
import select
import shlex
import signal
import sys
import tempfile
from contextlib import suppress
from threading import Thread

from minicondor.client.session import Session
from minicondor.client.waiting import GIVE_UP_AFTER
from minicondor.protocol.claims import Member
from minicondor.protocol.inside import AwaitCommand, StartCommand

# A job's process leads its own group, so only a child of it can start a session with a terminal.
_LOG_IN = """
import os, sys
if child := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
os.login_tty(os.open(sys.argv[1], os.O_RDWR))
os.execv("/bin/sh", ["sh", "-c", sys.argv[2]])
"""


def run_with_pipes(
    pool: Session,
    node: Member,
    spool: str,
    command: str,
    scratch: str,
    *,
    feed: bool,
    as_login: bool = False,
) -> int:
    """Run a command and return its status. With `feed`, it gets our input."""
    with tempfile.TemporaryDirectory(prefix=".rsh", dir=scratch) as folder:
        stdin, stdout, stderr = paths = [os.path.join(folder, name) for name in "012"]
        for path in paths:
            os.mkfifo(path, 0o600)
        # A named pipe cannot be opened for writing until it has a reader.
        placeholder, *outputs = (os.open(path, os.O_RDONLY | os.O_NONBLOCK) for path in paths)
        feeding = os.open(stdin, os.O_WRONLY)
        start = StartCommand(node.claim_id, spool, command, stdin, stdout, stderr, as_login)
        number = pool.call_at(node.startd, start)
    os.close(placeholder)
    if feed:
        Thread(target=_pump_and_close, args=(0, feeding), daemon=True).start()
    else:
        os.close(feeding)
    pumps = [
        Thread(target=_pump_and_close, args=(pipe, own), daemon=True)
        for own, pipe in enumerate(outputs, 1)
    ]
    for pump in pumps:
        pump.start()
    for pump in pumps:
        pump.join()
    return _status(pool, node, number)


def run_with_terminal(pool: Session, node: Member, spool: str, command: str) -> int:
    """Run a command on a terminal that mirrors ours, and return its status."""
    import termios
    import tty

    ours, theirs = os.openpty()
    settings = termios.tcgetattr(0)
    termios.tcsetattr(theirs, termios.TCSANOW, settings)

    def resize(*_: object) -> None:
        termios.tcsetwinsize(ours, termios.tcgetwinsize(0))

    resize()
    signal.signal(signal.SIGWINCH, resize)
    log_in = shlex.join(["exec", sys.executable, "-ISc", _LOG_IN, os.ttyname(theirs), command])
    start = StartCommand(node.claim_id, spool, log_in, os.devnull, os.devnull, os.devnull)
    number = pool.call_at(node.startd, start)
    showing = Thread(target=_pump, args=(ours, 1), daemon=True)
    tty.setraw(0, termios.TCSANOW)
    try:
        showing.start()
        Thread(target=_pump, args=(0, ours), daemon=True).start()
        return _status(pool, node, number)
    finally:
        os.close(theirs)
        showing.join(1)  # A process that the command left behind may keep the terminal open.
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, settings)


def _status(pool: Session, node: Member, number: int) -> int:
    wait = AwaitCommand(node.claim_id, number, GIVE_UP_AFTER / 2)
    while (exit_ := pool.call_at(node.startd, wait)) is None:
        pass
    return 128 + exit_.code if exit_.by_signal else exit_.code


def _pump(source: int, destination: int) -> None:
    """Copy until either side hangs up."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})
    with suppress(OSError):
        while _ready([source], []) and (data := os.read(source, 2**16)):
            while data and _ready([], [destination]):
                with suppress(BlockingIOError):
                    data = data[os.write(destination, data) :]


def _pump_and_close(source: int, destination: int) -> None:
    """Copy to or from a named pipe, then close it so that the command knows."""
    _pump(source, destination)
    named_pipe = max(source, destination)  # The other is one of our standard streams.
    os.close(named_pipe)


def _ready(readers: list[int], writers: list[int]) -> bool:
    """Wait until a descriptor is ready. Our pipes are non-blocking, and our streams may be."""
    return any(select.select(readers, writers, []))
