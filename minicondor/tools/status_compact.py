"""`mc_status -compact`: a line for each partitionable slot, and for static slots of one type."""

from collections.abc import Sequence

from minicondor.classad import Ad, parse
from minicondor.protocol.ads import MACHINE, QueryAds

from . import status_totals
from .status_views import StatusView, activity_letter, short_platform
from .table import Column, lay_out, whole

WHOLE_SLOTS = "DynamicSlot =!= true"
DYNAMIC_SLOTS = QueryAds(
    MACHINE,
    parse("DynamicSlot"),
    ("DynamicSlot", "Machine", "SlotID", "State", "Activity", "Memory", "GPUs"),
)
"""The query for dynamic slots, which the view adds up under their partitionable slots."""

GROUPING = ("SlotID", "SlotTypeID", "PartitionableSlot")

_ATTRIBUTES = (
    *(*GROUPING, "State", "Activity", "Arch", "OpSys"),
    *("OpSysAndVer", "Cpus", "Memory", "TotalSlotCpus", "TotalSlotGpus", "TotalSlotMemory"),
    *("TotalLoadAvg", "TotalCpus", "RecentJobStarts"),
)
_COLUMNS = (
    Column("Machine", 12),
    Column("Platform"),
    *(Column(heading, right=True) for heading in ("Slots", "Cpus", "Gpus", " TotalGb", "FreCpu")),
    *(Column(heading, right=True) for heading in (" FreeGb ", "CpuLoad")),
    Column("ST"),
    *(Column(heading, right=True) for heading in ("Jobs/Min", "MaxSlotGb")),
)
_RECENT_MINUTES = 20


def groups(ads: Sequence[Ad]) -> list[list[Ad]]:
    """The slots of each line. A partitionable slot comes first, and then its dynamic slots."""
    found: dict[tuple[str, str, int], list[Ad]] = {}
    for slot in sorted(ads, key=lambda ad: ad.boolean("DynamicSlot")):
        dynamic = slot.boolean("DynamicSlot")
        shared = "SlotID" if dynamic or slot.boolean("PartitionableSlot") else "SlotTypeID"
        key = slot.string("Machine"), shared, slot.integer(shared)
        if key in found or not dynamic:
            found.setdefault(key, []).append(slot)
    return list(found.values())


def _lines(ads: Sequence[Ad], now: float) -> list[str]:
    rows = []
    machine = None
    for group in groups(ads):
        first = group[0]
        repeated = machine == first.string("Machine")
        machine = first.string("Machine")
        name = "   " + first.string("Name").partition("@")[0] if repeated else machine
        rows.append([name, short_platform(first), *_figures(group)])
    return lay_out(_COLUMNS, rows)


def _figures(group: Sequence[Ad]) -> list[str]:
    first = group[0]
    partitionable = first.boolean("PartitionableSlot")
    slots = group[1:] if partitionable else group
    free = [first] if partitionable else [slot for slot in group if _is_unclaimed(slot)]
    cpus = first.number("TotalCpus")
    return [
        f"{len(slots)}{' ' if partitionable else 'S'}",
        whole(first, "TotalSlotCpus"),
        whole(first, "TotalSlotGpus"),
        f"{first.number('TotalSlotMemory') / 1024:.2f}",
        str(sum(slot.integer("Cpus") for slot in free)),
        f"{sum(slot.number('Memory') for slot in free) / 1024:.2f}",
        f"{first.number('TotalLoadAvg') / cpus:.2f}" if cpus else "",
        _code(_counted(group), "#" if _is_used_up(first) else "*"),
        f"{sum(slot.number('RecentJobStarts') for slot in group) / _RECENT_MINUTES:.2f}",
        f"{max(slot.number('Memory') for slot in slots) / 1024:.2f}" if slots else "*        ",
    ]


def _is_unclaimed(slot: Ad) -> bool:
    return slot.string("State") == "Unclaimed"


def _is_used_up(slot: Ad) -> bool:
    return slot.boolean("PartitionableSlot") and min(map(slot.number, ("Cpus", "Memory"))) <= 0


def _counted(group: Sequence[Ad]) -> Sequence[Ad]:
    """The slots of a line that count in the totals. A used-up partitionable slot does not."""
    first, *rest = group
    return rest if _is_used_up(first) and rest else group


def _code(slots: Sequence[Ad], mixed: str) -> str:
    """A letter for the slots' state and one for their activity, where they agree."""
    states = {slot.string("State")[:1] for slot in slots}
    letters = set(map(activity_letter, slots))
    return "".join(found.pop() if len(found) == 1 else mixed for found in (states, letters))


def _totals(ads: Sequence[Ad]) -> list[str]:
    return status_totals.by_state(
        (short_platform(group[0]), slot) for group in groups(ads) for slot in _counted(group)
    )


VIEW = StatusView(MACHINE, _ATTRIBUTES, _lines, _totals)
