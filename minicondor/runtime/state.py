"""Exporting a daemon's state, and the rule that keeps it data.

A state is a graph of our own records, with no function, Runtime or Config in it. It is packed with
`pickle`, which keeps what two parts share, such as a cluster's ad. Unpacking builds our own classes
and Python's containers, and refuses everything else. The bytes are no stored format: they pass only
between processes of one installation.
"""

import io
import pickle
from collections.abc import Callable
from typing import Any, Protocol

from minicondor.classad import Expr
from minicondor.classad.ad import learn_spellings, shared_spellings
from minicondor.config import Config
from minicondor.protocol.state import DaemonState
from minicondor.states import StateError

from .interface import Runtime
from .roster import Role

_OTHERS_ALLOWED = {
    ("collections", "Counter"),
    ("collections", "deque"),
    (Expr.__module__, "Expr.from_text"),
}


class Daemon(Protocol):
    @property
    def state(self) -> object:
        """All that the daemon knows, apart from its alarms."""

    def start(self) -> None:
        """Begin work, and call `Runtime.announce_ready` in time. A restored daemon skips this."""

    def check(self) -> None:
        """Raise StateError if the state contradicts itself."""


MakeDaemon = Callable[[Runtime, Role, Any], Daemon]
"""A daemon's class. The last argument is a state to go on from, or None."""


def export(
    daemon: Daemon, runtime: Runtime, config: Config, traffic: dict[str, tuple[int, int]]
) -> DaemonState:
    data = pack((daemon.state, runtime.set_alarms()))
    return DaemonState(runtime.now(), config.dump(), data, traffic)


def pack(state: object) -> bytes:
    return pickle.dumps((shared_spellings(), state), pickle.HIGHEST_PROTOCOL)


def unpack(data: bytes) -> Any:
    spellings, state = _Unpickler(io.BytesIO(data)).load()
    learn_spellings(spellings)
    return state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _OTHERS_ALLOWED:
            return super().find_class(module, name)
        if module.startswith("minicondor."):
            found = super().find_class(module, name)
            is_ours = isinstance(found, type) and found.__module__ == module
            if is_ours and not issubclass(found, Runtime | Config):
                return found
        raise StateError(f"a state must be data, and {module}.{name} is not")
