"""Reads the hosts, the remote shell and the placement out of an Open MPI 5 command line."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from minicondor.errors import UserError

_WITHOUT_VALUE = re.compile(
    r"[vqVdh]|verbose|quiet|version|help|(no)?oversubscribe|allow-run-as-root|pernode|no-?local"
    r"|by(node|slot|core)|bind-to-(core|socket|none)|(tag|timestamp)-output|merge-stderr-to-stdout"
    r"|xml|(display|report|debug|show|stop|enable|disable)-(?!pid|uri).*|use-hwthread-cpus|noprefix"
    r"|leave-session-attached|do-not-.*|get-stack-traces|preload-binary|s|continuous|fwd-environment"
)
"""Flags, without their dashes. Any other option is taken to have a value."""
_HOST_LISTS = ("host", "H")
_HOST_FILES = ("hostfile", "machinefile", "default-hostfile")
_PER_NODE = ("N", "npernode", "npersocket")
_PLACING = re.compile(r"pernode|by(node|slot|core)|(map|rank)-by|bind-to.*|no-?local|cpus-per-.*")
_AGENT = re.compile(r"(plm|orte|prte)_[rs]sh_agent")
_DAEMONS_NETWORK = re.compile(r"(oob_tcp|prte)_if_(in|ex)clude")


class Option(NamedTuple):
    name: str
    values: list[str]
    words: list[str]


class Line:
    def __init__(self, arguments: list[str], environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._options, self._program = _split(arguments)

    @property
    def agent(self) -> str | None:
        """The remote shell, if one is named in a way that Open MPI 5 reads."""
        named = [each.values[-1] for each in self._options if _AGENT.fullmatch(_parameter(each))]
        return named[-1] if named else self._environ.get("PRTE_MCA_plm_ssh_agent")

    @property
    def exported(self) -> list[str]:
        """The names of the variables that `-x` passes on."""
        return [value.partition("=")[0] for value in self._values("x")]

    @property
    def by_node(self) -> bool:
        """Whether ranks are dealt out in turn, rather than fill one host after another."""
        return self._has("bynode") or self._mapping.startswith("node")

    def hosts(self) -> dict[str, int]:
        """In order, each host and how many ranks it is to take."""
        slots: Counter[str] = Counter()
        for entry in ",".join(self._values(*_HOST_LISTS)).split(","):
            if listed := re.fullmatch(r"(.+?)(?::(\d+))?", entry):
                slots[listed[1]] += int(listed[2] or 1)
        for path in [] if slots else self._values(*_HOST_FILES):
            slots.update(self._read_host_file(path))
        return {host: self._ranks_on(count) for host, count in slots.items()}

    def made_local(self, ranks: int) -> list[str]:
        """The same command line for so many slots on this machine, less all that places ranks."""
        if re.match("seq|rankfile", self._mapping) or self._has("rankfile") or self._more_hosts():
            raise UserError(
                "Open MPI 5 can here take one list of hosts for all its programs, and no rank file"
            )
        # Open MPI 5 misreads the options that come before a -v, which does nothing else.
        dropped = (*_HOST_LISTS, *_HOST_FILES, *_PER_NODE, "v")
        kept = (o for o in self._options if not (o.name in dropped or _PLACING.fullmatch(o.name)))
        # Its daemon would refuse to start with only loopback, though it has no other to talk to.
        kept = (o for o in kept if not _DAEMONS_NETWORK.fullmatch(_parameter(o)))
        crowding = ["--oversubscribe"] if ":oversubscribe" in self._mapping else []
        ours = ["--host", f"localhost:{ranks}", "--bind-to", "none", *crowding]
        return [*ours, *(word for option in kept for word in option.words), *self._program]

    @property
    def _mapping(self) -> str:
        return ":".join(self._values("map-by")).lower()

    def _has(self, name: str) -> bool:
        return any(option.name == name for option in self._options)

    def _values(self, *names: str) -> list[str]:
        return [value for each in self._options if each.name in names for value in each.values]

    def _more_hosts(self) -> bool:
        """Whether a program after a colon has hosts of its own."""
        if ":" not in self._program:
            return False
        rest = Line(self._program[self._program.index(":") + 1 :], self._environ)
        return bool(rest._values(*_HOST_LISTS, *_HOST_FILES)) or rest._more_hosts()

    def _ranks_on(self, slots: int) -> int:
        counts = [*self._values(*_PER_NODE), *re.findall(r"ppr:(\d+)", self._mapping)]
        if counts or self._has("pernode"):
            return _count(counts[-1]) if counts else 1
        cores = re.findall(r"pe=(\d+)", self._mapping)
        cores += self._values("cpus-per-proc", "cpus-per-rank")
        return max(slots // _count(cores[-1]), 1) if cores else slots

    def _read_host_file(self, path: str) -> dict[str, int]:
        try:
            with open(path, errors="surrogateescape") as file:
                lines = [line.partition("#")[0].strip() for line in file]
        except OSError as error:
            raise UserError(f"cannot read the host file {path}: {error.strerror}") from None
        listings = Counter(line.split()[0] for line in lines if line)
        default = self._environ.get("OMPI_MCA_orte_set_default_slots", "")
        alone = int(default) if default.isdecimal() else 1
        slots = {host: count if count > 1 else alone for host, count in listings.items()}
        for line in lines:
            if stated := re.search(r"\s(?:slots|cpu|count)\s*=\s*(\d+)", line):
                slots[line.split()[0]] = int(stated[1])
        return slots


def host_of(rank: int, size: int, slots: list[int], by_node: bool) -> int:
    """The position of a rank's host. Ranks beyond the slots are shared out evenly."""
    each, odd = divmod(max(size - sum(slots), 0), len(slots))
    shares = [count + each + (host < odd) for host, count in enumerate(slots)]
    places = [(host, turn) for host, share in enumerate(shares) for turn in range(share)]
    if by_node:
        places.sort(key=lambda place: place[1])
    return places[rank][0]


def _split(arguments: list[str]) -> tuple[list[Option], list[str]]:
    """The options, and the program with its arguments."""
    options, at = [], 0
    while at < len(arguments) and arguments[at].startswith("-") and arguments[at] != "--":
        name, equals, value = arguments[at].lstrip("-").partition("=")
        count = 0 if equals or _WITHOUT_VALUE.fullmatch(name) else 2 if name.endswith("mca") else 1
        words = arguments[at : at + 1 + count]
        options.append(Option(name, [value] if equals else words[1:], words))
        at += len(words)
    return options, arguments[at:]


def _parameter(option: Option) -> str:
    """The name of the parameter that an `--mca` option sets."""
    return option.values[0] if option.name.endswith("mca") and option.values else ""


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise UserError(f"mpirun needs a count of 1 or more, not {text!r}")
    return int(text)
