"""Reads a `condor_status` listing into machines, and the settings for a schedd that suits them."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from minicondor.ad_files import read_listing
from minicondor.classad import Ad, format_long, unparse
from minicondor.config.reader import excerpt
from minicondor.config.site import ListedMachine, Site
from minicondor.config.source import Place
from minicondor.errors import UserError
from minicondor.scheduling import carving

from .slots import STANDARD, emptied
from .state import is_state
from .submit_host import WORD, dedicated_schedds, typical_settings

_SLOT_TYPES = ("machine", "slot")
_MAX_CPUS = 4096
_HOW = "save whole ads, with `condor_status -long` or `-json`"


def read_site(path: str) -> Site:
    return site_in(read_listing(path, "."))


def site_in(listing: Sequence[tuple[Place, Ad]]) -> Site:
    """`listing` has at least one ad."""
    path = listing[0][0].source
    warnings: list[str] = []
    by_startd: defaultdict[str, list[Ad]] = defaultdict(list)
    for slot in _slots(listing):
        name = slot.string("Name")
        by_startd[(name.partition("@")[2] or name).lower()].append(slot)
    machines = [_machine(slots, warnings) for slots in by_startd.values()]
    if len(warnings) > 1:
        warnings[1:] = [f"the same goes for {len(warnings) - 1:,} more partitionable slot(s)"]
    settings = _settings(machines, warnings)
    return Site(machines, settings, [f"{path}: {warning}" for warning in warnings])


def _slots(listing: Sequence[tuple[Place, Ad]]) -> Iterator[Ad]:
    seen: set[str] = set()
    for place, ad in listing:
        if ad.string("MyType", "Machine").lower() not in _SLOT_TYPES:
            continue
        if problem := _problem(ad, seen):
            raise UserError(f"{place}: {problem}")
        seen.add(ad.string("Name").lower())
        yield ad
    if not seen:
        place, ad = listing[0]
        kind = excerpt(ad.string("MyType"))
        raise UserError(f"{place}: this is a {kind} ad, and no ad here is a slot's: {_HOW}")


def _problem(ad: Ad, seen: set[str]) -> str | None:
    for attribute in "Name", *STANDARD:
        if attribute not in ad:
            return f"this ad has no {attribute}: {_HOW}"
    name = ad.string("Name")
    if not re.fullmatch(WORD, name):
        return f"Name is {excerpt(unparse(ad['Name']))}, but must be one word in quotes"
    if name.lower() in seen:
        return f"{name} is listed twice: keep one of its ads"
    for attribute in STANDARD:
        if not 0 <= ad.number(attribute, -1) < 2**63:
            value = excerpt(unparse(ad[attribute]))
            return f"{attribute} of {name} is {value}, but must be a number, 0 or more"
    if max(ad.integer("Cpus"), ad.integer("TotalSlotCpus")) > _MAX_CPUS:
        return f"{name} has more than the {_MAX_CPUS:,} cores allowed"
    if not re.fullmatch(r"[\w\s]*", ad.string("MachineResources"), re.ASCII):
        value = excerpt(ad.string("MachineResources"))
        return f"MachineResources of {name} is {value}, but must be names with spaces between"
    return None


def _machine(listed: Sequence[Ad], warnings: list[str]) -> ListedMachine:
    parents = {ad.string("Name"): ad for ad in listed if not carving.is_dynamic(ad)}
    dynamic_slots: defaultdict[str, list[Ad]] = defaultdict(list)
    for ad in filter(carving.is_dynamic, listed):
        dynamic_slots[carving.parent_name(ad)].append(ad)
    for name in [name for name in dynamic_slots if name not in parents]:
        parents[name] = dynamic_slots[name][0]
        warnings.append(f"{name} is not listed, so it gets only what its dynamic slots have")
    first = listed[0].string("Name")
    machine = first.partition("@")[2] or first
    shared: dict[tuple[str, str], None] = {}
    slots = []
    for position, (name, ad) in enumerate(parents.items(), 1):
        slot = emptied(ad, dynamic_slots[name] if name in dynamic_slots and _is_carved(ad) else ())
        slot["SlotID"] = ad.integer("SlotID", ad.integer("VirtualMachineID", position))
        slot["Name"] = name
        slot.setdefault("Machine", machine)
        for attribute in [each for each in slot if "_" in each]:
            match = re.fullmatch(r"(?i)(slot|vm)\d+(?:_\d+)?_(.+)", attribute)
            if match and (is_state(match[2]) or any(match[2] in other for other in listed)):
                shared[match[1].capitalize(), match[2]] = None
                del slot[attribute]
        slots.append(slot)
    return ListedMachine(machine, slots, list(shared))


def _is_carved(ad: Ad) -> bool:
    return carving.is_partitionable(ad) or carving.is_dynamic(ad)


def _settings(machines: Sequence[ListedMachine], warnings: list[str]) -> dict[str, str]:
    slots = [machine.slots for machine in machines]
    text = "".join(format_long(slot) for machine in machines for slot in machine.slots)
    settings = {
        "MINICONDOR_NODES": str(len(machines)),
        "MINICONDOR_SITE": hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16],
        **typical_settings(slots),
    }
    schedds = dedicated_schedds(slots)
    if len(schedds) > 1:
        warnings.append(
            f"the slots serve {len(schedds)} dedicated schedulers; this pool's schedd is "
            f"{schedds[0]} unless SCHEDD_NAME names another, such as {schedds[1]}"
        )
    return settings
