"""condor_ssh [-n] NODE WORDS...: runs a command on a node that has sourced sshd.sh, with no sshd.

As after a login, the command has next to nothing of the job's environment.
"""

import os
import shlex

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.protocol.inside import host_name

from ..inside import Node
from ..rsh import run_on
from .contact import read_contacts
from .shell import shell


def main(arguments: list[str], session: Session) -> int:
    node = Node("condor_ssh", session)
    flags, words = _split_flags(arguments)
    more_flags, command = _split_flags(words[1:])
    if not command:
        raise UserError("condor_ssh needs a node's number and a command")
    found = next((each for each in read_contacts(node) if words[0] in each[:2]), None)
    if found is None:
        raise UserError(f"{words[0]} is not a node in the contact file")
    if words[0] == found.host:
        node.warn_once(
            "ssh",
            "HTCondor's condor_ssh takes a node's number, the first field of the contact file, "
            "and fails on a host's name",
        )
    text = " ".join(command).replace(os.getcwd(), found.folder)
    folder = shlex.quote(found.folder)
    login = f"cd {folder} && HOME={folder} exec {shlex.join([shell(), '-c', text])}"
    host, feed = host_name(int(found.number)), "-n" not in flags + more_flags
    return run_on(host, login, node, feed=feed, as_login=True)


def _split_flags(words: list[str]) -> tuple[list[str], list[str]]:
    """The flags at the start of some words, and the rest. `-x` and `-l USER` change nothing."""
    count = 0
    while count < len(words) and words[count] in ("-n", "-x", "-l"):
        count += 2 if words[count] == "-l" else 1
    return words[:count], words[count:]
