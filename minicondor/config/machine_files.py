"""Nodes that config files of their own describe, as a site's workers are.

The files are read once, however many nodes share them. What they change is kept under a prefix
such as `machine1.`, and each of the nodes names that prefix in its MINICONDOR_MACHINE.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .macros import Definition
from .predefined import DEFAULT, DEFAULTS

_OF_THE_POOL = ("daemon_list", "minicondor_nodes", "local_config_file", "local_config_dir")


class MachineFiles(NamedTuple):
    nodes: range
    """Their numbers, as in node1."""
    files: Sequence[str]
    cpus: int | None = None
    memory: int | None = None
    """These two are what the files find as DETECTED_CPUS and DETECTED_MEMORY."""


def differences(
    pool: Mapping[str, Definition], machine: Mapping[str, Definition]
) -> Iterator[Definition]:
    """What a startd must be given, beyond the pool's table, to read the machine's."""
    for key in dict.fromkeys(key.removeprefix("startd.") for key in (*machine, *pool)):
        ours, theirs = (table.get(f"startd.{key}") or table.get(key) for table in (pool, machine))
        # Many nodes cannot share one NETWORK_HOSTNAME.
        if "." in key or key in (*_OF_THE_POOL, "network_hostname"):
            continue
        if theirs is None:
            yield DEFAULTS.get(key) or Definition(key, "", DEFAULT)
        elif ours is None or ours.raw != theirs.raw:
            yield theirs._replace(name=theirs.name.rpartition(".")[2])
