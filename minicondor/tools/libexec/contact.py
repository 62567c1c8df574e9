"""mc_contact: says that this node is ready. Node 0 waits for all, and writes the file `contact`."""

import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.folder import write_whole
from minicondor.protocol.inside import host_name

from ..inside import Node

_FIRST_PORT = 4444
"""HTCondor's first sshd listens there. Here nothing does."""
_PAUSE = 0.02
_PATIENCE = 1200


class Contact(NamedTuple):
    number: str
    host: str
    folder: str


def main(arguments: list[str], session: Session) -> int:
    node = Node("sshd.sh", session)
    host, port = host_name(node.number), _FIRST_PORT + node.number
    line = f"{node.number} {host} {port} {session.user} {os.getcwd()}"
    write_whole(node.shared(f"contact.{node.number}"), os.fsencode(line))
    if node.number == 0:
        deadline, stamp = time.monotonic() + _PATIENCE, int(session.now())
        lines = [_await_line(node, number, deadline) for number in range(node.size)]
        _contact_file(node).write_bytes(b"".join(b"%s %d\n" % (each, stamp) for each in lines))
    return 0


def read_contacts(node: Node) -> list[Contact]:
    path = _contact_file(node)
    try:
        text = os.fsdecode(path.read_bytes())
    except OSError as error:
        raise UserError(
            f"cannot read {path}: {error.strerror}. Node 0 has it once it has sourced sshd.sh"
        ) from None
    return [Contact(*found) for found in re.findall(r"^(\d+) (\S+) \d+ \S+ (.+) \d+$", text, re.M)]


def _contact_file(node: Node) -> Path:
    return Path(node.scratch, "contact")


def _await_line(node: Node, number: int, deadline: float) -> bytes:
    path = Path(node.shared(f"contact.{number}"))
    while not path.exists():
        if time.monotonic() > deadline:
            raise UserError(f"node {number} has not sourced sshd.sh within {_PATIENCE} seconds")
        time.sleep(_PAUSE)
    return path.read_bytes()
