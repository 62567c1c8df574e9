"""Looks over a whole config: errors for bad values, warnings for lines that will do nothing."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from .knobs import KNOBS, Kind
from .macros import Definition
from .predefined import DEFAULT, NOT_ACTED_ON, POOL_FOLDER, SHORTHANDS
from .spelling import nearest

if TYPE_CHECKING:
    from .values import Config

_FAMILIES = (
    r"num_slots_type_\d+|slot_type_\d+(_.*)?|slot\d+_.*|machine_resource_(?!inventory_).*"
    r"|submit_template_.*|.*_limit|concurrency_limit_default_.*"
    r"|(want_suspend|suspend|continue|preempt|want_vacate|kill)_vanilla"
)
"""Families of knobs that are read, but that no table could list."""

_HTCONDORS = (
    r"(sec|allow|deny|use|enable|system|group|master|collector|negotiator|schedd|shadow|startd"
    r"|starter|dagman|condor|network|machine_resource_inventory)_.*"
    r"|.*_(log|debug|timeslice)|java|docker|singularity|mount_under_scratch"
)
"""The shapes of the names of HTCondor's many other knobs."""


def check_values(config: "Config") -> None:
    """Raise for the first value that some daemon could not read."""
    nodes: dict[str, set[str]] = {}
    for name in config.defined():
        prefix, _, knob = name.lower().rpartition(".")
        nodes.setdefault(prefix, set()).add(knob)
    for prefix, names in nodes.items():
        scoped = config.scoped("STARTD", prefix) if prefix else config
        readers: dict[Kind, Callable[[str], object]] = {
            Kind.BOOLEAN: scoped.boolean,
            Kind.INTEGER: scoped.integer,
            Kind.NUMBER: scoped.number,
            Kind.EXPR: scoped.expr,
            Kind.POLICY: scoped.expr,
        }
        for key, known in KNOBS.items():
            if key in names or not prefix:
                readers.get(known.kind, scoped.get)(known.name)


def doubts(table: dict[str, Definition]) -> Iterator[str]:
    mentioned = set(re.findall(r"\w+", " ".join(raw for _, raw, _ in table.values()).lower()))
    mentioned.update(name.lower() for name in SHORTHANDS)
    inert = {name.lower() for name in NOT_ACTED_ON}
    ignored = []
    for key, (name, _, place) in table.items():
        key = key.rpartition(".")[2]
        if key in KNOBS or key in mentioned or re.fullmatch(_FAMILIES, key):
            continue
        # A job's own variables, such as _CONDOR_SCRATCH_DIR, look like settings.
        if not place.line and place.source.upper().startswith("_CONDOR_"):
            continue
        if place in (POOL_FOLDER, DEFAULT):
            continue
        if key not in inert and (meant := nearest(key, _spellings(key))):
            yield f"{place}: nothing reads {name}. Did you mean {meant}?"
        elif key in inert or re.fullmatch(_HTCONDORS, key):
            ignored.append(name)
    if ignored:
        yield f"minicondor accepts but does not act on {', '.join(ignored)}"


def _spellings(key: str) -> list[str]:
    number = "".join(re.findall(r"\d+", key)[:1]) or "1"
    numbered = ("NUM_SLOTS_TYPE_{}", "SLOT_TYPE_{}", "SLOT_TYPE_{}_PARTITIONABLE")
    return [*(knob.name for knob in KNOBS.values()), *(form.format(number) for form in numbered)]
