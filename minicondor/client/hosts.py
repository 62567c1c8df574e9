"""Tells whether a host name means this pool. No name is looked up in DNS."""

from minicondor.errors import UserError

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
