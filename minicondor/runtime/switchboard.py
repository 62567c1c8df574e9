"""Which daemons should be running, and on what config. Live and simulated pools share this."""

from collections.abc import Callable

from minicondor.config import Config
from minicondor.config.loading import read_again
from minicondor.protocol.master import QueryDaemons, QueryMachines, Reading, Reread, Switch
from minicondor.protocol.message import Refused

from .roster import Role, roster


class Switchboard:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.off: set[str] = set()
        self._waves = roster(config)

    def wanted(self) -> list[list[Role]]:
        return [[role for role in wave if role.name not in self.off] for wave in self._waves]

    def roles(self) -> dict[str, Role]:
        return {role.name: role for wave in self._waves for role in wave}

    def answer(self, request: object, comply: Callable[[], None]) -> object:
        """`comply` starts and stops daemons until those that run are the wanted ones."""
        match request:
            case QueryDaemons():
                return {name: name not in self.off for name in self.roles()}
            case QueryMachines():
                return {role.node: role.machine for role in self.roles().values() if role.node}
            case Switch(names, on):
                self.off = self.off - set(names) if on else self.off | set(names)
                comply()
                return None
            case Reread():
                config = read_again(self.config)
                self._waves, self.config = roster(config), config
                self.off &= self.roles().keys()
                comply()
                return Reading(config.dump(), tuple(config.warnings))
        raise Refused(f"the master does not take {type(request).__name__} messages")
