"""orted_launcher.sh: waits for the command that get_orted_cmd.sh leaves for this node, and runs it.

As on HTCondor, the exit status is 0 unless the command's text calls `exit`.
"""

import os
import shlex
import subprocess
import time
from pathlib import Path

from minicondor.client.session import Session
from minicondor.protocol.admin import LogNote
from minicondor.runtime.live import family

from ..inside import Node
from .get_orted_cmd import command_file
from .shell import shell

_PAUSE = 0.05
_LOOKS = 10
"""How many times in a row node 0's wrapper must be seen waiting, for it to have finished."""


def main(arguments: list[str], session: Session) -> int:
    node = Node("orted_launcher.sh", session)
    command = _await_command(node)
    if command is None:
        return 0
    temporary = os.path.join(node.scratch, "tmp")
    os.makedirs(temporary, exist_ok=True)
    text = f"{command.replace('--daemonize', '', 1)} --tmpdir {shlex.quote(temporary)}\nwait"
    _log(node, "starts its MPI daemon")
    environment = {**session.environ, "HOME": os.getcwd()}
    status = subprocess.call([shell(), "-c", text], env=environment)
    _log(node, "has seen its MPI daemon exit")
    return status if status >= 0 else 128 - status


def _await_command(node: Node) -> str | None:
    """The command for this node, or None if none will come.

    None comes for node 0 if mpirun fails early, or takes the host `0` for its own. The wrapper then
    waits for this program, and on HTCondor does so for ever.
    """
    path, wrapper, looks = Path(command_file(node, node.number)), os.getppid(), 0
    while not path.exists():
        looks = looks + 1 if node.number == 0 and _waits_only_for_us(wrapper) else 0
        if looks == _LOOKS:
            return None
        time.sleep(_PAUSE)
    command = os.fsdecode(path.read_bytes())
    path.unlink()
    return command


def _waits_only_for_us(wrapper: int) -> bool:
    """Whether the job's own first process is our parent, and is asleep with no other child."""
    is_first = os.getpgid(0) == wrapper
    return is_first and family.children(wrapper) == [os.getpid()] and family.is_asleep(wrapper)


def _log(node: Node, what: str) -> None:
    job = node.config.integer("ClusterId"), node.config.integer("ProcId")
    node.pool.call(LogNote(job, f"Node {node.number} of {node.size} {what}"))
