"""mc_vacate: evicts a machine's jobs, and leaves it open to others."""

import re

from minicondor.client.session import Session
from minicondor.protocol.draining import VacateSlots

from . import targets
from .options import Flag

COMMAND = targets.command(
    "mc_vacate",
    "Evict the jobs of a machine, or of one slot, and end their claims.",
    Flag("g|raceful", "", "give jobs their time to exit: the default"),
    Flag("f|ast", "", "kill jobs at once"),
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    fast = options.last("graceful", "fast") == "fast"
    for target in targets.find("startd", options, session):
        slot = target.typed if re.match(r"slot\d+(_\d+)?@", target.typed) else ""
        for startd in filter(target.daemons.get, target.daemons):
            session.call_at(startd, VacateSlots(fast, slot))
        command = ("Vacate-Claim" if slot else "Vacate-All-Claims") + ("-Fast" if fast else "")
        print(f'Sent "{command}" command to {target.describe("startd")}')
    return 0
