"""mc_rsh: runs a command in the slot of another node of the caller's gang, as rsh would."""

import os
import sys

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.protocol.inside import (
    CONFIG_VARIABLE,
    HOSTS_VARIABLE,
    FindHost,
)

from .inside import own_job
from .options import Command, Flag
from .slot_command import run_with_pipes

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
    return run_with_pipes(pool, node, spool, command, scratch, feed=feed, as_login=as_login)
