"""What tools ask of the master. Daemons go by their role's name, such as `startd.node2`."""

from minicondor.folder import MASTER
from minicondor.records import message

from .message import Request, Unreachable


@message
class QueryDaemons(Request[dict[str, bool]]):
    """Each daemon that the config calls for, and whether it is switched on."""

    daemon = MASTER


@message
class QueryMachines(Request[dict[str, str]]):
    """By node, such as `node2`, the name that its ads bear."""

    daemon = MASTER


@message
class Switch(Request[None]):
    """Answered when these daemons are ready, or gone."""

    daemon = MASTER
    names: tuple[str, ...]
    on: bool


@message
class Reading:
    text: str
    """As `Config.dump` writes it."""
    warnings: tuple[str, ...]


@message
class Reread(Request[Reading]):
    """Read the config again, for the tools and for every daemon that starts from now on.

    Daemons that join or leave DAEMON_LIST start or stop. A mistake is refused, and changes nothing.
    """

    daemon = MASTER


def switched_off(daemon: str) -> Unreachable:
    kind = daemon.partition(".")[0]
    return Unreachable(f"the {daemon} is switched off; start it with `mc_on -{kind}`")
