"""mc_plain_ssh: what a launcher calls after sshd.sh, if its wrapper names no remote shell."""

from minicondor.client.session import Session

from ..inside import Node
from . import ssh


def main(arguments: list[str], session: Session) -> int:
    Node("mc_plain_ssh", session).warn_once(
        "ssh",
        "this MPI was not told to use condor_ssh. Here it does all the same; on HTCondor it would "
        "use plain ssh, which needs a login on each machine and runs outside the slots",
    )
    return ssh.main(arguments, session)
