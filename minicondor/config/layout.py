"""How the config divides a machine into slots."""

import re
from collections.abc import Mapping, Sequence

from minicondor.classad import Ad, evaluate, is_true
from minicondor.errors import UserError
from minicondor.records import frozen

from .expressions import expression
from .reader import at
from .resources import STANDARD, custom_resources
from .source import split_list
from .values import Config, remembered

MAX_CPUS = 100_000
"""The most cores of one machine. A partitionable slot offers a claim id for each."""

# HTCondor tells the standard resources by their first letter. Swap is accepted, and not counted.
_INITIALS = {"c": "Cpus", "m": "Memory", "r": "Memory", "d": "Disk", "s": "Swap", "v": "Swap"}
_TOTAL_KNOBS = {"Cpus": "NUM_CPUS", "Memory": "MEMORY", "Disk": "DISK", "GPUs": "MINICONDOR_GPUS"}
# HTCondor reads the number at the start, so a unit after it means nothing.
_SHARE = re.compile(r"(\d{1,18}(?:\.\d*)?|\.\d+)\s*(?:(%|/\s*0*[1-9]\d*)|[a-z]*)")
_BLANKS = re.compile(r"[ \t]*([=/:])[ \t]*|[ \t]+(?=%)")


@frozen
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
        **{name: resource.amount for name, resource in custom_resources(config).items()},
    }


@remembered
def plan_slots(config: Config) -> list[SlotPlan]:
    totals = machine_resources(config)
    kinds = [
        (type_id, count, _shares(config, f"SLOT_TYPE_{type_id}", totals))
        for type_id in _slot_types(config)
        if (count := config.integer(f"NUM_SLOTS_TYPE_{type_id}", 0)) > 0
        and type_id not in backfill_types(config)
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
    free = {name: list(resource.ids) for name, resource in custom_resources(config).items()}
    return [
        SlotPlan(
            type_id,
            config.boolean(f"SLOT_TYPE_{type_id}_PARTITIONABLE", not type_id),
            {name: shares[name] for name in totals},
            {name: _take(config, type_id, name, shares[name], ids) for name, ids in free.items()},
        )
        for type_id, count, shares in kinds
        for _ in range(count)
    ]


def _take(config: Config, type_id: int, name: str, amount: int, free: list[str]) -> list[str]:
    """Take a slot's ids from those that are free. `gpus=1:Capability>7` chooses among them."""
    knob, suited = f"SLOT_TYPE_{type_id}", free
    test = _items(config, knob).get(name.lower(), "").partition(":")[2]
    if test and free:
        with at(f"{config.where(knob)}: {knob}: {test}"):
            wanted, properties = expression(test), custom_resources(config)[name].properties
            suited = [
                each for each in free if is_true(evaluate(wanted, properties.get(each, Ad())))
            ]
            if len(suited) < amount:
                raise UserError(f"a slot needs {amount} such {name}, and {len(suited)} are free")
    taken = suited[:amount]
    for each in taken:
        free.remove(each)
    return taken


def backfill_types(config: Config) -> dict[int, str]:
    """The slot types that use the others' resources a second time, each with the knob for that."""
    knobs = {type_id: f"SLOT_TYPE_{type_id}_BACKFILL" for type_id in _slot_types(config)}
    return {type_id: knob for type_id, knob in knobs.items() if config.boolean(knob, False)}


def _usual_count(config: Config, totals: Mapping[str, int]) -> int:
    """How many slots a machine has if its config does not say."""
    return 1 if config.boolean("SLOT_TYPE_0_PARTITIONABLE", True) else totals["Cpus"]


@remembered
def _slot_types(config: Config) -> list[int]:
    found = (re.search(r"(?i)\bNUM_SLOTS_TYPE_([1-9]\d*)$", name) for name in config.in_scope())
    return sorted({int(match[1]) for match in found if match})


def _items(config: Config, knob: str) -> dict[str, str]:
    """A slot type's shares, by the lower-case word before the `=`. A bare share is under ""."""
    text = config.text(knob)
    items = (
        text.split("\n") if "\n" in text and ":" in text else split_list(_BLANKS.sub(r"\1", text))
    )
    parts = (item.partition("=") if "=" in item else ("", "", item) for item in items if item)
    return {word.strip().lower(): share.strip() for word, _, share in parts}


def _shares(config: Config, knob: str, totals: Mapping[str, int]) -> dict[str, int]:
    """The resources that a slot type names, with their amounts. `auto` ones are left out."""
    named: dict[str, str] = {}
    others = "auto"
    spelt = {name.lower(): name for name in totals}
    for word, item in _items(config, knob).items():
        share = item.partition(":")[0].strip().lower().replace("automatic", "auto")
        if not word:
            others = share
        elif name := spelt.get(word) or _INITIALS.get(word[:1]):
            named[name] = share
        elif share != "auto" and _amount(config, knob, share, 0):
            # As in HTCondor, a share of a resource that the machine lacks is none, and no error.
            raise UserError(
                f"{config.where(knob)}: {knob} names the resource {word!r}, "
                f"but the machine has only {', '.join(totals)}"
            )
    return {
        name: _whole(name, _amount(config, knob, share, total))
        for name, total in totals.items()
        if (share := named.get(name, others)) != "auto"
    }


def _amount(config: Config, knob: str, share: str, total: int) -> float:
    match = _SHARE.fullmatch("1/128" if share in ("min", "minimal") else share)
    if not match:
        raise UserError(
            f"{config.where(knob)}: {knob} has the share {share!r}; "
            "write a number, a percentage such as 25%, a fraction such as 1/4, or auto"
        )
    number, divisor = float(match[1]), match[2]
    if divisor is None:
        return number
    return number / (100 if divisor == "%" else float(divisor[1:])) * total


def _whole(name: str, amount: float) -> int:
    """Round down. HTCondor does so with a float's error for memory: 57% of 4900 is 2792."""
    return max(int(amount if name == "Memory" else round(amount, 6)), 1 if name in STANDARD else 0)
