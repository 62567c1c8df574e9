"""mc_reconfig: has the pool read its config files again."""

from minicondor.client.session import Session
from minicondor.folder import MASTER
from minicondor.protocol.admin import Reconfig
from minicondor.protocol.master import QueryDaemons, Reread, switched_off
from minicondor.streams import warn

from . import targets
from .options import Flag

COMMAND = targets.command(
    "mc_reconfig",
    "Have the daemons go by the pool's config files as they are now. Jobs keep running.",
    *targets.DAEMON_FLAGS,
    Flag("f|ull", "", "read everything, as is always done"),
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    kind = (targets.daemon_kind(options) or MASTER).lower()
    chosen = targets.find(kind, options, session)
    for target in chosen:
        if kind != MASTER and not any(target.daemons.values()):
            raise switched_off(next(iter(target.daemons)))
    reading = session.call(Reread())
    for warning in reading.warnings:
        warn(warning)
    is_on = session.call(QueryDaemons())
    for target in chosen:
        for name in filter(is_on.get, target.daemons):
            session.call_at(name, Reconfig(reading.text))
        print(f'Sent "Reconfig" command to {target.describe(kind)}')
    return 0
