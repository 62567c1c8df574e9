"""Makes a listed slot what it would be with no job: empty, and whole again if it was carved."""

from collections.abc import Sequence

from minicondor.classad import Ad, Expr, parse
from minicondor.scheduling import carving, devices

from .state import is_state

STANDARD = ("Cpus", "Memory", "Disk")


def emptied(listed: Ad, dynamic_slots: Sequence[Ad]) -> Ad:
    """The ad of a listed slot with no job, and with its dynamic slots' resources given back.

    If `listed` is itself a dynamic slot, it stands in for a parent that the listing lacks.
    """
    partitionable = carving.is_partitionable(listed) or carving.is_dynamic(listed)
    slot = Ad({name: value for name, value in listed.items() if not _is_transient(name, listed)})
    # Swap is named as a resource, but no attribute counts it.
    names = [name for name in listed.string("MachineResources").split() if name in listed]
    known = {name.lower() for name in names}
    names = [*(name for name in STANDARD if name.lower() not in known), *names]
    slot["MachineResources"] = " ".join(names)
    shares = dynamic_slots if carving.is_dynamic(listed) else [listed, *dynamic_slots]
    for name in names:
        amount = sum(share.integer(name) for share in shares)
        if carving.is_partitionable(listed):
            amount = listed.integer(f"TotalSlot{name}", amount)
        slot[name] = slot[f"TotalSlot{name}"] = amount
        if partitionable:
            _gather_devices(slot, name, shares)
    if partitionable:
        slot.update(PartitionableSlot=True, SlotType="Partitionable", NumDynamicSlots=0)
    # A startd overwrites Requirements with false while a slot is matched, preempting or drained.
    if not isinstance(slot.get("Requirements"), Expr):
        limited = "WithinResourceLimits" in slot
        slot["Requirements"] = parse("START && (WithinResourceLimits)" if limited else "START")
    # Nobody sits at the copy, so its idle times run on from where they stood.
    for name in "KeyboardIdle", "ConsoleIdle":
        if name in listed:
            slot[name] = parse(f"{listed.integer(name)} + time() - MY.DaemonStartTime")
    return slot


def _is_transient(name: str, listed: Ad) -> bool:
    """Whether an attribute describes the moment of the listing, and not the machine.

    A partitionable slot's ChildCpus and the like do: they have an item for each dynamic slot.
    """
    if name.startswith("Child") and carving.is_partitionable(listed):
        return isinstance(listed[name], Expr)
    return is_state(name)


def _gather_devices(slot: Ad, resource: str, shares: Sequence[Ad]) -> None:
    """Give a partitionable slot the ids of all its devices, those of its dynamic slots included.

    Some HTCondor releases list all the ids in the partitionable slot, and others only free ones.
    """
    held = [devices.assigned(share, resource) for share in shares]
    ids = held[0] if len(held[0]) >= slot.integer(resource) else [i for each in held for i in each]
    if not ids:
        return
    slot[f"Assigned{resource}"] = ",".join(ids)
    names = [devices.properties_name(resource, each) for each in ids]
    slot.update({name: share[name] for share in shares for name in names if name in share})
    devices.offer(slot, resource, ids)
