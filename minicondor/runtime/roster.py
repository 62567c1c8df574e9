"""Which daemons a config calls for, and which of them are switched on."""

from collections.abc import Callable, Collection

from minicondor.config import Config
from minicondor.config.loading import read_again, site_of
from minicondor.config.roles import local_daemons
from minicondor.config.schedd_name import schedd_name
from minicondor.config.site import ListedMachine
from minicondor.errors import UserError
from minicondor.protocol.master import QueryDaemons, QueryMachines, Reading, Reread, Switch
from minicondor.protocol.message import Refused
from minicondor.records import frozen

# Each wave is ready before the next starts, so that the schedd's first RESCHEDULE finds slots.
_WAVES = (("collector",), ("negotiator", "startd"), ("schedd", "defrag"))


@frozen
class Role:
    kind: str
    node: str | None
    """Its local name."""
    config: Config
    machine: str = ""
    """A startd's or a further schedd's name in its ads.

    Files and messages go by `name`, as this may be any text."""
    listed: ListedMachine | None = None
    """The machine that a startd is a copy of."""

    @property
    def name(self) -> str:
        """What other daemons call this one."""
        return f"{self.kind}.{self.node}" if self.node else self.kind


class Roster:
    """A pool's daemons. A live pool's master goes by it, and so does a simulated pool."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.off: set[str] = set()
        self._waves = _waves_of(config)

    def wanted(self) -> list[list[Role]]:
        return [[role for role in wave if role.name not in self.off] for wave in self._waves]

    def missing(self, running: Collection[str]) -> list[list[Role]]:
        """The daemons to start, in waves. Each wave must be ready before the next starts."""
        return [[role for role in wave if role.name not in running] for wave in self.wanted()]

    def unwanted(self, running: Collection[str]) -> list[str]:
        """The daemons to stop, the last of those that run first."""
        wanted = {role.name for wave in self.wanted() for role in wave}
        return [name for name in reversed(list(running)) if name not in wanted]

    def roles(self) -> dict[str, Role]:
        return {role.name: role for wave in self._waves for role in wave}

    def machines(self) -> dict[str, str]:
        """By local name, such as `node2`, the name that a daemon's ads bear."""
        return {role.node: role.machine for role in self.roles().values() if role.node}

    def switches(self) -> dict[str, bool]:
        """For each daemon, whether it is switched on."""
        return {name: name not in self.off for name in self.roles()}

    def answer(self, request: object, comply: Callable[[], None]) -> object:
        """`comply` starts and stops daemons until those that run are the wanted ones."""
        match request:
            case QueryDaemons():
                return self.switches()
            case QueryMachines():
                return self.machines()
            case Switch(names, on):
                self.off = self.off - set(names) if on else self.off | set(names)
                comply()
                return None
            case Reread():
                config = read_again(self.config)
                self._waves, self.config = _waves_of(config), config
                self.off &= self.roles().keys()
                comply()
                return Reading(config.dump(), tuple(config.warnings))
        raise Refused(f"the master does not take {type(request).__name__} messages")


def _waves_of(config: Config) -> list[list[Role]]:
    """The pool's daemons, in waves."""
    listed = [name.lower() for name in config.names("DAEMON_LIST")]
    roles: dict[str, list[Role]] = {kind: [] for wave in _WAVES for kind in wave}
    for kind in roles.keys() & listed:
        scoped = config.scoped(kind.upper())
        roles[kind] = _startds(config) if kind == "startd" else [Role(kind, None, scoped)]
    for name, kind in local_daemons(config).items():
        scoped = config.scoped(kind.upper(), name)
        machine = schedd_name(scoped) if kind == "schedd" else _startd_name(scoped)
        taken = [
            schedd_name(role.config) if kind == "schedd" else role.machine for role in roles[kind]
        ]
        if machine in taken or any(role.node == name for role in roles[kind]):
            raise UserError(
                f"{config.where('DAEMON_LIST')}: two {kind}s are both named {machine}; "
                f"give {name} a {kind.upper()}_NAME of its own"
            )
        roles[kind].append(Role(kind, name, scoped, machine))
    return [[role for kind in wave for role in roles[kind]] for wave in _WAVES]


def _startd_name(config: Config) -> str:
    """The name in a startd's ads: the host's, after any STARTD_NAME or local name."""
    name, local = config.text("STARTD_NAME"), config.local_name
    if local and config.definition(f"{local}.NETWORK_HOSTNAME"):
        return config.text("NETWORK_HOSTNAME")
    if local and not config.definition(f"{local}.STARTD_NAME"):
        name = local
    return name if "@" in name else "@".join(filter(None, [name, config.text("FULL_HOSTNAME")]))


def _startds(config: Config) -> list[Role]:
    site, count = site_of(config), config.integer("MINICONDOR_NODES")
    if site and count != len(site.machines):
        raise UserError(
            f"{config.where('MINICONDOR_NODES')}: leave MINICONDOR_NODES out, "
            "as the listing says what machines there are"
        )
    if not count:
        return [
            Role("startd", None, config.scoped("STARTD"), _startd_name(config.scoped("STARTD")))
        ]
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


def find_daemon(word: str, names: Collection[str]) -> str:
    """The daemon that a user means by `schedd` or `node2`."""
    for name in word.lower(), f"startd.{word.lower()}", f"schedd.{word.lower()}":
        if name in names:
            return name
    known = [name.removeprefix("startd.") for name in names]
    listed = ", ".join(known if len(known) < 10 else [*known[:4], "...", *known[-2:]])
    raise UserError(f"this pool has no daemon or node {word!r}; it has {listed}")
