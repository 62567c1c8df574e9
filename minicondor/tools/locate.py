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


def is_here(typed: str, hosts: list[str]) -> bool:
    return any(is_host(typed, host) for host in (*hosts, *_LOOPBACK))


def check_pool(typed: str, hosts: list[str]) -> None:
    if not is_here(typed.removesuffix(_COLLECTOR_PORT), hosts):
        raise UserError(f"unknown host {typed}: this pool is on {hosts[0]}. Leave out -pool.")


def check_destination(options: Options, session: Session) -> None:
    """Refuse a `-name` or `-pool` that means some other pool."""
    name, pool = options.value("name"), options.value("pool")
    if name is None and pool is None:
        return
    from minicondor.protocol.ads import SCHEDULER, QueryAds

    schedds = session.call(QueryAds(SCHEDULER, attributes=("Name", "Machine")))
    names = [schedd.string("Name") for schedd in schedds]
    if pool is not None:
        hosts = [schedd.string("Machine") for schedd in schedds]
        check_pool(pool, hosts or [session.config.text("FULL_HOSTNAME")])
    if name is not None and not any(is_host(name, known) for known in names):
        known = "".join(f": this pool's schedd is {known}" for known in names)
        raise UserError(f"unknown host {name}{known}. Leave out -name.")
