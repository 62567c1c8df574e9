"""The node of a gang in which one of these programs runs."""

import os
import shutil
from contextlib import suppress

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.protocol.inside import CONFIG_VARIABLE, run_folder
from minicondor.streams import warn

from ..inside import own_job


class Node:
    def __init__(self, program: str, session: Session) -> None:
        self.config, self.pool = own_job(program, session)
        if "Spool" not in self.config:
            raise UserError(f"{program} works only in a gang; submit with `universe = parallel`")
        self.number = self.config.integer("Node")
        self.size = self.config.integer("Nodes")
        self.scratch = os.path.dirname(session.environ[CONFIG_VARIABLE])

    def shared(self, name: str) -> str:
        """The path of a file that all the nodes see, for this run only."""
        return os.path.join(run_folder(self.config.string("Spool")), name)

    def warn_once(self, topic: str, text: str) -> None:
        """Warn, unless any node of this run has warned on that topic."""
        with suppress(FileExistsError), open(self.shared(f"warned.{topic}"), "x"):
            warn(text)


def shell() -> str:
    """The shell for a launcher's words. On HTCondor that is bash."""
    return shutil.which("bash", path=os.defpath) or "/bin/sh"
