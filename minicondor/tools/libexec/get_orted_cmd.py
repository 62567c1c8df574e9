"""get_orted_cmd.sh NODE WORDS...: leaves a command for a node's orted_launcher.sh, and returns."""

import os

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.folder import write_whole

from ..inside import Node


def main(arguments: list[str], session: Session) -> int:
    node = Node("get_orted_cmd.sh", session)
    if len(arguments) < 2 or arguments[0] not in map(str, range(node.size)):
        raise UserError(
            f"get_orted_cmd.sh needs a node's number, from 0 to {node.size - 1}, and a command; "
            f"it got {' '.join(arguments)[:100]!r}"
        )
    number, *words = arguments
    write_whole(command_file(node, int(number)), os.fsencode(" ".join(words)))
    return 0


def command_file(node: Node, number: int) -> str:
    return node.shared(f"command.{number}")
