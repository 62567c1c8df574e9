"""mc_rsh: runs a command in the slot of another node of the caller's gang, as rsh would."""

import sys

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.protocol.inside import HOSTS_VARIABLE, FindHost

from .inside import Node
from .options import Command, Flag
from .slot_command import run_with_pipes

COMMAND = Command(
    "mc_rsh",
    "[-n] HOST WORDS...",
    "From a node of a gang, have /bin/sh run WORDS in the slot of the node HOST.\n"
    f"The file ${HOSTS_VARIABLE} lists the hosts. The exit status is the command's, or else 255.",
    [Flag("n", "", "do not read standard input")],
    flags_first=True,
)

_FAILED = 255


def main(arguments: list[str], session: Session) -> int:
    try:
        options = COMMAND.parse(arguments)
        if len(options.positionals) < 2:
            raise UserError("mc_rsh needs a host and a command. See mc_rsh -help.")
        here = Node("mc_rsh", session)
    except UserError as error:
        print(f"ERROR: {error}", file=sys.stderr)
        return _FAILED
    host, *words = options.positionals
    return run_on(host, " ".join(words), here, feed="n" not in options)


def run_on(host: str, command: str, here: Node, *, feed: bool, as_login: bool = False) -> int:
    """Run a command in a node's slot, and return its status. With `feed`, it gets our input."""
    config, pool, spool = here.config, here.pool, here.config.string("Spool")
    try:
        find = FindHost(config.string("HeadClaimId"), spool, host)
        node = pool.call_at(config.string("HeadStartd"), find)
        return run_with_pipes(
            pool, node, spool, command, here.scratch, feed=feed, as_login=as_login
        )
    except (UserError, OSError) as error:
        print(f"ERROR: cannot run a command on {host}: {error}", file=sys.stderr)
        return _FAILED
