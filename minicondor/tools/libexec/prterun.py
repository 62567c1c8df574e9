"""mc_prterun: lets Open MPI 5 span the nodes of a gang. Its mpirun calls this in every gang.

Open MPI 5's own daemons refuse loopback, and hang if two have one host name. So the wrapper's
remote shell starts mc_prted on each host in their place. The real mpirun then takes every rank for
local, and starts each through mc_move_rank, which hands it to its host's mc_prted.
"""

import json
import os
import shlex
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterable

from minicondor import open_mpi
from minicondor.client.session import Session
from minicondor.errors import UserError

from ..inside import Node
from . import move_rank, prted
from .mpirun_line import Line

_OLD_AGENT = "OMPI_MCA_plm_rsh_agent"
_PATIENCE = 120
_PAUSE = 0.1


def main(arguments: list[str], session: Session) -> int:
    environ = dict(session.environ)
    tools = os.path.dirname(environ.pop(open_mpi.PRTERUN_VARIABLE, ""))
    mpirun = open_mpi.mpirun_beside(environ.get("OMPI_LIBDIR_LOC", "/"))
    mpirun = mpirun or open_mpi.mpirun_on(environ.get("PATH", ""))
    if not tools or not mpirun:
        raise UserError("mc_prterun is for Open MPI 5's mpirun to call, and cannot find that")
    line = Line(arguments, environ)
    agent = line.agent or environ.get(_OLD_AGENT)
    if agent and not all(map(_is_local, hosts := line.hosts())):
        node = Node("mc_prterun", session)
        if not line.agent and agent != "mc_plain_ssh":
            node.warn_once(
                "agent",
                f"Open MPI 5 does not read {_OLD_AGENT}, so on HTCondor it would call plain ssh. "
                "Set PRTE_MCA_plm_ssh_agent too",
            )
        arguments = line.made_local(sum(hosts.values()))
        folder = tempfile.mkdtemp(dir=node.shared(""))
        _start_daemons(agent, hosts, os.path.join(tools, "mc_prted"), folder)
        plan = move_rank.Plan(folder, list(hosts.values()), line.by_node, line.exported)
        environ = {
            "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMPI_MCA_btl_sm_backing_directory": folder,
            **environ,
            move_rank.PLAN_VARIABLE: json.dumps(plan),
            # Open MPI splits an agent's path at spaces.
            "PRTE_MCA_odls_base_exec_agent": "mc_move_rank",
            "PATH": f"{environ.get('PATH', os.defpath)}:{tools}",
        }
    os.execve(mpirun, [mpirun, *arguments], environ)


def _is_local(host: str) -> bool:
    return host in ("localhost", "127.0.0.1", os.uname().nodename)


def _start_daemons(agent: str, hosts: Iterable[str], program: str, folder: str) -> None:
    """Return when each has connected. The connections stay open until the real mpirun exits."""
    with prted.listen(folder, prted.LAUNCHER) as listener:
        agents = {}
        for position, host in enumerate(hosts):
            command = [program, folder, str(position)]
            if not _is_local(host):
                # Of several agents, which colons divide, Open MPI too tries the first.
                command = [*agent.partition(":")[0].split(), host, shlex.join(command)]
            agents[host] = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        deadline = time.monotonic() + _PATIENCE
        for _ in agents:
            os.set_inheritable(_accept(listener, agents, deadline).detach(), True)


def _accept(
    listener: socket.socket, agents: dict[str, subprocess.Popen[bytes]], deadline: float
) -> socket.socket:
    listener.settimeout(_PAUSE)
    while time.monotonic() < deadline:
        try:
            return listener.accept()[0]
        except TimeoutError:
            for host, agent in agents.items():
                if status := agent.poll():
                    raise UserError(f"the remote shell for {host} exited with {status}") from None
    raise UserError(f"a host did not run its remote shell's command within {_PATIENCE} seconds")
