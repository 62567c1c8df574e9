"""The maps that a config gives `userMap()`.

A map's file is read with the config, and kept in it as CLASSAD_USER_MAPDATA_<name>. So no daemon
opens the file, a copy of the pool has the same maps, and a reconfig reads them again.
"""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from minicondor.classad.world import user_maps
from minicondor.errors import UserError

from .source import read_file, split_rows
from .values import Config, remembered

if TYPE_CHECKING:
    from minicondor.classad.user_maps import UserMap

_NAMES = "_CLASSAD_USER_MAP_NAMES"


def maps_of(config: Callable[[], Config]) -> user_maps:
    """A context in which `userMap()` has the maps of the config that is then in force."""
    return user_maps(lambda name: find_map(config(), name.lower()))


@remembered
def find_map(config: Config, name: str) -> "UserMap | None":
    from minicondor.classad.user_maps import UserMap

    for listed, scoped in _listed(config):
        if listed.lower() == name and (text := scoped.text(f"CLASSAD_USER_MAPDATA_{name}")):
            return UserMap(text)
    return None


def is_unread(config: Config, name: str) -> bool:
    """Whether a map is kept in a file that gave nothing."""
    return bool(config.text(f"CLASSAD_USER_MAPFILE_{name}")) and not find_map(config, name)


def read_map_files(config: Config, cwd: str, warnings: list[str]) -> Iterator[tuple[str, str]]:
    """For each map that is kept in a file, the knob that is to hold its text, and that text."""
    for name, scoped in dict(_listed(config)).items():
        knob = f"CLASSAD_USER_MAPFILE_{name}"
        if path := scoped.text(knob):
            try:
                lines = split_rows(path, read_file(path, cwd), warnings)
            except UserError as error:
                warnings.append(f"{scoped.where(knob)}: {error}, so the map {name} is empty")
                lines = []
            yield f"CLASSAD_USER_MAPDATA_{name}", "\n".join(lines)


def map_warnings(config: Config) -> Iterator[str]:
    for name, scoped in dict(_listed(config)).items():
        found = find_map(config, name.lower())
        if found and found.bad_lines:
            source = scoped.text(f"CLASSAD_USER_MAPFILE_{name}") or f"CLASSAD_USER_MAPDATA_{name}"
            yield (
                f"{source}, line {found.bad_lines[0]}: the map {name} skips "
                f"{len(found.bad_lines)} line(s) that are not `* KEY VALUE` or `* /PATTERN/ VALUE`"
            )
    for name in maps_used(config.scoped("STARTD").text("START")):
        for daemon in "STARTD", "NEGOTIATOR", "SCHEDD":
            if name not in map(str.lower, config.scoped(daemon).names(daemon + _NAMES)):
                yield (
                    f"{config.where('START')}: START reads the map {name}, which HTCondor's "
                    f"{daemon.lower()} lacks unless {daemon}{_NAMES} lists it"
                )


def maps_used(text: str) -> list[str]:
    """The names of the maps that an expression or a transform reads, in lower case."""
    return list(dict.fromkeys(re.findall(r'usermap\s*\(\s*"([^".]+)', text.lower())))


def _listed(config: Config) -> Iterator[tuple[str, Config]]:
    """The name of each map that some daemon lists, with that daemon's view of the config."""
    for defined in config.defined():
        knob = defined.upper().rpartition(".")[2]
        if knob.endswith(_NAMES):
            scoped = config.scoped(knob.removesuffix(_NAMES))
            yield from ((name, scoped) for name in scoped.names(knob))
