"""Fetches the state of a live pool, one daemon after another."""

from collections.abc import Mapping

from minicondor.errors import UserError
from minicondor.protocol.message import COLLECTOR, NEGOTIATOR, SCHEDD
from minicondor.protocol.state import DaemonState, PoolState, QueryState

from .session import Session

_ATTEMPTS = 3
_CENTRAL = (SCHEDD, "defrag", COLLECTOR, NEGOTIATOR)
"""Each is fetched before those to which it sends datagrams. So what it had sent has arrived."""


def fetch_state(session: Session, switches: Mapping[str, bool]) -> PoolState:
    """The central daemons' state. Raises UserError if they were in mid-conversation at every try.

    `switches` says which daemons are on. A message between a central daemon and a startd may be
    missing. Then its claim or its job stays as it is in a copy.
    """
    on = [name for name, is_on in switches.items() if is_on]
    names = [name for kind in _CENTRAL for name in on if name.partition(".")[0] == kind]
    for _ in range(_ATTEMPTS):
        central = {name: session.call_at(name, QueryState()) for name in names}
        if _agree(central):
            time = min(state.time for state in central.values())
            startds = tuple(name for name in on if name not in central)
            return PoolState(time, central, startds, tuple(switches.keys() - on))
    raise UserError("the pool changed too quickly to be copied")


def _agree(states: dict[str, DaemonState]) -> bool:
    """Whether each of these daemons had received just what the others had sent it."""
    return all(
        state.traffic.get(peer, (0, 0))[0] == other.traffic.get(name, (0, 0))[1]
        for name, state in states.items()
        for peer, other in states.items()
    )
