"""Reads DAEMON_LIST, and makes that of one of a site's hosts into that of a whole pool."""

import re
from collections.abc import Sequence

from .spelling import did_you_mean
from .values import Config, remembered

ROLES = ("COLLECTOR", "NEGOTIATOR", "STARTD", "SCHEDD")
_OTHERS = ("MASTER", "SHARED_PORT", "DEFRAG")


def whole_daemon_list(
    config: Config, by_files: Sequence[str], *, has_machines: bool
) -> tuple[list[str], list[str]]:
    """The daemons to run, and a warning for each way in which they differ from those listed.

    `by_files` is all that the files have listed, each of which may describe another host.
    `has_machines` says that the pool has been given nodes in some other way.
    """
    listed, place = config.names("DAEMON_LIST"), config.where("DAEMON_LIST")
    roles = {_role(config, name) for name in listed}
    is_manager = bool(by_files) and not roles & {"SCHEDD", "STARTD"}
    wanted: Sequence[str] = ["STARTD"] if has_machines else []
    if is_manager or "COLLECTOR" not in roles:
        listed, wanted = list(dict.fromkeys(map(str.upper, (*listed, *by_files)))), ROLES
        roles = {_role(config, name) for name in listed}
    warnings = []
    if missing := [role for role in wanted if role not in roles]:
        warnings.append(
            f"{place}: DAEMON_LIST describes only a part of a pool, so minicondor adds "
            + ", ".join(missing)
        )
    elif by_files and "STARTD" not in roles:
        warnings.append(f"{place}: DAEMON_LIST has no STARTD, so no slots; --nodes N adds some")
    if lacking := [name for name in listed if not _role(config, name)]:
        warnings.append(
            f"{place}: DAEMON_LIST names {', '.join(lacking)}, which minicondor does not have "
            f"and does without.{''.join(did_you_mean(name, ROLES) for name in lacking)}"
        )
    return [name for name in listed if name not in lacking] + missing, warnings


@remembered
def local_daemons(config: Config) -> dict[str, str]:
    """By local name, the subsystem of each further schedd or startd. Both are in lower case."""
    found = {}
    for name in config.names("DAEMON_LIST"):
        role = _role(config, name)
        if role and role != name.upper():
            given = re.search(r"-local-name\s+(\w+)", config.text(f"{name}_ARGS"))
            found[(given[1] if given else re.sub(r"\W", "_", name)).lower()] = role.lower()
    return found


def _role(config: Config, name: str) -> str | None:
    """What a listed daemon is. `SCHEDD2 = $(SCHEDD)` makes SCHEDD2 a schedd."""
    if name.upper() in (*ROLES, *_OTHERS):
        return name.upper()
    found = config.definition(name)
    program = re.search(r"(?i)(?:\$\(|condor_)(schedd|startd)\)?$", found.raw) if found else None
    return program[1].upper() if program else None
