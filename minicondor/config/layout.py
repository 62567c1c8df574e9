"""How the config divides a machine into slots."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from minicondor.errors import UserError

from .values import Config, remembered

STANDARD = ("Cpus", "Memory", "Disk")
MAX_CPUS = 100_000
"""The most cores of one machine. A partitionable slot offers a claim id for each."""

# HTCondor tells the standard resources by their first letter. Swap is accepted, and not counted.
_INITIALS = {"c": "Cpus", "m": "Memory", "r": "Memory", "d": "Disk", "s": "Swap", "v": "Swap"}
_TOTAL_KNOBS = {"Cpus": "NUM_CPUS", "Memory": "MEMORY", "Disk": "DISK"}
_SHARE = re.compile(r"(\d+(?:\.\d+)?)\s*(%|/\s*0*[1-9]\d*)?")


@dataclass(frozen=True, slots=True)
class SlotPlan:
    type_id: int
    partitionable: bool
    resources: Mapping[str, int]
    assigned: Mapping[str, Sequence[str]]
    """Its own ids of the resources that have them, as GPUs do."""


@remembered
def machine_resources(config: Config) -> dict[str, int]:
    cpus = config.integer("NUM_CPUS") or config.integer("DETECTED_CPUS")
    if cpus > MAX_CPUS:
        raise UserError(
            f"{config.where('NUM_CPUS')}: NUM_CPUS is {cpus:,}, but a machine can have at most "
            f"{MAX_CPUS:,} cores; for a bigger pool, add nodes"
        )
    return {
        "Cpus": cpus,
        "Memory": config.integer("MEMORY") - config.integer("RESERVED_MEMORY"),
        "Disk": config.integer("DISK"),
        **{name: len(ids) or count for name, (count, ids) in _custom(config).items()},
    }


def _custom(config: Config) -> dict[str, tuple[int, list[str]]]:
    """Each MACHINE_RESOURCE_<name> that is set: a count, or a list of ids."""
    pattern = r"(?i)MACHINE_RESOURCE_(?!INVENTORY_|NAMES$)([a-z]\w*)"
    # No device is detected, so a resource that is to be found by a script has none.
    inventories = (
        re.fullmatch(r"(?i)MACHINE_RESOURCE_INVENTORY_(\w+)", k) for k in config.in_scope()
    )
    found: dict[str, tuple[int, list[str]]] = {
        match[1]: (0, [])
        for match in inventories
        if match and config.text(match[0]) and not config.text(f"MACHINE_RESOURCE_{match[1]}")
    }
    for match in filter(None, (re.fullmatch(pattern, knob) for knob in config.in_scope())):
        knob = f"MACHINE_RESOURCE_{match[1]}"
        words = [word.strip('"') for word in config.names(knob)]
        if words and match[1].capitalize() not in STANDARD:
            counted = not re.search(r"[A-Za-z_/,]", config.text(knob).replace(" / ", ""))
            found[match[1]] = (max(config.integer(knob), 0), []) if counted else (0, words)
    return found


@remembered
def plan_slots(config: Config) -> list[SlotPlan]:
    totals = machine_resources(config)
    kinds = [
        (type_id, count, _shares(config, f"SLOT_TYPE_{type_id}", totals))
        for type_id in _slot_types(config)
        if (count := config.integer(f"NUM_SLOTS_TYPE_{type_id}", 0)) > 0
    ] or [(0, config.integer("NUM_SLOTS") or _usual_count(config, totals), {})]
    knob = f"NUM_SLOTS_TYPE_{kinds[-1][0]}" if kinds[-1][0] else "NUM_SLOTS"
    for name, total in totals.items():
        spare = total - sum(count * shares.get(name, 0) for _, count, shares in kinds)
        automatic = sum(count for _, count, shares in kinds if name not in shares)
        least = automatic if name in STANDARD else 0
        if spare < least:
            raise UserError(
                f"{config.where(knob)}: the slots need at least {total - spare + least} "
                f"{name}, but the machine has {total}; make fewer or smaller slots, "
                f"or raise {_TOTAL_KNOBS.get(name, f'MACHINE_RESOURCE_{name}')}"
            )
        for _, _, shares in kinds:
            shares.setdefault(name, spare // max(automatic, 1))
    ids = {name: iter(each) for name, (_, each) in _custom(config).items()}
    return [
        SlotPlan(
            type_id,
            config.boolean(f"SLOT_TYPE_{type_id}_PARTITIONABLE", not type_id),
            {name: shares[name] for name in totals},
            {name: list(islice(unused, shares[name])) for name, unused in ids.items()},
        )
        for type_id, count, shares in kinds
        for _ in range(count)
    ]


def _usual_count(config: Config, totals: Mapping[str, int]) -> int:
    """How many slots a machine has if its config does not say."""
    return 1 if config.boolean("SLOT_TYPE_0_PARTITIONABLE", True) else totals["Cpus"]


def _slot_types(config: Config) -> list[int]:
    found = (re.search(r"(?i)\bNUM_SLOTS_TYPE_([1-9]\d*)$", name) for name in config.in_scope())
    return sorted({int(match[1]) for match in found if match})


def _shares(config: Config, knob: str, totals: Mapping[str, int]) -> dict[str, int]:
    """The resources that a slot type names, with their amounts. `auto` ones are left out."""
    named: dict[str, str] = {}
    others = "auto"
    spelt = {name.lower(): name for name in totals}
    for item in filter(None, map(str.strip, re.split("[,\n]", config.text(knob)))):
        word, equals, share = map(str.strip, item.partition("="))
        if not equals:
            others = word
        elif name := spelt.get(word.lower()) or _INITIALS.get(word[:1].lower()):
            named[name] = share
        elif share.lower() != "auto" and _amount(config, knob, share, 0):
            # As in HTCondor, a share of a resource that the machine lacks is none, and no error.
            raise UserError(
                f"{config.where(knob)}: {knob} names the resource {word!r}, "
                f"but the machine has only {', '.join(totals)}"
            )
    return {
        name: max(_amount(config, knob, share, total), 1 if name in STANDARD else 0)
        for name, total in totals.items()
        if (share := named.get(name, others)).lower() != "auto"
    }


def _amount(config: Config, knob: str, share: str, total: int) -> int:
    match = _SHARE.fullmatch(share)
    if not match:
        raise UserError(
            f"{config.where(knob)}: {knob} has the share {share!r}; "
            "write a number, a percentage such as 25%, a fraction such as 1/4, or auto"
        )
    number, divisor = Fraction(match[1]), match[2]
    if divisor is None:
        return int(number)
    return int(total * number / (100 if divisor == "%" else int(divisor[1:])))
