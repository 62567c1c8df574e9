"""Which daemons a config calls for. The one place where the library finds their classes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from minicondor.config import Config
from minicondor.config.loading import site_of
from minicondor.errors import UserError

from .interface import Runtime

if TYPE_CHECKING:
    from minicondor.config.site import ListedMachine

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
    machine: str = ""
    """A startd's name in its ads. Files and messages go by `name`, as this may be any text."""
    listed: "ListedMachine | None" = None
    """The machine that a startd is a copy of."""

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
    roles = {kind: [Role(kind, None, config.scoped(kind.upper()))] for kind in known}
    roles["startd"] = _startds(config)
    return [[role for kind in wave if kind in listed for role in roles[kind]] for wave in _WAVES]


def _startds(config: Config) -> list[Role]:
    site, count = site_of(config), config.integer("MINICONDOR_NODES")
    if site and count != len(site.machines):
        raise UserError(
            f"{config.where('MINICONDOR_NODES')}: leave MINICONDOR_NODES out, "
            "as the listing says what machines there are"
        )
    if not count:
        return [Role("startd", None, config.scoped("STARTD"), config.text("FULL_HOSTNAME"))]
    roles: dict[str, Role] = {}
    for number in range(count):
        node, listed = f"node{number + 1}", site.machines[number] if site else None
        knob = f"{node}.NETWORK_HOSTNAME"
        scoped = config.scoped("STARTD", node)
        machine = listed.name if listed else scoped.text(knob) or node
        if twin := roles.get(machine.lower()):
            named = knob if config.definition(knob) else f"{twin.node}.NETWORK_HOSTNAME"
            raise UserError(
                f"{config.where(named)}: {twin.node} and {node} are both named {machine}; "
                "give each its own NETWORK_HOSTNAME"
            )
        roles[machine.lower()] = Role("startd", node, scoped, machine, listed)
    return list(roles.values())


def load_master() -> Any:
    return import_module("minicondor.daemons.master").Master


def find_daemon(word: str, names: Collection[str]) -> str:
    """The daemon that a user means by `schedd` or `node2`."""
    for name in word.lower(), f"startd.{word.lower()}":
        if name in names:
            return name
    known = [name.removeprefix("startd.") for name in names]
    listed = ", ".join(known if len(known) < 10 else [*known[:4], "...", *known[-2:]])
    raise UserError(f"this pool has no daemon or node {word!r}; it has {listed}")
