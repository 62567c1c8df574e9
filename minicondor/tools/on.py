"""mc_on: starts daemons that mc_off stopped."""

from minicondor.client.session import Session
from minicondor.folder import MASTER

from . import targets
from .switch import switch

COMMAND = targets.command(
    "mc_on", "Start daemons that are off, and wait until they are ready.", *targets.DAEMON_FLAGS
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    kind = targets.daemon_kind(options) or MASTER
    return switch(None if kind.lower() == MASTER else kind, options, session, on=True)
