"""The names that a pool's schedds go by."""

from .roles import local_daemons
from .values import Config, remembered


def schedd_name(config: Config) -> str:
    """As in HTCondor, a SCHEDD_NAME with no `@` is the host's name, or else is put before it."""
    config = config.scoped("SCHEDD")
    name, host = config.text("SCHEDD_NAME"), config.text("FULL_HOSTNAME")
    if config.local_name and not config.definition(f"{config.local_name}.SCHEDD_NAME"):
        name = config.local_name
    # A copy of a site stands in for a schedd on another host.
    if "@" in name or (name and config.text("MINICONDOR_SITE")):
        return name
    is_host = name.lower() in ("", host.lower(), host.lower().partition(".")[0])
    return host if is_host else f"{name}@{host}"


def schedd_config(config: Config, daemon: str) -> Config:
    """The config as `schedd`, or a further one such as `schedd.second`, sees it."""
    return config.scoped("SCHEDD", daemon.partition(".")[2])


@remembered
def schedds(config: Config) -> dict[str, str]:
    """By daemon, the name in its ads."""
    further = (f"schedd.{name}" for name, kind in local_daemons(config).items() if kind == "schedd")
    return {daemon: schedd_name(schedd_config(config, daemon)) for daemon in ("schedd", *further)}
