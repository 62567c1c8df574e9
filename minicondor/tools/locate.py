"""Checks that the hosts which a command line names are this pool's, and finds its schedd."""

from minicondor.client.hosts import check_pool, is_host
from minicondor.client.session import Session
from minicondor.errors import UserError

from .options import Flag, Options

NAME = Flag("n|ame", "SCHEDD", "ask this one of the pool's schedds")
POOL = Flag("p|ool", "HOST", "fail unless this is the pool's host")


def check_destination(options: Options, session: Session) -> None:
    """Refuse a `-name` or `-pool` that means some other pool, and turn to the schedd named."""
    if (pool := options.value("pool")) is not None:
        check_pool(pool, [session.config.text("FULL_HOSTNAME")])
    if (name := options.value("name")) is not None:
        choose_schedd(name, session)


def choose_schedd(typed: str, session: Session) -> None:
    from minicondor.config.schedd_name import schedds

    known = schedds(session.config)
    for daemon, name in known.items():
        if is_host(typed, name) or is_host(typed, name.partition("@")[0]):
            session.schedd = daemon
            return
    ours = f"schedds are {', '.join(known.values())}" if len(known) > 1 else f"schedd is {name}"
    raise UserError(f"unknown host {typed}: this pool's {ours}. Leave out -name.")
