"""What mc_on, mc_off, mc_reconfig and mc_reschedule share: which daemons a command line means."""

from typing import NamedTuple

from minicondor.client.hosts import check_pool, is_here
from minicondor.client.session import Session
from minicondor.config.schedd_name import schedd_name
from minicondor.errors import UserError
from minicondor.folder import MASTER
from minicondor.protocol.master import QueryDaemons, QueryMachines

from . import locate
from .options import DEBUG, Command, Flag, Options

_KINDS = ("master", "startd", "schedd", "collector", "negotiator", "defrag")

DAEMON_FLAGS = [
    Flag("da|emon sub|system", "NAME", "only this kind of daemon"),
    Flag("m|aster", "", "every daemon"),
    *(Flag(f"{kind[:2]}|{kind[2:]}", "", f"only the {kind}") for kind in _KINDS[1:-1]),
]


class Target(NamedTuple):
    host: str | None
    """None if the command line names no host."""
    daemons: dict[str, bool]
    """By name, whether each daemon is switched on."""
    typed: str = ""

    def describe(self, kind: str) -> str:
        return f"{kind} {self.host}" if self.host else f"local {kind}"


def command(name: str, summary: str, *own_flags: Flag) -> Command:
    flags = [
        Flag("n|ame", "HOST", "only the daemons of this node, or of the pool's own host"),
        Flag("a|ll", "", "on every host"),
        *own_flags,
        locate.POOL,
        DEBUG,
    ]
    return Command(name, "[FLAGS] [HOST]...", summary, flags, version="v|ersion")


def daemon_kind(options: Options) -> str | None:
    """The kind of daemon that the flags name, in the letter case typed, as HTCondor echoes it."""
    kinds = options.values("daemon") + [use.name for use in options.uses if use.name in _KINDS]
    if len(kinds) > 1:
        raise UserError(f"can only specify one daemon flag, but got {kinds[0]} and {kinds[1]}")
    if kinds and kinds[0].lower() not in _KINDS:
        raise UserError(f"there is no daemon {kinds[0]!r}: choose from {', '.join(_KINDS)}")
    return kinds[0] if kinds else None


def find(kind: str | None, options: Options, session: Session) -> list[Target]:
    """The hosts and daemons that a command line names; with no host, those of every node.

    It asks the master and not the collector, which may be switched off.
    """
    host, schedd = session.config.text("FULL_HOSTNAME"), schedd_name(session.config)
    if (pool := options.value("pool")) is not None:
        check_pool(pool, [host])
    everything = session.call(QueryDaemons())
    kind = (kind or MASTER).lower()
    daemons = {
        name: on for name, on in everything.items() if kind in (MASTER, name.partition(".")[0])
    }
    if not daemons:
        raise UserError(f"this pool's DAEMON_LIST has no {kind.upper()}")
    words = options.values("name") + options.positionals
    if "all" in options or not words:
        return [Target(host if "all" in options else None, daemons)]
    nodes = {machine.lower(): node for node, machine in session.call(QueryMachines()).items()}
    targets = []
    for word in words:
        machine = word.rpartition("@")[2].lower()
        # A glidein's startd has an @ in its own name.
        names = word.lower(), word.lower().partition("@")[2], machine
        if node := next(filter(None, map(nodes.get, names)), None):
            chosen = {name: on for name, on in daemons.items() if name.endswith(f".{node}")}
            if not chosen and is_here(machine, [host, schedd]):
                chosen = daemons
            if not chosen:
                raise UserError(f"{machine} has no {kind}; that is on {host}")
            targets.append(Target(machine, chosen, word))
        elif is_here(machine, [host]) or schedd in (word, f"{word}@{host}"):
            targets.append(Target(host, daemons, word))
        else:
            raise UserError(f"unknown host {word}. See `minicondor ps` for the pool's names.")
    return targets
