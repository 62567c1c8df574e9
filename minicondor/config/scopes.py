"""What the daemons of one config have in common, so that a thousand like nodes read it once."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any

from .macros import Definition

SUBSYSTEMS = (
    "master",
    "collector",
    "negotiator",
    "schedd",
    "startd",
    "defrag",
    "submit",
    "tool",
    "dagman",
)

Readings = dict[tuple[object, ...], Any]


def alias_of(name: str) -> str:
    """`X` for `STARTD.X`, in whose value `$(X)` means the earlier value; else nothing."""
    prefix, _, plain = name.partition(".")
    return plain if prefix.lower() in SUBSYSTEMS else ""


class Scopes:
    def __init__(self, table: dict[str, Definition]) -> None:
        """The table must not change once a scope has been asked about."""
        self.table = table
        self.successor: tuple[str, Scopes] | None = None
        """The last dump that was adopted in this one's place, and what it was read into."""
        self._readings: dict[tuple[object, ...], Readings] = {}

    def own(self, prefix: str) -> dict[str, str]:
        """The raw value of each name that is set with this prefix, or with none."""
        return self._by_prefix.get(prefix.lower(), {})

    def readings(self, scope: tuple[str, ...]) -> Readings:
        """Where to remember values: the same place for scopes that must read the same."""
        if len(scope) == 1:
            return self._readings.setdefault(scope, {})
        if self._depends_on_name:
            return {}
        return self._readings.setdefault((scope[1:], tuple(self.own(scope[0]).items())), {})

    @cached_property
    def _by_prefix(self) -> dict[str, dict[str, str]]:
        found: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for definition in self.table.values():
            prefix, _, plain = definition.name.rpartition(".")
            found[prefix.lower()][plain] = definition.raw
        return found

    @cached_property
    def _depends_on_name(self) -> bool:
        raws = "\n".join(raw for _, raw, _ in self.table.values())
        return bool(re.search(r"(?i)\$RANDOM_|LOCALNAME", raws))
