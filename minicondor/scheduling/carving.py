"""Dividing a partitionable slot."""

from collections.abc import Mapping

from minicondor.classad import Ad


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


def remainder(parent: Ad, takes: Mapping[str, int]) -> Ad:
    left = parent.copy()
    left.update({name: parent.integer(name) - amount for name, amount in takes.items()})
    return left


def undivided(parent: Ad) -> Ad:
    """A partitionable slot as it is with no dynamic slots."""
    whole = parent.copy()
    whole.update({name: parent.integer(f"TotalSlot{name}") for name in resources(parent)})
    return whole


def parent_name(slot: Ad) -> str:
    """The name of the slot that a dynamic one was carved from; any other slot's own name."""
    name = slot.string("Name")
    if not is_dynamic(slot):
        return name
    stem, at, host = name.partition("@")
    return (stem.rpartition("_")[0] or stem) + at + host
