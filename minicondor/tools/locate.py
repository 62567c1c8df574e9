"""Checks that the hosts which a command line names are this pool's. No name is looked up in DNS."""

from minicondor.errors import UserError

from .options import Flag, Options
from .session import Session

NAME = Flag("n|ame", "SCHEDD", "fail unless this is the pool's schedd")
POOL = Flag("p|ool", "HOST", "fail unless this is the pool's host")

_LOOPBACK = ("localhost", "127.0.0.1")
_COLLECTOR_PORT = ":9618"


def is_host(typed: str, host: str) -> bool:
    """Whether `typed` is the host's name, with its domain or without."""
    return typed.lower() in (host.lower(), host.lower().partition(".")[0])


def check_destination(options: Options, session: Session) -> None:
    """Refuse a `-name` or `-pool` that means some other pool."""
    name, pool = options.value("name"), options.value("pool")
    if name is None and pool is None:
        return
    from minicondor.protocol.ads import SCHEDULER, QueryAds

    schedds = session.call(QueryAds(SCHEDULER, attributes=("Name", "Machine")))
    names = [schedd.string("Name") for schedd in schedds]
    hosts = [*(schedd.string("Machine") for schedd in schedds), *_LOOPBACK]
    if pool is not None and not any(is_host(pool.removesuffix(_COLLECTOR_PORT), h) for h in hosts):
        raise UserError(f"unknown host {pool}: this pool is on {hosts[0]}. Leave out -pool.")
    if name is not None and not any(is_host(name, known) for known in names):
        known = "".join(f": this pool's schedd is {known}" for known in names)
        raise UserError(f"unknown host {name}{known}. Leave out -name.")
