"""What mc_on and mc_off share: having the master start or stop daemons."""

from contextlib import suppress

from minicondor.client.session import Session
from minicondor.folder import MASTER
from minicondor.protocol.draining import (
    EXIT,
    FAST,
    GRACEFUL,
    PEACEFUL,
    SHUTTING_DOWN,
    CancelDrain,
    Drain,
)
from minicondor.protocol.master import Switch
from minicondor.protocol.message import Request, Unreachable
from minicondor.streams import warn

from . import targets
from .options import Options

_MANNERS = {FAST: "-Fast", PEACEFUL: "-Peacefully"}


def switch(kind: str | None, options: Options, session: Session, *, on: bool) -> int:
    verb, speed = "Spawn" if on else "Kill", options.last(FAST, GRACEFUL, PEACEFUL) or GRACEFUL
    manner = _MANNERS.get(speed, "")
    sent = f'"{verb}-All-Daemons{manner}" command'
    if kind:
        sent = f'"{verb}-Daemon{manner}" command for "{kind}"'
    for target in targets.find(kind, options, session):
        names = set(target.daemons)
        running = [name for name in target.daemons if target.daemons[name] and _is_startd(name)]
        if on:
            _ask_each(running, CancelDrain(reason=SHUTTING_DOWN), session)
        elif speed != FAST and all(map(_is_startd, names)):
            # A startd that has jobs has the master stop it once they have gone.
            names -= _ask_each(running, Drain(speed, SHUTTING_DOWN, EXIT), session)
        elif speed == PEACEFUL:
            warn("-peaceful applies only to startds: add -startd")
        session.call(Switch(tuple(sorted(names)), on))
        print(f"Sent {sent} to {target.describe(MASTER)}")
    return 0


def _is_startd(name: str) -> bool:
    return name.partition(".")[0] == "startd"


def _ask_each(startds: list[str], request: Request[bool | None], session: Session) -> set[str]:
    """Return those that answer yes."""
    found = set()
    for name in startds:
        with suppress(Unreachable):
            if session.call_at(name, request):
                found.add(name)
    return found
