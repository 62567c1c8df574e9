"""Dividing a partitionable slot."""

from collections.abc import Mapping

from minicondor.classad import Ad, parse


def is_partitionable(slot: Ad) -> bool:
    return slot.boolean("PartitionableSlot")


def is_dynamic(slot: Ad) -> bool:
    return slot.boolean("DynamicSlot")


def resources(slot: Ad) -> dict[str, int]:
    return {name: slot.integer(name) for name in slot.string("MachineResources").split()}


def dynamic_slot(parent: Ad, takes: Mapping[str, int]) -> Ad:
    """The slot that carving would make, still under its parent's name."""
    slot = parent.copy()
    del slot["PartitionableSlot"]
    slot.pop("NumDynamicSlots", None)
    slot["DynamicSlot"] = True
    slot["SlotType"] = "Dynamic"
    for name, amount in takes.items():
        slot[name] = slot[f"TotalSlot{name}"] = amount
    return slot


def as_requested(parent: Ad, job: Ad) -> Ad:
    """The dynamic slot that a job would get at most, whether or not it matches the parent."""
    takes = {
        name: int(max(0, min(parent.number(f"Consumption{name}", 0, job), left)))
        for name, left in resources(parent).items()
    }
    return dynamic_slot(parent, takes)


def remainder(parent: Ad, takes: Mapping[str, int]) -> Ad:
    left = parent.copy()
    left.update({name: parent.integer(name) - amount for name, amount in takes.items()})
    return left


def enlarged(parent: Ad, returned: Mapping[str, int]) -> Ad:
    return remainder(parent, {name: -amount for name, amount in returned.items()})


def undivided(parent: Ad) -> Ad:
    """A partitionable slot as it is with no dynamic slots."""
    whole = parent.copy()
    whole.update({name: parent.integer(f"TotalSlot{name}") for name in resources(parent)})
    return whole


def emptied(slot: Ad) -> Ad | None:
    """A slot as it would be with nothing running. A dynamic slot would not exist."""
    if is_dynamic(slot):
        return None
    if is_partitionable(slot):
        slot = undivided(slot)
    # HTCondor's slots advertise `Requirements = false` while they change hands or drain.
    if (slot.get("Requirements") is False or "Draining" in slot) and "Start" in slot:
        return Ad({"Requirements": parse("START")}, slot)
    return slot


def parent_name(slot: Ad) -> str:
    """The name of the slot that a dynamic one was carved from; any other slot's own name."""
    name = slot.string("Name")
    if not is_dynamic(slot):
        return name
    stem, at, host = name.partition("@")
    return (stem.rpartition("_")[0] or stem) + at + host
