"""The name that a pool's schedd goes by."""

from .values import Config


def schedd_name(config: Config) -> str:
    """As in HTCondor, a SCHEDD_NAME with no `@` is the host's name, or else is put before it."""
    config = config.scoped("SCHEDD")
    name, host = config.text("SCHEDD_NAME"), config.text("FULL_HOSTNAME")
    # A copy of a site stands in for a schedd on another host.
    if "@" in name or (name and config.text("MINICONDOR_SITE")):
        return name
    is_host = name.lower() in ("", host.lower(), host.lower().partition(".")[0])
    return host if is_host else f"{name}@{host}"
