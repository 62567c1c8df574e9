"""How a tool that a job runs finds its job, its pool and, in a gang, its node."""

import os
from contextlib import suppress

from minicondor.classad import Ad, ParseError, parse_ads
from minicondor.client.live_session import LiveSession
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.folder import PoolFolder
from minicondor.protocol.inside import CONFIG_VARIABLE, run_folder
from minicondor.streams import warn


def own_job(tool: str, session: Session) -> tuple[Ad, Session]:
    """The job's chirp config, and its pool, whichever pool the environment names."""
    path = session.environ.get(CONFIG_VARIABLE)
    if not path:
        raise UserError(f"{tool} works only inside a running job, which has {CONFIG_VARIABLE} set")
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            ads = parse_ads(file.read())
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}. Has its job ended?") from error
    except ParseError:
        ads = []
    if not ads or not ads[0].string("Pool"):
        raise UserError(f"{path}, which {CONFIG_VARIABLE} names, is not from a minicondor job")
    return ads[0], LiveSession(session.environ, PoolFolder(ads[0].string("Pool")))


class Node:
    """The node of a gang in which this program runs."""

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
