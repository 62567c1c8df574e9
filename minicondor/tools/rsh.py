"""mc_rsh: runs a command in the slot of another node of the caller's gang, as rsh would.

That node's startd starts the command. Its three streams are named pipes in the caller's scratch
folder, so no data passes through a daemon.
"""

import os
import select
import signal
import sys
import tempfile
from contextlib import suppress
from threading import Thread

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.client.waiting import GIVE_UP_AFTER
from minicondor.errors import UserError
from minicondor.protocol.inside import (
    CONFIG_VARIABLE,
    HOSTS_VARIABLE,
    AwaitCommand,
    FindHost,
    StartCommand,
)

from .inside import own_job
from .options import Command, Flag

COMMAND = Command(
    "mc_rsh",
    "[-n] HOST WORDS...",
    "From a node of a gang, have /bin/sh run WORDS in the slot of the node HOST.\n"
    f"The file ${HOSTS_VARIABLE} lists the hosts. The exit status is the command's, or else 255.",
    [Flag("n", "", "do not read standard input")],
)

_FAILED = 255


def main(arguments: list[str], session: Session) -> int:
    count = next((at for at, word in enumerate(arguments) if word[:1] != "-"), len(arguments))
    try:
        options = COMMAND.parse(arguments[:count])
        if options is None:
            return 0
        if len(arguments) < count + 2:
            raise UserError("mc_rsh needs a host and a command. See mc_rsh -help.")
        host, *words = arguments[count:]
        config, pool = own_job("mc_rsh", session)
        if "Spool" not in config:
            raise UserError("mc_rsh works only in a gang; submit with `universe = parallel`")
        scratch = os.path.dirname(session.environ[CONFIG_VARIABLE])
    except UserError as error:
        print(f"ERROR: {error}", file=sys.stderr)
        return _FAILED
    return run_on(host, " ".join(words), config, pool, scratch, feed="n" not in options)


def run_on(
    host: str,
    command: str,
    config: Ad,
    pool: Session,
    scratch: str,
    *,
    feed: bool,
    as_login: bool = False,
) -> int:
    """Run a command in a node's slot, and return its status. With `feed`, it gets our input."""
    try:
        return _run(host, command, config, pool, scratch, feed, as_login)
    except (UserError, OSError) as error:
        print(f"ERROR: cannot run a command on {host}: {error}", file=sys.stderr)
        return _FAILED


def _run(
    host: str, command: str, config: Ad, pool: Session, scratch: str, feed: bool, as_login: bool
) -> int:
    spool = config.string("Spool")
    find = FindHost(config.string("HeadClaimId"), spool, host)
    node = pool.call_at(config.string("HeadStartd"), find)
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
        Thread(target=_pump, args=(0, feeding), daemon=True).start()
    else:
        os.close(feeding)
    pumps = [Thread(target=_pump, args=(pipe, own)) for own, pipe in enumerate(outputs, 1)]
    for pump in pumps:
        pump.start()
    for pump in pumps:
        pump.join()
    wait = AwaitCommand(node.claim_id, number, GIVE_UP_AFTER / 2)
    while (exit_ := pool.call_at(node.startd, wait)) is None:
        pass
    return 128 + exit_.code if exit_.by_signal else exit_.code


def _pump(source: int, destination: int) -> None:
    """Copy until either side hangs up, then close the named pipe so that the command knows."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})
    with suppress(OSError):
        while _ready([source], []) and (data := os.read(source, 2**16)):
            while data and _ready([], [destination]):
                with suppress(BlockingIOError):
                    data = data[os.write(destination, data) :]
    named_pipe = max(source, destination)  # The other is one of our standard streams.
    os.close(named_pipe)


def _ready(readers: list[int], writers: list[int]) -> bool:
    """Wait until a descriptor is ready. Our pipes are non-blocking, and our streams may be."""
    return any(select.select(readers, writers, []))
