"""A real pool's config: the knobs that mean the same to HTCondor and to us.

The schedd and the negotiator are asked for theirs, since they may be on other hosts. This host's
config serves for a daemon that does not tell.
"""

import re
from collections.abc import Sequence

from minicondor.config import Config, Host, load_config
from minicondor.config.knobs import KNOBS
from minicondor.errors import UserError

from .real_commands import RealCommands

_FAMILIES = r".*_limit|concurrency_limit_.*|submit_requirement_.*|job_transform_names|arch|opsys"
_SETTING = re.compile(r"^([\w.]+) (?:= ?(.*)|@=(\w+)\n((?s:.*?))^@\3)$", re.M)
_DUMP = "condor_config_val", "-dump"


def real_config(commands: RealCommands, negotiator: str | None) -> tuple[Config, list[str]]:
    """The config, and the daemons that did not tell theirs. `negotiator` is that daemon's name."""
    local = _settings(commands.text(*_DUMP, "-expand"))
    settings = _shared(local)
    addresses = {"schedd": commands.at_schedd}
    if negotiator is not None:
        elsewhere = ["-name", negotiator, *commands.at_pool]
        addresses["negotiator"] = elsewhere if commands.at_pool else []
    silent = []
    for daemon, address in addresses.items():
        asking = [f"-{daemon}", *address]
        try:
            own = _settings(commands.text(*_DUMP, *asking, "-expand", optional=True))
        except UserError:
            own, asking = local, []
            silent.append(daemon)
        own |= _in_scope(own, daemon)
        wanted = _shared(own)
        if daemon == "schedd" and own.get("JOB_TRANSFORM_NAMES"):
            wanted |= _transforms(commands, asking, own)
        settings |= {f"{daemon}.{name}": value for name, value in wanted.items()}
    environ = {f"_CONDOR_{name}": value for name, value in settings.items()}
    return load_config(None, host=Host.detect(), environ=environ), silent


def _transforms(
    commands: RealCommands, asking: Sequence[str], expanded: dict[str, str]
) -> dict[str, str]:
    """The transforms, unexpanded since their macros read the job, and the knobs that they use."""
    raw = _settings(commands.text(*_DUMP, *asking, "JOB_TRANSFORM_"))
    raw |= _in_scope(raw, "schedd")
    raw.pop("JOB_TRANSFORM_NAMES", None)
    transforms = {name: text for name, text in raw.items() if name.startswith("JOB_TRANSFORM_")}
    used = {word for text in transforms.values() for word in re.findall(r"\w+", text.upper())}
    knobs = {name: _literal(expanded[name]) for name in used & expanded.keys()}
    return knobs | transforms


def _settings(dump: str) -> dict[str, str]:
    """By upper-case name. A value of several lines is printed between `@=end` and `@end`."""
    return {name.upper(): line or lines for name, line, _, lines in _SETTING.findall(dump)}


def _in_scope(settings: dict[str, str], daemon: str) -> dict[str, str]:
    """Those that are set for this daemon alone, without its prefix."""
    prefix = f"{daemon.upper()}."
    return {
        name.removeprefix(prefix): value
        for name, value in settings.items()
        if name.startswith(prefix)
    }


def _shared(settings: dict[str, str]) -> dict[str, str]:
    return {
        name: _literal(value)
        for name, value in settings.items()
        if value.strip() and _is_shared(name.lower())
    }


def _is_shared(key: str) -> bool:
    if key in KNOBS:
        return not (KNOBS[key].ours or key.startswith(("minicondor_", "local_config_")))
    is_scoped = key.startswith(("schedd.", "negotiator."))
    return not is_scoped and bool(re.fullmatch(_FAMILIES, key))


def _literal(value: str) -> str:
    return value.replace("$", "$(DOLLAR)")
