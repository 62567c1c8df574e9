"""mc_reschedule: has the schedd ask for a negotiation cycle."""

from minicondor.client.session import Session
from minicondor.protocol.admin import Recount
from minicondor.protocol.message import SCHEDD

from . import targets
from .options import Flag

COMMAND = targets.command(
    "mc_reschedule",
    "Have the schedd count its jobs and ask for a negotiation cycle.",
    Flag("sc|hedd", "", "send it to the schedd, as is always done"),
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    for target in targets.find(SCHEDD, options, session):
        named = target.daemons if target.host else [session.schedd]
        for schedd in named:
            session.call_at(schedd, Recount())
        print(f'Sent "Reschedule" command to {target.describe(SCHEDD)}')
    return 0
