"""What mc_on and mc_off share: having the master start or stop daemons."""

from minicondor.client.session import Session
from minicondor.folder import MASTER
from minicondor.protocol.master import Switch

from . import targets
from .options import Options


def switch(kind: str | None, options: Options, session: Session, *, on: bool) -> int:
    verb = "Spawn" if on else "Kill"
    manner = "-Fast" if "fast" in options else ""
    sent = f'"{verb}-All-Daemons{manner}" command'
    if kind:
        sent = f'"{verb}-Daemon{manner}" command for "{kind}"'
    for target in targets.find(kind, options, session):
        session.call(Switch(tuple(target.daemons), on))
        print(f"Sent {sent} to {target.describe(MASTER)}")
    return 0
