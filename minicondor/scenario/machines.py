"""Turns a scenario's kinds of machine into config lines for node1, node2 and so on."""

import os
import re
from collections.abc import Sequence

from minicondor.config import load_pool_config
from minicondor.config.machine_files import MachineFiles
from minicondor.config.reader import excerpt
from minicondor.config.source import Source
from minicondor.errors import UserError
from minicondor.sim.pool import HOST

from .toml_values import Table, blaming

KEYS = ("count", "cpus", "memory", "gpus", "partitionable", "files", "config")
MAX_NODES = 100_000


def describe_machines(kinds: Sequence[Table], folder: str) -> tuple[int, str, list[MachineFiles]]:
    """How many nodes there are, and the config text and files that make each what it is."""
    counts = [kind.count("count", MAX_NODES) or 1 for kind in kinds]
    if sum(counts) > MAX_NODES:
        raise UserError(f"{kinds[-1].place}: count makes more than the {MAX_NODES:,} nodes allowed")
    lines: list[str] = []
    described = []
    first = 1
    for kind, count in zip(kinds, counts, strict=True):
        nodes, first = range(first, first + count), first + count
        cpus, memory = kind.count("cpus", 4096), kind.count("memory", 2**31 - 1)
        if files := [os.path.join(folder, name) for name in kind.texts("files")]:
            if "partitionable" in kind:
                raise UserError(f"{kind.place}: leave partitionable out, as the files say that")
            described.append(MachineFiles(nodes, files, cpus, memory))
        settings = [] if files else _slots(kind, cpus or 1, memory)
        if gpus := kind.count("gpus", 1024):
            settings.append(f"MINICONDOR_GPUS = {gpus}")
        settings += _own_settings(kind)
        lines += (f"node{node}.{setting}" for node in nodes for setting in settings)
    return sum(counts), "\n".join(lines), described


def _slots(kind: Table, cpus: int, memory: int | None) -> list[str]:
    if memory and memory < cpus:
        raise kind.invalid("memory", "in MiB, with at least 1 for each core")
    whole = kind.flag("partitionable")
    if not whole and (kind.count("gpus", 1024) or 0) % cpus:
        raise kind.invalid("gpus", "the same for each core, unless partitionable = true")
    return [
        f"NUM_CPUS = {cpus}",
        *([f"MEMORY = {memory}"] if memory else []),
        f"NUM_SLOTS_TYPE_1 = {1 if whole else cpus}",
        f"SLOT_TYPE_1 = {'100%' if whole else 'cpus=1'}",
        f"SLOT_TYPE_1_PARTITIONABLE = {whole}",
    ]


def _own_settings(kind: Table) -> list[str]:
    text = kind.text("config")
    settings = []
    for place, line in Source(f"{kind.place}: config", text, []):
        if not re.match(r"\w+\s*=", line):
            raise UserError(f"{place}: a machine takes only KNOB = value, not {excerpt(line)}")
        settings.append(line)
    if settings and "files" not in kind:
        # Read alone, so that a bad value is blamed on this machine and on its own line.
        with blaming(f"{kind.place}: config"):
            load_pool_config(host=HOST, environ={}, extra=text)
    return settings
