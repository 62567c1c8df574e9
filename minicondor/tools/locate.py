"""Checks that the hosts which a command line names are this pool's."""

from minicondor.client.hosts import check_pool, is_host
from minicondor.client.session import Session
from minicondor.errors import UserError

from .options import Flag, Options

NAME = Flag("n|ame", "SCHEDD", "fail unless this is the pool's schedd")
POOL = Flag("p|ool", "HOST", "fail unless this is the pool's host")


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
    short = [known.partition("@")[0] for known in names]
    if name is not None and not any(is_host(name, known) for known in (*names, *short)):
        known = "".join(f": this pool's schedd is {known}" for known in names)
        raise UserError(f"unknown host {name}{known}. Leave out -name.")
