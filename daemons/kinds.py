"""The class of each kind of daemon that a roster can call for."""

from typing import Any

from minicondor.runtime.state import MakeDaemon

from .collector.daemon import Collector
from .defrag import Defrag
from .negotiator.daemon import Negotiator
from .schedd.daemon import Schedd
from .startd.daemon import Startd

DAEMONS: dict[str, MakeDaemon] = {
    "collector": Collector,
    "defrag": Defrag,
    "negotiator": Negotiator,
    "schedd": Schedd,
    "startd": Startd,
}


def launch_dagman(runtime: Any, state: Any) -> None:
    """DAGMan is a job and no daemon, so only a pool that runs one imports it."""
    from .dagman.launching import launch

    launch(runtime, state)
