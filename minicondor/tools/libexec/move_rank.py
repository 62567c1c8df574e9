"""mc_move_rank COMMAND...: has the mc_prted of a rank's host run it, and ends as the rank does."""

import json
import os
import shutil
import signal
import socket
from contextlib import suppress
from typing import NamedTuple

from minicondor import open_mpi
from minicondor.client.session import Session
from minicondor.errors import UserError

from . import prted
from .mpirun_line import host_of

PLAN_VARIABLE = "MINICONDOR_RANK_PLAN"
_PASSED_ON = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


class Plan(NamedTuple):
    folder: str
    """Where the sockets are."""
    slots: list[int]
    by_node: bool
    exported: list[str]
    """The variables that a rank gets from mpirun, besides Open MPI's own."""


def main(arguments: list[str], session: Session) -> int:
    environ = session.environ
    if PLAN_VARIABLE not in environ or not arguments:
        raise UserError("mc_move_rank is for Open MPI 5's mpirun to call")
    plan = Plan(*json.loads(environ[PLAN_VARIABLE]))
    rank, size = (int(environ[f"OMPI_COMM_WORLD_{name}"]) for name in ("RANK", "SIZE"))
    # Open MPI puts its own libraries on LD_LIBRARY_PATH, and also looks for a program in ".".
    exported = (name for name in ("LD_LIBRARY_PATH", *plan.exported) if name in environ)
    variables = {**open_mpi.own_variables(environ), **{name: environ[name] for name in exported}}
    program = shutil.which(arguments[0], path=f"{environ['PATH']}:.") or arguments[0]
    order = json.dumps([[program, *arguments[1:]], os.getcwd(), variables])
    with prted.connect(plan.folder, str(host_of(rank, size, plan.slots, plan.by_node))) as daemon:
        socket.send_fds(daemon, [b"\0"], [0, 1, 2])
        daemon.sendall(order.encode() + b"\n")
        for number in _PASSED_ON:
            signal.signal(number, lambda number, _: daemon.sendall(bytes([number])))
        answer = daemon.makefile("rb").readline()
    if not answer:
        raise UserError(f"the node of rank {rank} has ended")
    status = int(answer)
    if status < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status
