"""mc_off: stops daemons, and keeps the master from restarting them."""

from minicondor.client.session import Session
from minicondor.folder import MASTER
from minicondor.streams import warn

from . import targets
from .options import Flag
from .switch import switch

COMMAND = targets.command(
    "mc_off",
    "Stop daemons until mc_on: all but the master, unless one is named.",
    *targets.DAEMON_FLAGS,
    Flag("f|ast", "", "kill running jobs at once"),
    Flag("g|raceful", "", "give running jobs their retirement time, and time to exit: the default"),
    Flag("pe|aceful", "", "let running jobs finish"),
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    kind = targets.daemon_kind(options)
    if kind and kind.lower() == MASTER:
        warn("the master itself stays until `minicondor down`")
    return switch(kind, options, session, on=False)
