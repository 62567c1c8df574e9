"""Turns a scenario's kinds of machine into config lines for node1, node2 and so on."""

import re
from collections.abc import Sequence

from minicondor.config import load_pool_config
from minicondor.config.reader import excerpt
from minicondor.config.source import Source
from minicondor.errors import UserError
from minicondor.sim.pool import HOST

from .toml_values import Table, blaming

KEYS = ("count", "cpus", "memory", "partitionable", "config")
MAX_NODES = 100_000


def describe_machines(kinds: Sequence[Table]) -> tuple[int, str]:
    """How many nodes there are, and the config text that makes each what it is."""
    counts = [kind.count("count", MAX_NODES) or 1 for kind in kinds]
    if sum(counts) > MAX_NODES:
        raise UserError(f"{kinds[-1].place}: count makes more than the {MAX_NODES:,} nodes allowed")
    lines: list[str] = []
    nodes = 0
    for kind, count in zip(kinds, counts, strict=True):
        settings = [*_slots(kind), *_own_settings(kind)]
        lines += (f"node{nodes + n + 1}.{setting}" for n in range(count) for setting in settings)
        nodes += count
    return nodes, "\n".join(lines)


def _slots(kind: Table) -> list[str]:
    cpus, memory = kind.count("cpus", 4096) or 1, kind.count("memory", 2**31 - 1)
    if memory and memory < cpus:
        raise kind.invalid("memory", "in MiB, with at least 1 for each core")
    whole = kind.flag("partitionable")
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
    if settings:
        # Read alone, so that a bad value is blamed on this machine and on its own line.
        with blaming(f"{kind.place}: config"):
            load_pool_config(host=HOST, environ={}, extra=text)
    return settings
