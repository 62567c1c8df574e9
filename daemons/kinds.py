"""The class of each kind of daemon that a roster can call for."""

from typing import Any

from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role
from minicondor.runtime.state import Daemon, MakeDaemon

from .collector.daemon import Collector
from .negotiator.daemon import Negotiator
from .schedd.daemon import Schedd
from .startd.daemon import Startd


def _defrag(runtime: Runtime, role: Role, state: Any) -> Daemon:
    """Few pools run this daemon, so only those import it."""
    from .defrag import Defrag

    return Defrag(runtime, role, state)


DAEMONS: dict[str, MakeDaemon] = {
    "collector": Collector,
    "defrag": _defrag,
    "negotiator": Negotiator,
    "schedd": Schedd,
    "startd": Startd,
}


def launch_dagman(runtime: Any, state: Any) -> None:
    """DAGMan is a job and no daemon, so only a pool that runs one imports it."""
    from .dagman.launching import launch

    launch(runtime, state)
