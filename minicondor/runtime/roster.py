"""Which daemons a config calls for. The one place where the library finds their classes."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

from minicondor.config import Config
from minicondor.errors import UserError

from .interface import Runtime

# Each wave is ready before the next starts, so that the schedd's first RESCHEDULE finds slots.
_WAVES = (("collector",), ("negotiator", "startd"), ("schedd",))

# A real pool may list these; they have no work to do here.
_NOT_NEEDED = ("master", "shared_port")


class Daemon(Protocol):
    async def start(self) -> None:
        """Return when ready for work, which goes on in the Runtime's tasks."""


@dataclass(frozen=True, slots=True)
class Role:
    kind: str
    node: str | None
    config: Config

    @property
    def name(self) -> str:
        """What other daemons call this one."""
        return f"{self.kind}.{self.node}" if self.node else self.kind

    def load(self) -> Callable[[Runtime, "Role"], Daemon]:
        module = import_module(f"minicondor.daemons.{self.kind}.daemon")
        daemon: Callable[[Runtime, Role], Daemon] = getattr(module, self.kind.capitalize())
        return daemon


def roster(config: Config) -> list[list[Role]]:
    """The pool's daemons, in waves."""
    listed = [name.lower() for name in config.names("DAEMON_LIST")]
    known = [kind for wave in _WAVES for kind in wave]
    for kind in listed:
        if kind not in (*known, *_NOT_NEEDED):
            raise UserError(
                f"{config.where('DAEMON_LIST')}: DAEMON_LIST names {kind.upper()}, but minicondor "
                f"has only MASTER, {', '.join(known).upper()}"
            )
    if "collector" not in listed:
        raise UserError(
            f"{config.where('DAEMON_LIST')}: DAEMON_LIST lacks COLLECTOR; "
            "a minicondor pool cannot join another machine's, so it needs its own"
        )
    nodes = [f"node{number + 1}" for number in range(config.integer("MINICONDOR_NODES"))]
    return [
        [
            Role(kind, node, config.scoped(kind.upper(), node))
            for kind in wave
            if kind in listed
            for node in (nodes if nodes and kind == "startd" else [None])
        ]
        for wave in _WAVES
    ]


def load_master() -> Any:
    return import_module("minicondor.daemons.master").Master
