"""A real pool's config: the knobs that mean the same to HTCondor and to us.

The schedd and the negotiator are asked for theirs, since they may be on other hosts. This host's
config serves for a daemon that does not tell. A daemon is asked only for the knobs that are set
(`-summary`), because `-dump` would open a connection to it for each of a thousand.
"""

import re
from collections.abc import Iterable
from contextlib import suppress

from minicondor.config import Config, Host, load_config
from minicondor.config.knobs import KNOBS
from minicondor.config.macros import Definition, Macros, literal
from minicondor.config.source import Place, split_list
from minicondor.config.user_maps import read_map_files
from minicondor.errors import UserError

from .real_commands import RealCommands

_FAMILIES = (
    r"group_.*|.*_limit|concurrency_limit_.*|submit_requirement_.*|job_transform_names|arch|opsys"
    r"|system_periodic_.*|.*classad_user_map.*"
)
_SETTING = re.compile(r"^([\w.]+) (?:= ?(.*)|@=(\w+)\n((?s:.*?))^@\3)$", re.M)
"""One line, or several between `@=end` and `@end`."""
_TOOL = "condor_config_val"
_Table = dict[str, Definition]


def real_config(commands: RealCommands, negotiator: str | None) -> tuple[Config, list[str]]:
    """The config, and the daemons that did not tell theirs. `negotiator` is that daemon's name."""
    by_subsystem, silent = real_settings(commands, negotiator)
    environ = {
        f"_CONDOR_{subsystem}.{name}": value
        for subsystem, settings in by_subsystem.items()
        for name, value in settings.items()
    }
    config = load_config(None, host=Host.detect(), environ=environ)
    if commands.at_schedd:  # Only the schedd's own host has its map files.
        return config, silent
    for knob, text in read_map_files(config, "/", []):
        environ[f"_CONDOR_{knob}"] = literal(text)
    return load_config(None, host=Host.detect(), environ=environ), silent


def real_settings(
    commands: RealCommands, negotiator: str | None, startd: str | None = None
) -> tuple[dict[str, dict[str, str]], list[str]]:
    """By subsystem, the knobs with their macros expanded; and the daemons that did not tell."""
    local = _table(commands.text(_TOOL, "-dump"))
    settings = {"submit": _settings(local, local, "submit")}
    addresses = {"schedd": commands.at_schedd}
    if negotiator is not None:
        elsewhere = ["-name", negotiator, *commands.at_pool]
        addresses["negotiator"] = elsewhere if commands.at_pool else []
    if startd is not None:
        addresses["startd"] = ["-name", startd, *commands.at_pool]
    silent = []
    for daemon, address in addresses.items():
        try:
            own = _table(commands.text(_TOOL, "-summary", f"-{daemon}", *address, optional=True))
        except UserError:
            own = local
            silent.append(daemon)
        settings[daemon] = _settings(own, local, daemon)
    return settings, silent


def _table(printed: str) -> _Table:
    return {
        name.lower(): Definition(name, line or lines, Place(_TOOL))
        for name, line, _, lines in _SETTING.findall(printed)
    }


def _settings(table: _Table, local: _Table, subsystem: str) -> dict[str, str]:
    """What bears on scheduling in a table, as a subsystem reads it.

    `local` has the defaults that its macros may refer to.
    """
    prefix = f"{subsystem}."
    macros = Macros(local.get, {}, seed="", prefixes=(prefix, ""), table=table)
    names = {key.removeprefix(prefix) for key in table}
    found = _expanded(macros, filter(_is_shared, sorted(names)))
    if subsystem == "schedd":
        for name in split_list(found.get("job_transform_names", "")):
            # A transform's macros may read the job, so it stays as written, beside those it uses.
            text = macros.raw(f"job_transform_{name}")
            used = re.findall(r"\$\w*\((\w+)", text.lower())
            found |= _expanded(macros, used)
            found[f"job_transform_{name}"] = text
    return found


def _expanded(macros: Macros, names: Iterable[str]) -> dict[str, str]:
    found = {}
    for name in names:
        with suppress(UserError):
            if value := (macros.value(name) or "").strip():
                found[name] = literal(value)
    return found


def _is_shared(key: str) -> bool:
    if key in KNOBS:
        return not (KNOBS[key].ours or key.startswith(("minicondor_", "local_config_")))
    return bool(re.fullmatch(_FAMILIES, key))
